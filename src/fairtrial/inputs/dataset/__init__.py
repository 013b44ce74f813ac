"""Tables to a dataset, in which each column has its role."""
