"""Telling the name of a file from other values."""

import os
from pathlib import Path


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def exists(name: str) -> bool:
    """Whether it names a file or standard input."""
    try:
        return name == "-" or (Path(name).exists() and not Path(name).is_dir())
    except OSError:
        # A sentence can be too long for the name of a file.
        return False


def names_a_file(value: object) -> bool:
    """A Path always does. Text does only if there is such a file, since it could as well be an output."""
    return isinstance(value, Path) or (isinstance(value, str) and exists(value))
