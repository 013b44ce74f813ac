"""One run of one system, or one reference, as read."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from fairtrial.core.arrays import Ints
from fairtrial.core.record import Notice
from fairtrial.files.values.cells import Cells

OUTPUT = ""
"""The key of a source's values where it has only one set of them."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    format: str
    values: dict[str, Cells]
    """A log has a set of scores for each of its metrics, with NaN for items of tasks that lack it."""
    ids: list[str] | None = None
    shared: dict[str, Cells] = field(default_factory=dict)
    """What must be the same for every system: tokens, gold tags, documents, targets. Prompts should be."""
    columns: Mapping[str, Callable[[], Cells]] = field(default_factory=dict)
    """What `--ref`, `--group`, `--by` and `--weight` may name."""
    notices: tuple[Notice, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    """For a metric of a log, why it cannot be used."""
    counted_ids: bool = False
    """The ids only count the rows, as pandas' default index does. They join where the others have the same ones."""

    def __len__(self) -> int:
        return len(self.output)

    @property
    def output(self) -> Cells:
        return next(iter(self.values.values()))

    def with_decimal(self, mark: str | None) -> "Source":
        return dataclasses.replace(
            self, values={key: dataclasses.replace(cells, decimal=mark) for key, cells in self.values.items()}
        )

    def take(self, order: Ints) -> "Source":
        def taken(column: Callable[[], Cells]) -> Callable[[], Cells]:
            return lambda: column().take(order)

        return dataclasses.replace(
            self,
            values={key: cells.take(order) for key, cells in self.values.items()},
            ids=None if self.ids is None else [self.ids[at] for at in order.tolist()],
            shared={key: cells.take(order) for key, cells in self.shared.items()},
            columns={key: taken(column) for key, column in self.columns.items()},
        )


def constant(cells: Cells) -> Callable[[], Cells]:
    return lambda: cells
