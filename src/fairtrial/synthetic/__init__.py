"""A recipe in; a table and its best possible score out."""
