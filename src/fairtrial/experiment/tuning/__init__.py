"""Searches for a learner's settings, and the shortcuts that let candidates share a fit."""
