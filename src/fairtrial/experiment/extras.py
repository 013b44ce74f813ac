"""Libraries that are installed only on request."""

import importlib
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.wording import described


def import_extra(name: str, needed_by: str) -> Any:
    """Each has an extra of its own name."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            f"{needed_by} needs {name}, which is not installed. Install fairtrial with its extra: "
            f"pip install '.[{name}]'"
        ) from None
    except Exception as error:
        # The boosters load a compiled library, which fails in ways of their own.
        raise InputError(
            f"{needed_by} needs {name}, which cannot be loaded: {described(error)[:200]} "
            "It may lack OpenMP: install libomp on macOS, or libgomp on Linux."
        ) from None
