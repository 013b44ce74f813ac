"""What each command finds, as plain data. The names of the fields are the keys of the JSON."""
