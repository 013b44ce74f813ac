"""Calling the systems of a race, each of which is a function from one item to its score."""
