"""From a grid of outputs to a panel for each metric."""
