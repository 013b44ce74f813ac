"""Items in, per-item statistics in between, a score out."""
