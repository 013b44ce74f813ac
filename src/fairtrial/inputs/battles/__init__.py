"""A table of battles: two systems and a winner in each row."""
