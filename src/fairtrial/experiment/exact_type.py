"""Whether an estimator is the very class that a shortcut was written for."""

import sys
from typing import Any


def is_exactly(estimator: Any, path: str) -> bool:
    """A subclass or a namesake may fit in its own way. Nothing is imported: a class that has an instance is loaded."""
    module, _, name = path.rpartition(".")
    return type(estimator) is getattr(sys.modules.get(module), name, None)
