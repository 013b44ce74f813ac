"""The steps of each command, in order. Nothing here computes a statistic or writes a sentence of the answer."""
