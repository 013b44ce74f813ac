"""Measurements of speed and of error rates."""
