"""The result of any command, as plain data. Field names are the keys of the JSON."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any, Literal

FORMAT = 1

Kind = Literal["run", "compare", "rank", "curve", "sweep", "power", "synth", "split", "audit", "blind"]
Verdict = Literal["better", "worse", "equivalent", "undecided"]


@dataclass(frozen=True)
class Notice:
    """A warning. Programs may rely on `code`; `message` is for people."""

    code: str
    message: str
    leak: bool | None = None
    count: int | None = None
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class System:
    name: str
    score: float | None
    se: float | None
    low: float | None
    high: float | None
    n: int | None = None
    rank: float | None = None
    tier: int | None = None
    split_scores: tuple[float, ...] = ()
    run_scores: tuple[float, ...] = ()
    chosen: tuple[dict[str, Any], ...] = ()
    note: str | None = None


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    diff: float
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None
    verdict: Verdict
    se: float | None = None
    statistic: float | None = None
    df: float | None = None
    detectable: float | None = None
    p_equivalence: float | None = None
    p_ledger: float | None = None
    borderline: bool | None = None
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None
    bayes: dict[str, float] | None = None
    note: str | None = None


@dataclass(frozen=True)
class Omnibus:
    chi2: float
    chi2_ties: float | None
    f: float | None
    p: float
    critical_difference: float


@dataclass(frozen=True)
class Comparison:
    """All systems and pairs on one metric."""

    name: str
    higher_is_better: bool
    test: str
    systems: tuple[System, ...]
    pairs: tuple[Pair, ...]
    best: tuple[str, ...]
    interval: str | None = None
    resamples: int | None = None
    omnibus: Omnibus | None = None
    cliques: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class ClaimOutcome:
    claim: str
    metric: str
    established: bool
    p_adjusted: float | None
    status: Literal["confirmatory", "exploratory"] | None = None


@dataclass(frozen=True)
class Failure:
    learner: str
    split: int
    error: str
    dataset: str | None = None


@dataclass(frozen=True)
class Part:
    """The comparison within one level of `--by`, or on one of several data sets."""

    name: str
    n: int
    groups: int | None
    metrics: tuple[Comparison, ...]
    data: dict[str, Any] = field(default_factory=dict)
    plan: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    kind: Kind
    about: Literal["method", "models", "general"] | None
    n: int
    groups: int | None
    alpha: float
    adjust: str
    metrics: tuple[Comparison, ...]
    data: dict[str, Any]
    warnings: tuple[Notice, ...]
    signature: str
    margin: float | None = None
    baseline: str | None = None
    seed: int = 0
    plan: dict[str, Any] = field(default_factory=dict)
    claims: tuple[ClaimOutcome, ...] = ()
    failures: tuple[Failure, ...] = ()
    by: tuple[Part, ...] = ()
    datasets: tuple[Part, ...] = ()
    oracles: tuple[dict[str, Any], ...] = ()
    curves: tuple[dict[str, Any], ...] = ()
    relations: dict[str, Any] = field(default_factory=dict)
    effect: float | None = None
    power: float | None = None
    truth: dict[str, Any] = field(default_factory=dict)
    looks: tuple[dict[str, Any], ...] = ()
    blind: dict[str, Any] = field(default_factory=dict)
    declaration: dict[str, Any] = field(default_factory=dict)
    command: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """What the pictures of a report draw."""
    model: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)


def to_document(record: Record) -> dict[str, Any]:
    """Strict JSON values. A field with a default is left out where it does not apply."""
    document = {"format": FORMAT, **plain(record)}
    return document | {"looks": document.get("looks", [])} if record.kind == "blind" else document


def plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        present = [(entry, plain(getattr(value, entry.name))) for entry in dataclasses.fields(value)]
        return {entry.name: item for entry, item in present if _required(entry) or item not in (None, [], {})}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else repr(value)


def _required(entry: "dataclasses.Field[Any]") -> bool:
    return entry.default is dataclasses.MISSING and entry.default_factory is dataclasses.MISSING
