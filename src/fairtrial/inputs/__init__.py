"""What was read, interpreted: a dataset, or systems' outputs lined up with their metrics."""
