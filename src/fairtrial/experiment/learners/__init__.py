"""From a learner's name or object to an estimator and its candidates."""
