"""When a stored fit may stand in for a new one."""
