"""Judged comparisons, put together as the record of a result."""

import dataclasses
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fairtrial.analysis.claim_outcomes import outcomes, unused_bounds
from fairtrial.analysis.claims import Claim
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.verdicts import judge
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.json_values import plain
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import About, Judged
from fairtrial.core.version import VERSION

_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "sklearn": "scikit-learn",
    "sacrebleu": "sacrebleu",
}


def for_each_metric(judging: Judging) -> Iterator[Judging]:
    """The margin and the bounds are in the primary metric's units, so they hold for that metric alone."""
    yield judging
    while True:
        yield dataclasses.replace(judging, margin=None, bounds=None)


@dataclasses.dataclass(frozen=True)
class Compared:
    """What the systems were compared on."""

    title: str
    """What opens the signature."""
    about: About
    n: int
    groups: int | None
    fixed_by: Mapping[str, object]
    """What the signature needs, beyond the metrics and the judging."""


def judged(
    compared: Compared,
    drafts: Sequence[Draft],
    judging: Judging,
    claims: Sequence[Claim],
    notices: Iterable[Notice],
    *,
    reads_bounds: bool = False,
) -> Judged:
    """The header and the verdicts, to which each command adds its own body, which may be what `reads_bounds`."""
    if all(system.score is None for draft in drafts for system in draft.comparison.systems):
        raise InputError(f"{drafts[0].notices[0].message} Nothing is left to compare: choose another --metric.")
    metrics = tuple(judge([draft], judging)[0] for draft in drafts)
    warnings = [*notices, *(notice for draft in drafts for notice in draft.notices)]
    if not reads_bounds:
        warnings += unused_bounds(claims, drafts[0], judging)
    return Judged(
        about=compared.about,
        n=compared.n,
        groups=compared.groups,
        alpha=judging.alpha,
        adjust=judging.adjust,
        metrics=metrics,
        warnings=tuple(dict.fromkeys(warnings)),
        signature=_signature(compared, metrics, judging),
        margin=judging.margin,
        baseline=judging.baseline,
        seed=judging.seed,
        claims=outcomes(claims, drafts[0], metrics[0], judging),
        accepted=judging.accept,
        versions=versions(),
    )


def _signature(compared: Compared, metrics: Sequence[Comparison], judging: Judging) -> str:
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
