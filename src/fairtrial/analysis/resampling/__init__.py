"""The bootstrap, the jackknife and the permutation test, for any metric."""
