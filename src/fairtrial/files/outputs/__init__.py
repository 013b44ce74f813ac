"""Outputs of finished systems, read as their tools write them and lined up item by item."""
