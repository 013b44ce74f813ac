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
    from fairtrial.api.auditing import audit, split
    from fairtrial.api.blinding import blind
    from fairtrial.api.comparing import compare
    from fairtrial.api.explaining import curve, sweep
    from fairtrial.api.planning import power, synth
    from fairtrial.api.ranking import rank
    from fairtrial.api.reporting import report
    from fairtrial.api.result import Result, load
    from fairtrial.api.running import demo, run

__all__ = [
    "FairtrialError",
    "Result",
    "Tuned",
    "__version__",
    "audit",
    "blind",
    "compare",
    "curve",
    "demo",
    "load",
    "power",
    "rank",
    "report",
    "run",
    "split",
    "stats",
    "sweep",
    "synth",
]

# Loaded on first use, so that `--help` need not wait for pandas and scikit-learn.
_MODULES = {
    "auditing": ("audit", "split"),
    "blinding": ("blind",),
    "comparing": ("compare",),
    "explaining": ("curve", "sweep"),
    "planning": ("power", "synth"),
    "ranking": ("rank",),
    "reporting": ("report",),
    "result": ("Result", "load"),
    "running": ("demo", "run"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name == "stats":
        return importlib.import_module("fairtrial.stats")
    if name in _HOMES:
        return getattr(importlib.import_module(f"fairtrial.api.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'fairtrial' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
