"""The results that compare systems: those of `run`, `compare`, `rank`, `arena` and `race`."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from fairtrial.core.notices import Failure
from fairtrial.core.results.additions import Agreement, Effect, Judge, Picked, Position, Stopping
from fairtrial.core.results.changes import Changes
from fairtrial.core.results.comparison import ClaimOutcome, Comparison
from fairtrial.core.results.details import Details
from fairtrial.core.results.facts import (
    ArenaFacts,
    ColumnRole,
    OutputFacts,
    PlanFacts,
    RaceFacts,
    RankFacts,
    TableFacts,
)
from fairtrial.core.results.header import Header

About = Literal["method", "models", "general"]
OracleKind = Literal["tuned-on-test", "trained-on-test", "best-per-item", "gold-input"]


@dataclass(frozen=True)
class Part:
    """The comparison within one level of `--by`, or at one size of a curve."""

    name: str
    n: int
    groups: int | None
    metrics: tuple[Comparison, ...]
    about: About | None = field(default=None, kw_only=True)
    """With held-out predictions, what the verdicts within this level speak of."""


@dataclass(frozen=True)
class TablePart(Part):
    """The run on one of several tables."""

    data: TableFacts
    plan: PlanFacts


@dataclass(frozen=True)
class Oracle:
    oracle: OracleKind
    name: str | None
    metric: str
    score: float | None
    gain: float | None
    split_scores: tuple[float, ...] = ()


@dataclass(frozen=True)
class Frontier:
    """A quality against a cost."""

    quality: str
    cost: str
    efficient: tuple[str, ...]
    """From the cheapest: the systems that score better than every cheaper one."""
    cheapest: str
    """Of those that are not shown to be worse or, with a margin, that are shown to be no worse within it."""
    against: str
    """The baseline, or else the leader in quality."""
    margin: float | None = None


@dataclass(frozen=True)
class Wear:
    """How often a sealed test file has been scored against."""

    file: str
    looks: int
    budget: int | None
    systems: int
    comparisons: int | None = None
    luck: float | None = None


@dataclass(frozen=True)
class Declaration:
    at: str
    changes: dict[str, tuple[Any, Any]]
    """Each setting that is no longer as declared, then and now."""


@dataclass(frozen=True, kw_only=True)
class Truth:
    """What is known of a table that `synth` made."""

    coefficients: dict[str, float] | None = None
    best: dict[str, float]


@dataclass(frozen=True)
class ModelFile:
    learner: str
    path: str
    rows: int
    chosen: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Judged(Header):
    """A result with verdicts."""

    about: About
    alpha: float
    adjust: str
    metrics: tuple[Comparison, ...]
    margin: float | None = None
    baseline: str | None = None
    claims: tuple[ClaimOutcome, ...] = ()
    accepted: tuple[str, ...] = ()
    picked: Picked | None = None
    fixed_parts: tuple[str, ...] = ()
    """The unused columns whose few values the verdicts take as they are, and not as a sample of others."""
    blind: Wear | None = None
    details: Details = field(default_factory=lambda: Details())

    @property
    def primary(self) -> Comparison:
        """The first metric on which any system has a score."""
        return next(metric for metric in self.metrics if any(one.score is not None for one in metric.systems))


@dataclass(frozen=True, kw_only=True)
class Fitted(Judged):
    """A result of learners that were fitted on one table."""

    data: TableFacts
    plan: PlanFacts
    failures: tuple[Failure, ...] = ()
    truth: Truth | None = None


@dataclass(frozen=True, kw_only=True)
class RunRecord(Fitted):
    kind: Literal["run"] = "run"
    by: tuple[Part, ...] = ()
    oracles: tuple[Oracle, ...] = ()
    declaration: Declaration | None = None
    model: ModelFile | None = None
    changes: Changes | None = None


@dataclass(frozen=True, kw_only=True)
class CompareRecord(Judged):
    kind: Literal["compare"] = "compare"
    data: OutputFacts
    roles: tuple[ColumnRole, ...] = ()
    by: tuple[Part, ...] = ()
    oracles: tuple[Oracle, ...] = ()
    frontier: Frontier | None = None
    agreement: Agreement | None = None
    judge: Judge | None = None
    sequential: Stopping | None = None
    changes: Changes | None = None


@dataclass(frozen=True, kw_only=True)
class RaceRecord(Judged):
    """Its `best` are the systems that were never dropped."""

    kind: Literal["race"] = "race"
    data: RaceFacts
    calls: int
    calls_saved: int


@dataclass(frozen=True, kw_only=True)
class ArenaRecord(Judged):
    kind: Literal["arena"] = "arena"
    data: ArenaFacts
    roles: tuple[ColumnRole, ...] = ()
    by: tuple[Part, ...] = ()
    position: Position | None = None
    covariates: tuple[Effect, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RankRecord(Judged):
    """It has datasets where it was made from one run on each. Only `run` gives it failures or a declaration."""

    kind: Literal["rank"] = "rank"
    data: RankFacts
    roles: tuple[ColumnRole, ...] = ()
    by: tuple[Part, ...] = ()
    datasets: tuple[TablePart, ...] = ()
    failures: tuple[Failure, ...] = ()
    declaration: Declaration | None = None


Declarable = TypeVar("Declarable", RunRecord, RankRecord)
