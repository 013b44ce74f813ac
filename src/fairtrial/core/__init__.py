"""Frozen data types, errors and seeds, shared by every layer."""
