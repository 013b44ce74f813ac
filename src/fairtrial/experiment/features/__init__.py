"""Columns in the form that a learner takes."""
