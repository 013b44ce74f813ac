"""Outputs of finished systems, lined up item by item and put in the form that each metric reads."""
