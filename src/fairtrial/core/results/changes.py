"""The items behind a verdict, as `--changes` stores them. No other part of a result holds the users' items."""

from dataclasses import dataclass, field

WITHIN = 2
"""A change is within the systems' own variation if it is under so many standard errors of their attempts."""


@dataclass(frozen=True)
class SystemItems:
    """One system, with an entry for each item in each list. A list that does not apply is empty."""

    scores: list[float | None]
    """The mean over its attempts. For a corpus metric, that metric on the item alone, if it has one."""
    parts: list[float] = field(default_factory=list)
    """For a corpus metric, the item's part in the score. A change is then the difference of these."""
    outputs: list[str] = field(default_factory=list)
    means: list[float] = field(default_factory=list)
    """Where an item has several samples or runs: the mean of those."""
    errors: list[float] = field(default_factory=list)
    """The standard error of that mean."""


@dataclass(frozen=True)
class ItemTable:
    """An entry for each item in each list. A list that does not apply is empty, and a text that is unknown is ""."""

    ids: list[str]
    systems: dict[str, SystemItems]
    signs: list[int]
    """1 where a higher score is better, or nothing says, and -1 where a lower one is."""
    inputs: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    fields: dict[str, list[str]] = field(default_factory=dict)
    """What makes slices: each item's benchmark, domain or band of lengths."""


@dataclass(frozen=True)
class Slice:
    """The items with one value of a field, on which the difference is shown to be another than on the rest."""

    field: str
    value: str
    n: int
    diff: float
    """The mean change of its items."""
    rest: float
    """That of the other items, without those of the slices before it."""
    p_adjusted: float


@dataclass(frozen=True)
class Counts:
    name: str
    better: int
    worse: int
    same: int


@dataclass(frozen=True, kw_only=True)
class Changes:
    """All is said of a, against b."""

    a: str
    b: str
    better: int
    """How many items got better or, where `directed` is false, scored higher."""
    worse: int
    same: int
    directed: bool
    """Whether it is known which way is better."""
    within: int | None = None
    """With several samples or runs: how many of the changes are within the systems' own variation."""
    by: tuple[Counts, ...] = ()
    """For each benchmark of a suite."""
    slices: tuple[Slice, ...] = ()
    searched: dict[str, int] = field(default_factory=dict)
    """How many slices of each field were searched."""
    note: str | None = None
    """Why none was searched, or which items are left out."""
    items: ItemTable
    """All of them or, past a limit, those that changed most."""
