"""One call of `fit`, with what some estimators need around it: weights, inner splits, rows to stop on, class codes."""
