"""The description of a problem in; a table and its best possible score out."""
