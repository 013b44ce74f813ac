"""Cells as numbers, dates, labels and groups."""
