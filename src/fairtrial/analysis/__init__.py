"""Predictions or scores in; a result out. Nothing here fits a learner or prints."""
