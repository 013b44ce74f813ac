"""Getting fits done: here, on all cores, or on a cluster."""
