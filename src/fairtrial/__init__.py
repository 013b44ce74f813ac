"""Does method A really beat method B?

Everything outside `__all__` and `fairtrial.stats` is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fairtrial.core.errors import FairtrialError
from fairtrial.core.learners import Tuned
from fairtrial.core.version import VERSION as __version__

if TYPE_CHECKING:
    from fairtrial import stats
    from fairtrial.api.comparing import compare
    from fairtrial.api.ranking import rank
    from fairtrial.api.result import Result, load
    from fairtrial.api.running import demo, run

__all__ = ["FairtrialError", "Result", "Tuned", "__version__", "compare", "demo", "load", "rank", "run", "stats"]

# Loaded on first use, so that `--help` need not wait for pandas and scikit-learn.
_HOMES = {
    "Result": "result",
    "load": "result",
    "demo": "running",
    "run": "running",
    "compare": "comparing",
    "rank": "ranking",
}


def __getattr__(name: str) -> Any:
    if name == "stats":
        return importlib.import_module("fairtrial.stats")
    if name in _HOMES:
        return getattr(importlib.import_module(f"fairtrial.api.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'fairtrial' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
