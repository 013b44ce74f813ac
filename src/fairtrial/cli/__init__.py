"""Flags, exit status and the progress bar."""
