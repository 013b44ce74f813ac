"""What every reader of outputs gives: the rows of one input. Readers never join, split or average them."""

import dataclasses
import enum
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal
from unicodedata import normalize

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.factor import ABSENT, Factor
from fairtrial.core.notices import Notice
from fairtrial.core.spelling import label_text
from fairtrial.files.outputs.format import Format
from fairtrial.files.packed_texts import PackedTexts
from fairtrial.files.text import Text
from fairtrial.files.values.cells import Cells, blank, in_column

if TYPE_CHECKING:
    from fairtrial.files.table import Table

OUTPUT = ""
"""The key of the values of an input that has only one set of them."""
GOLD, PROMPT, DOCUMENT, TOKENS = "gold tags", "prompt", "document", "tokens"
"""Keys of what inputs share. The first is a reference, and the second alone may differ."""
Ratio = Literal["share", "perplexity", "bits"]
"""What a tool makes of the ratio of two sums over the items: the ratio itself, exp(-ratio), or -ratio / ln 2."""


@dataclass(frozen=True)
class Declared:
    """What a log says of one of its metrics."""

    higher_is_better: frozenset[bool] = frozenset()
    """As each of its tasks has it."""
    extra: bool = False
    """It is compared only when asked for, as a cost is."""
    bounds: tuple[float, float] | None = None
    ratio: Ratio | None = None
    reducer: str = "mean"
    """How the attempts at an item became its score, by Inspect's name."""
    reported_as: str | None = None
    """The metric that the tool makes of it, which stands for it in a suite."""
    fault: str | None = None
    """Why it cannot be used."""
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Benchmark:
    """What the logs of one run say of the tasks that make one score."""

    keys: tuple[str, ...]
    """The metrics that all its tasks have, in the order of the tool."""
    subtasks_alike: bool = False
    absent: tuple[str, ...] = ()
    """Tasks whose results lie beside its logs, and whose own logs are not there."""
    unfinished: bool = False
    """The tool stopped before the end of one of its tasks."""
    guessed: bool = False
    """Its tasks may be benchmarks of their own: only their names join them, or a group of unlike ones."""


@dataclass(frozen=True, eq=False)
class Rows:
    name: str
    format: Format
    values: dict[str, Cells]
    """The outputs or scores, if the format says which they are. A log has a set for each metric, and a table none."""
    ids: Sequence[str] | None = None
    """Where the format has them."""
    shared: dict[str, Cells] = field(default_factory=dict)
    """What must be the same for every system: tokens, gold tags, documents, targets. Prompts should be."""
    columns: Mapping[str, Callable[[], Cells]] = field(default_factory=dict)
    """What flags may name. Each is made when it is asked for."""
    notices: tuple[Notice, ...] = ()
    counted_ids: bool = False
    """The ids only count the rows, as pandas' default index does. They join where the others have the same ones."""
    measure: str | None = None
    """What its values are called, if anything."""
    declared: dict[str, Declared] = field(default_factory=dict)
    tallies: dict[str, Any] = field(default_factory=dict)
    """For each metric of a log, an array that counts the attempts at each item."""
    benchmarks: dict[str, Benchmark] = field(default_factory=dict)
    """Those of logs."""
    logs: tuple[str, ...] = ()
    """Their files."""
    texts: Cells | None = None
    """Under `--changes`, what a log holds of each item for people to read."""
    table: "Table | None" = None
    """The table that the rows are of. The roles of its columns are still to be settled."""
    encoding: str | None = None
    """Of a file of text that is not plain ASCII."""
    _coded: dict[str, Factor] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.output if self.table is None else self.table)

    @property
    def output(self) -> Cells:
        return next(iter(self.values.values()))

    @functools.cached_property
    def coded_ids(self) -> Factor | None:
        return None if self.ids is None else Factor.of(self.ids)

    def take(self, rows: Ints) -> "Rows":
        if self.table is not None:
            return self.with_table(self.table.take(rows))
        return dataclasses.replace(
            self,
            values={key: cells.take(rows) for key, cells in self.values.items()},
            ids=None if self.ids is None else [self.ids[row] for row in rows],
            shared={key: cells.take(rows) for key, cells in self.shared.items()},
            columns={
                name: functools.cache(functools.partial(_taken, cells, rows)) for name, cells in self.columns.items()
            },
            tallies={key: tally[rows] for key, tally in self.tallies.items()},
            texts=None if self.texts is None else self.texts.take(rows),
        )

    def with_table(self, table: "Table") -> "Rows":
        return dataclasses.replace(self, table=table, columns=rows_of_table(table, self.format).columns)

    def spelling(self, name: object) -> str | None:
        """That of the column with this name in any case, if there is one."""
        if not isinstance(name, str):
            return None
        if name in self.columns:
            return name
        return next((key for key in self.columns if key.casefold() == name.casefold()), None)

    def coded(self, name: str) -> Factor:
        """A column's stripped labels. A cell that is blank or holds a list is `ABSENT`."""
        if name not in self._coded:
            self._coded[name] = _as_codes(self.columns[name]().values)
        return self._coded[name]


def _taken(column: Callable[[], Cells], rows: Ints) -> Cells:
    return column().take(rows)


def _as_codes(values: Any) -> Factor:
    """Each distinct value is spelt once, which is most of the time that a long table takes."""
    written = values.factor if isinstance(values, PackedTexts) else _as_written(values)
    if isinstance(written.labels, PackedTexts) and written.labels.is_bare and b"" not in written.labels.encoded:
        return written
    distinct = list(written.labels)
    is_ascii = set(map(type, distinct)) == {str} and all(map(str.isascii, distinct))
    spelt = list(map(str.strip if is_ascii else _label, distinct))
    if spelt == distinct and all(spelt):
        return written
    labels = [label for label in dict.fromkeys(spelt) if label]
    places = {"": ABSENT} | dict(zip(labels, itertools.count()))
    return Factor(np.array([places[label] for label in spelt], dtype=np.intp)[written.codes], labels)


def _as_written(values: Any) -> Factor:
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    # A list cannot be a key, and as keys True and 1 would be one.
    return Factor.of(listed if set(map(type, listed)) <= {str, int, float} else map(_label, listed))


def _label(value: object) -> str:
    """Empty for a cell that holds none. An accent may be stored with its letter or after it."""
    if isinstance(value, str):
        return value.strip() if value.isascii() else normalize("NFC", value.strip())
    return "" if blank(value) or isinstance(value, list | tuple | dict | set | np.ndarray) else label_text(value)


def rows_of_table(table: "Table", format: Format) -> Rows:
    columns = {name: functools.cache(functools.partial(in_column, table, name)) for name in table.names}
    return Rows(table.name, format, {}, columns=columns, notices=table.notices, table=table)


class Purpose(enum.Enum):
    """What a file is read as."""

    OUTPUTS = enum.auto()
    OUTPUTS_WITHOUT_REFERENCE = enum.auto()
    REFERENCE = enum.auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class TextFormat(Format):
    """A file holds the items of one run, or of one reference."""

    read: Callable[[Text, Purpose], Rows]


def constant(cells: Cells) -> Callable[[], Cells]:
    return lambda: cells
