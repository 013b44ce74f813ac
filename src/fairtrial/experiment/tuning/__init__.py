"""Choosing a learner's settings inside one training part."""
