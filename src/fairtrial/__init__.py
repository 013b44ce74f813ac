"""Does method A really beat method B?

Everything outside `__all__` and `fairtrial.stats` is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fairtrial.core.errors import FairtrialError
from fairtrial.core.learner_spec import Tuned
from fairtrial.core.version import VERSION as __version__

if TYPE_CHECKING:
    from fairtrial import stats
    from fairtrial.api.audit import audit, split
    from fairtrial.api.blind import blind
    from fairtrial.api.compare import compare
    from fairtrial.api.curve import curve, sweep
    from fairtrial.api.power import power, synth
    from fairtrial.api.rank import rank
    from fairtrial.api.report import report
    from fairtrial.api.result import Result, load
    from fairtrial.api.run import demo, run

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
    "audit": ("audit", "split"),
    "blind": ("blind",),
    "compare": ("compare",),
    "curve": ("curve", "sweep"),
    "power": ("power", "synth"),
    "rank": ("rank",),
    "report": ("report",),
    "result": ("Result", "load"),
    "run": ("demo", "run"),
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
