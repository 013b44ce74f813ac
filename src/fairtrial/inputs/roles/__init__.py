"""What each column is for. This package alone infers that, and the rest of the code cannot tell a guess from a flag."""
