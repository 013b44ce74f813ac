"""Judged comparisons, put together as the record of a result."""

import dataclasses
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from fairtrial.analysis.claims import Claim, outcomes
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.verdicts import judge
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging
from fairtrial.core.record import Kind, Notice, Record
from fairtrial.core.version import VERSION

_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "sklearn": "scikit-learn",
    "sacrebleu": "sacrebleu",
}


def for_each_metric(judging: Judging) -> Iterator[Judging]:
    """The margin is in the primary metric's units, so it holds for that metric alone."""
    yield judging
    while True:
        yield dataclasses.replace(judging, margin=None)


@dataclasses.dataclass(frozen=True)
class Compared:
    """What was compared on."""

    kind: Literal["run", "compare", "rank"]
    about: Literal["method", "models", "general"]
    n: int
    groups: int | None
    data: dict[str, Any]
    fixed_by: Mapping[str, object]
    """What the signature needs, beyond the metrics and the judging."""


def record_of(
    subject: Compared, drafts: Sequence[Draft], judging: Judging, claims: Sequence[Claim], notices: Iterable[Notice]
) -> Record:
    if all(system.score is None for draft in drafts for system in draft.comparison.systems):
        raise InputError(f"{drafts[0].notices[0].message} Nothing is left to compare: choose another --metric.")
    metrics = tuple(judge([draft], judging)[0] for draft in drafts)
    fields = {
        **subject.fixed_by,
        "metrics": ",".join(metric.name for metric in metrics),
        "test": ",".join(dict.fromkeys(metric.test for metric in metrics)),
        "resamples": max((metric.resamples or 0 for metric in metrics), default=0) or None,
        "adjust": judging.adjust,
        "alpha": judging.alpha,
        "margin": judging.margin,
        "baseline": judging.baseline,
        "seed": judging.seed,
        "version": VERSION,
    }
    return Record(
        subject.kind,
        subject.about,
        subject.n,
        subject.groups,
        judging.alpha,
        judging.adjust,
        metrics,
        subject.data,
        tuple(dict.fromkeys([*notices, *(notice for draft in drafts for notice in draft.notices)])),
        "|".join(
            [
                f"fairtrial-{subject.kind}",
                *(" ".join(f"{key}:{value}".split()) for key, value in fields.items() if value is not None),
            ]
        ),
        judging.margin,
        judging.baseline,
        judging.seed,
        claims=outcomes(claims, metrics[0], judging.alpha),
        versions=versions(),
    )


def bare_record(kind: Kind, n: int, data: dict[str, Any], **fields: Any) -> Record:
    """Of a command that compares no systems."""
    usual: dict[str, Any] = {"groups": None, "alpha": 0.05, "adjust": "none", "warnings": (), "versions": versions()}
    signature = f"fairtrial-{kind}|data:{digest(n, data)}|version:{VERSION}"
    return Record(kind=kind, about=None, n=n, metrics=(), data=data, signature=signature, **usual | fields)


def versions() -> dict[str, str]:
    """Of the libraries that were loaded."""
    loaded = {
        name: str(sys.modules[module].__version__) for module, name in _LIBRARIES.items() if module in sys.modules
    }
    return {"fairtrial": VERSION, "python": platform.python_version(), **loaded}
