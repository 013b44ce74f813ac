"""The tables of a result, before and after they are laid out."""
