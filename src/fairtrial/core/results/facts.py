"""What a comparison was made on: its `data` and its `plan`. A key is there only where it applies."""

from dataclasses import dataclass
from typing import Any, Literal, NotRequired

# Before Python 3.12, pydantic validates only this TypedDict.
from typing_extensions import TypedDict

from fairtrial.core.results.additions import Stop

Shortcut = Literal["out-of-bag", "early-stopping"]
Task = Literal["classification", "regression", "multi-label", "structured"]


RoleSource = Literal["given", "declared", "found"]


@dataclass(frozen=True)
class ColumnRole:
    """How one column of a table was read."""

    column: str
    role: str
    """The name of the flag that would have said so, "metric" or "sample", or "unused"."""
    source: RoleSource
    """Whether a flag gave it, the format declares it, or the table's structure showed it."""
    note: str | None = None
    """Which of its rows count, that they were "averaged", or why it was left out."""


class DroppedColumn(TypedDict):
    column: str
    reason: str


class TableFacts(TypedDict):
    source: str
    rows: int
    columns: int
    task: Task
    target: str
    targets: NotRequired[list[str]]
    """The names of several labels or numbers, which `target` joins with commas."""
    group: NotRequired[str]
    time: NotRequired[str]
    weight: NotRequired[str]
    fit_weight: NotRequired[str]
    fold: NotRequired[str]
    by: NotRequired[str]
    features: list[str]
    kinds: dict[str, str]
    dropped: list[DroppedColumn]
    missing_cells: int
    duplicate_rows: int
    header: bool | None
    dev_rows: NotRequired[int]
    test_rows: NotRequired[int]
    classes: NotRequired[dict[str, int]]
    target_mean: NotRequired[float | None]
    digest: str
    positive: NotRequired[str]


class LearnerFacts(TypedDict):
    use: str
    input: str
    settings: NotRequired[dict[str, Any]]
    grid: NotRequired[dict[str, list[Any]]]
    ranges: NotRequired[dict[str, str]]
    """The settings that were drawn from a distribution, and that in words."""
    shortcut: NotRequired[Shortcut]
    columns: NotRequired[list[str]]
    extra_rows: NotRequired[int]
    candidates: NotRequired[int]
    """The most that it tried in one training part."""
    search: NotRequired[str]
    """Either "random" or "optuna", or the class of the user's own search. Without it, a grid was tried in full."""
    stops_early: NotRequired[bool]
    per_target: NotRequired[bool]
    """It fits a model for each of several targets."""
    coefficients: NotRequired[int]
    """Of a linear regression with fixed settings: the most that a fit had."""
    ablated: NotRequired[list[str]]
    """The columns that `--ablate` took from the whole learner."""


class PlanFacts(TypedDict):
    name: str
    kind: str
    repeats: int
    folds: int
    test_share: float
    splits: int
    tested: tuple[int, int | None]
    """How many rows, and how many groups, were tested at least once."""
    inner_folds: int
    tuned_on: str
    learners: dict[str, LearnerFacts]
    over: NotRequired[Literal["rows", "steps"]]
    given: NotRequired[bool]
    """The user made the splits, and `name` says how."""
    in_time: NotRequired[bool]
    """Given splits run in time, although no column of times was named."""
    shared_past: NotRequired[dict[str, dict[str, float]]]
    """For each pair of learners, the share by which the variance of blocks in time was raised."""
    gap: NotRequired[float]
    window: NotRequired[float]
    held_out: NotRequired[list[str]]
    """Where each split tests one group, their names."""
    threshold: NotRequired[float | str]
    threshold_on: NotRequired[str]
    """The metric that it was tuned on."""


class OutputSettings(TypedDict, total=False):
    """How outputs were scored. These also enter the signature."""

    normalize: str
    tokenize: str
    positive: str
    average: str
    folds: int
    unpaired: bool
    lower_is_better: bool
    missing: str


class MissingItems(TypedDict):
    items: int
    """How many are missing for any system."""
    of: int
    systems: dict[str, int]
    """How many each system lacks, if any."""
    samples: NotRequired[dict[str, int]]
    """Each system's samples without a score, of items that have others."""


class BenchmarkFacts(TypedDict):
    name: str
    metric: str
    """Its main one."""
    not_averaged: NotRequired[str]
    """Why the average leaves it out."""


class OutputFacts(OutputSettings):
    format: str
    references: int
    test_share: NotRequired[float]
    runs: NotRequired[dict[str, int]]
    tasks: NotRequired[int]
    benchmarks: NotRequired[list[BenchmarkFacts]]
    """Of a suite. Each is also a part of `by`."""
    totals: NotRequired[int]
    """How many totals each system has, where there are no items."""
    samples: NotRequired[int]
    """The most attempts at one item."""
    splits: NotRequired[int]
    """Of cross-validation, where the rows are its items and not its scores."""
    in_time: NotRequired[bool]
    rows_are_runs: NotRequired[bool]
    weighted: NotRequired[bool]
    missing_items: NotRequired[MissingItems]
    raters: NotRequired[int]
    bare_scores: NotRequired[bool]
    """They had no ids, so they may be the scores of folds."""
    time: NotRequired[str]
    """The column by which the items follow each other."""
    crossed: NotRequired[int]
    """The number of groups of a second `--group`."""


class RankFacts(TypedDict):
    source: str
    datasets: list[str]
    group: NotRequired[str]
    """The column whose families of data sets stand in their place."""
    average: NotRequired[str]
    runs: NotRequired[dict[str, tuple[int, int]]]
    """With an average over runs, the fewest and the most that each system has on a task."""


class ArenaFacts(TypedDict):
    source: str
    ties: int
    group: NotRequired[str]
    crossed: NotRequired[dict[str, int]]
    """Further columns that group the battles, with their numbers of groups."""
    ignored: NotRequired[list[str]]
    anchored: NotRequired[bool]
    """Some systems hardly met, and are compared on the opponents that they shared."""


class RaceFacts(TypedDict):
    items: int
    """All that there are. The race's own `n` counts those that it reached."""
    bounds: list[float]
    stopped: Stop
    replayed: bool
    budget: NotRequired[int]
