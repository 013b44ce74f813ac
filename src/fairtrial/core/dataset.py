"""A table with the role of each column settled, for `run` or for the audit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Matrix, Values
from fairtrial.core.containers import copied, take
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Layout
from fairtrial.core.results.facts import TableFacts, Task

ColumnKind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class SourceRows:
    """The rows that a table came with, as pandas and R count them: all below the header but blank lines."""

    count: int
    empty: tuple[int, ...] = ()
    """The places, from 0, of those with no filled cell."""
    like_notes: tuple[int, ...] = ()
    """The places of those that read like a note, whether or not they are one."""

    def filled(self) -> Ints:
        """The places of the rows that are neither empty nor like notes. Only these are numbered in format 1 of
        folds.csv."""
        return np.delete(np.arange(self.count), [*self.empty, *self.like_notes])


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns that learners may see."""

    frame: Any
    """A pandas frame, each column of one kind."""
    kinds: dict[str, ColumnKind]
    given: Any = None
    """The same columns as they came from Python, with the user's own types and names."""
    matrix: Matrix = None
    """Columns that came as an array or a sparse matrix."""
    matrix_names: tuple[str, ...] = ()
    whole: frozenset[str] = frozenset()
    """The columns of numbers that were written as integers."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.kinds, *self.matrix_names)


class TargetParts(NamedTuple):
    """What the checks can see within objects. Each is named as Python would reach it, such as y[0] or 'cat' in y."""

    columns: dict[str, Floats]
    """Numbers, and labels as 0 and 1."""
    texts: dict[str, Values]


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of the table, then those of any dev, test and extra files, in one sequence."""

    name: str
    task: Task
    inputs: Inputs
    features: tuple[str, ...]
    """The columns that a learner gets unless it names its own."""
    target: Values
    """Numbers, or labels as a learner sees them. Several have a column each, and objects an entry each."""
    classes: Values | None
    layout: Layout
    weights: Floats | None
    row_numbers: Ints
    """Each row's place among the rows of its own file, from 1."""
    fingerprints: Values
    """Equal for rows that are equal in every feature and in the target."""
    facts: TableFacts
    extras: dict[str, Ints] = field(default_factory=dict)
    """The further training rows of each learner that has some."""
    gold: dict[str, str] = field(default_factory=dict)
    """For an oracle: each predicted column, and the column of its true values."""
    notices: tuple[Notice, ...] = ()
    fit_weights: Floats | None = None
    folds: Values | None = None
    """Each row's label in the column that the plan names."""
    levels: Values | None = None
    """Each row's level of `--by`."""
    source: SourceRows = SourceRows(0)
    """The rows of the table, before any were left out."""
    columns: tuple[str, ...] = ()
    """The names of all columns that the table came with, in its order. A `y` given beside it is not among them."""
    dates: Values | None = None
    """Those of a frame's index, where it has dates and no other table comes with it."""
    table: Any = None
    """The table as it was read, from which a saved model learns how to read new rows."""
    target_columns: tuple[str, ...] = ()
    given_target: Any = None
    """Objects, in the container that they came in."""
    target_parts: TargetParts | None = None
    ignored: Inputs | None = None
    """The columns of `--ignore`. No learner sees them, but they may show groups or time."""

    def target_of(self, rows: Ints) -> Any:
        """The `y` that a learner gets."""
        return self.target[rows] if self.given_target is None else copied(take(self.given_target, rows))

    @property
    def has_y_beside(self) -> bool:
        return set(self.target_columns).isdisjoint(self.columns)

    @property
    def has_named_parts(self) -> bool:
        """Whether the table's column of folds said which rows are for training, dev and test."""
        return self.folds is not None and self.layout.test is not None and self.layout.test[0] < len(self.folds)

    def own_columns(self, rows: Ints) -> Ints:
        """In a square matrix of all rows against all rows, the columns that stand for these."""
        return np.searchsorted(self.source.filled(), self.row_numbers[rows] - 1)

    @property
    def digest(self) -> str:
        return self.facts["digest"]

    @property
    def truth(self) -> Values:
        """The target as metrics see it: numbers, or positions among the classes."""
        return self.target if self.layout.classes is None else self.layout.classes


@dataclass(frozen=True, eq=False)
class AuditRows:
    inputs: Inputs
    features: tuple[str, ...]
    ids: tuple[str, ...]
    target: Values | None
    """Numbers, or positions among the layout's classes. Several labels or numbers have a column each, and so have those
    within objects."""
    layout: Layout
    place: Callable[[int], str]
    target_texts: dict[str, Values] = field(default_factory=dict)
    """The texts within the objects of a target."""
    ignored: tuple[str, ...] = ()

    @property
    def without_role(self) -> tuple[str, ...]:
        """The columns of the frame that may show groups or time."""
        return tuple(name for name in (*self.ids, *self.features, *self.ignored) if name in self.inputs.kinds)
