"""A result in; text for people out. Nothing here computes a statistic."""
