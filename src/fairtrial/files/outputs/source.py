"""One run of one system, or one reference, as read."""

import dataclasses
import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fairtrial.core.arrays import Ints
from fairtrial.core.notices import Notice
from fairtrial.files.outputs.format import Format
from fairtrial.files.text import Text
from fairtrial.files.values.cells import Cells

OUTPUT = ""
"""The key of a source's values where it has only one set of them."""
GOLD, PROMPT = "gold tags", "prompt"
"""Keys of what sources share. The first is a reference, and the second alone may differ."""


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
    fault: str | None = None
    """Why it cannot be used."""
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    format: Format
    values: dict[str, Cells]
    """A log has a set of scores for each of its metrics, with NaN where it has none. So has a table of several."""
    ids: list[str] | None = None
    shared: dict[str, Cells] = field(default_factory=dict)
    """What must be the same for every system: tokens, gold tags, documents, targets. Prompts should be."""
    columns: Mapping[str, Callable[[], Cells]] = field(default_factory=dict)
    """What `--ref`, `--group`, `--by` and `--weight` may name."""
    notices: tuple[Notice, ...] = ()
    counted_ids: bool = False
    """The ids only count the rows, as pandas' default index does. They join where the others have the same ones."""
    measure: str | None = None
    """What its values are called, if anything."""
    declared: dict[str, Declared] = field(default_factory=dict)
    tallies: dict[str, Any] = field(default_factory=dict)
    """For each set of values that was made from attempts, an array that counts those of each item."""
    keys: tuple[str, ...] = ()
    """The columns that the ids are made of."""
    spare: tuple[str, ...] = ()
    """The columns that have no role. They may still show which rows belong together."""
    items: list[str] | None = None
    """Each row's item, where an item has several rows and so the ids say more."""
    is_reference: bool = False

    def __len__(self) -> int:
        return len(self.output)

    @property
    def output(self) -> Cells:
        return next(iter(self.values.values()))

    def with_decimal(self, mark: str | None) -> "Source":
        return dataclasses.replace(
            self, values={key: dataclasses.replace(cells, decimal=mark) for key, cells in self.values.items()}
        )

    def column(self, name: object) -> Cells | None:
        """The column of this name in any case, if it is the name of one."""
        if not isinstance(name, str):
            return None
        if alike := [key for key in self.columns if key.casefold() == name.casefold()]:
            return self.columns[name if name in alike else alike[0]]()
        return Cells(self.ids, self.output.place) if name.casefold() == "id" and self.ids else None

    def labels(self, columns: Sequence[str]) -> list[str]:
        """What these columns hold in each row, as one text."""
        found = [(name, self.column(name)) for name in columns]
        each = [cells.filled("id" if name in self.keys else name) for name, cells in found if cells is not None]
        return [" ".join(parts) for parts in zip(*each, strict=True)]

    def take(self, order: Ints) -> "Source":
        def taken(column: Callable[[], Cells]) -> Callable[[], Cells]:
            return lambda: column().take(order)

        return dataclasses.replace(
            self,
            values={key: cells.take(order) for key, cells in self.values.items()},
            tallies={key: tally[order] for key, tally in self.tallies.items()},
            ids=None if self.ids is None else [self.ids[at] for at in order.tolist()],
            items=None if self.items is None else [self.items[at] for at in order.tolist()],
            shared={key: cells.take(order) for key, cells in self.shared.items()},
            columns={key: taken(column) for key, column in self.columns.items()},
        )


class Purpose(enum.Enum):
    """What a file is read as."""

    OUTPUTS = enum.auto()
    OUTPUTS_WITHOUT_REFERENCE = enum.auto()
    REFERENCE = enum.auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class TextFormat(Format):
    """A file holds the items of one run, or of one reference."""

    read: Callable[[Text, Purpose], Source]


def constant(cells: Cells) -> Callable[[], Cells]:
    return lambda: cells
