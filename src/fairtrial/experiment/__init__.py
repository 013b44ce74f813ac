"""Learners, tuning and scheduling. Predictions come out; no conclusion does."""
