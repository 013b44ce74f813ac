"""Does method A really beat method B?

Everything outside `__all__` and `fairtrial.stats` is private.
"""

import importlib

from fairtrial.core.version import VERSION as __version__

# Type checkers know the name. Importing `typing` would lengthen the time in which Ctrl-C gives a traceback.
TYPE_CHECKING = False

__all__ = [
    "ClaimError",
    "Comparison",
    "FairtrialError",
    "InputError",
    "LearnerError",
    "Notice",
    "Pair",
    "Result",
    "System",
    "Tuned",
    "__version__",
    "arena",
    "audit",
    "blind",
    "compare",
    "curve",
    "demo",
    "load",
    "per_item",
    "power",
    "race",
    "rank",
    "report",
    "run",
    "split",
    "stats",
    "sweep",
    "synth",
]

if TYPE_CHECKING:
    from fairtrial import stats
    from fairtrial.api.arena import arena
    from fairtrial.api.audit import audit
    from fairtrial.api.blind import blind
    from fairtrial.api.compare import compare
    from fairtrial.api.curve import curve
    from fairtrial.api.demo import demo
    from fairtrial.api.power import power
    from fairtrial.api.race import race
    from fairtrial.api.rank import rank
    from fairtrial.api.report import report
    from fairtrial.api.result import Result, load
    from fairtrial.api.run import run
    from fairtrial.api.split import split
    from fairtrial.api.sweep import sweep
    from fairtrial.api.synth import synth
    from fairtrial.core.errors import ClaimError, FairtrialError, InputError, LearnerError
    from fairtrial.core.learner_spec import Tuned
    from fairtrial.core.notices import Notice
    from fairtrial.core.results.comparison import Comparison, Pair, System
    from fairtrial.core.user_code import per_item
else:
    _MODULES = {
        **dict.fromkeys(("ClaimError", "FairtrialError", "InputError", "LearnerError"), "core.errors"),
        **dict.fromkeys(("Comparison", "Pair", "System"), "core.results.comparison"),
        **dict.fromkeys(("Result", "load"), "api.result"),
        "Notice": "core.notices",
        "per_item": "core.user_code",
        "Tuned": "core.learner_spec",
    }

    # These are loaded on first use, so that `--help` need not wait for pandas and scikit-learn.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'fairtrial' has no attribute {name!r}")
        if name == "stats":
            return importlib.import_module("fairtrial.stats")
        module = _MODULES.get(name, f"api.{name}")
        return getattr(importlib.import_module(f"fairtrial.{module}"), name)


def __dir__() -> list[str]:
    return list(__all__)
