"""The statistical tests. Other code reads the fields of a test, never its name."""
