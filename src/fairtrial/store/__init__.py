"""Results on disk. Nothing here interprets them, and no pickle is ever opened."""
