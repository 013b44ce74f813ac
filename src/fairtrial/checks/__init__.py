"""Data in; findings out. Nothing here changes the data."""
