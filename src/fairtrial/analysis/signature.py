"""What makes a result citable: a line that fixes its data and methods, and the versions that computed it."""

import platform
import sys
from collections.abc import Sequence

from fairtrial.core.hashing import digest
from fairtrial.core.json_values import plain
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.version import VERSION
from fairtrial.inputs.compared import Compared, Judgeable

_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "sklearn": "scikit-learn",
    "sacrebleu": "sacrebleu",
}


def signature_of(compared: Compared[Judgeable], metrics: Sequence[Comparison], judging: Judging) -> str:
    fields = {
        **compared.fixed_by,
        "metrics": ",".join(metric.name for metric in metrics),
        "test": ",".join(dict.fromkeys(metric.test for metric in metrics)),
        "resamples": max((metric.resamples or 0 for metric in metrics), default=0) or None,
        "adjust": judging.adjust,
        "alpha": judging.alpha,
        "margin": judging.margin,
        "bounds": judging.bounds and "{:g},{:g}".format(*judging.bounds),
        "baseline": judging.baseline,
        "accept": ",".join(judging.accept) or None,
        "seed": judging.seed,
        "version": VERSION,
    }
    parts = (" ".join(f"{key}:{value}".split()) for key, value in fields.items() if value is not None)
    return "|".join([f"fairtrial-{compared.title}", *parts])


def data_signature(kind: str, n: int, data: object) -> str:
    """Of a command that compares no systems."""
    return f"fairtrial-{kind}|data:{digest(n, plain(data))}|version:{VERSION}"


def versions() -> dict[str, str]:
    """Of the libraries that were loaded."""
    loaded = {
        name: str(sys.modules[module].__version__) for module, name in _LIBRARIES.items() if module in sys.modules
    }
    return {"fairtrial": VERSION, "python": platform.python_version(), **loaded}
