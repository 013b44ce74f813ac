"""What can be said beyond the verdicts: curves, sweeps, power, oracles and the wear of a test set."""
