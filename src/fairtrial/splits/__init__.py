"""A plan, labels and groups in; index arrays out."""
