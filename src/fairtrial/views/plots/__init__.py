"""Figures of a result. They are narrow enough for a phone or one column, and never rely on colour alone."""
