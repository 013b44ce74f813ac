"""The cost matrix: a row for each true class, a column for each predicted one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, choose
from fairtrial.core.options import Reading
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.paths import is_path
from fairtrial.files.tables.formats import read_table
from fairtrial.files.values.column_kinds import read_column, read_labels, require


def read_costs(source: Any, classes: tuple[str, ...]) -> Floats:
    """From a file or a frame, or a mapping `{true: {predicted: cost}}`, which may leave out right answers."""
    place = str(source) if is_path(source) else "cost"
    prices = source
    if is_path(source):
        prices = _from_file(source)
    elif hasattr(source, "index") and hasattr(source, "columns"):
        prices = source.to_dict("index")
    if not isinstance(prices, Mapping) or not all(isinstance(row, Mapping) for row in prices.values()):
        raise InputError('cost must name its classes. Give a file, a frame, or {"true": {"predicted": 5}}.')

    def position(label: object) -> int:
        return classes.index(choose(label_text(label), classes, f"{place}: the data has no class"))

    matrix = np.where(np.eye(len(classes)), 0, np.nan)
    for true, row in prices.items():
        for predicted, price in row.items():
            matrix[position(true), position(predicted)] = (
                price if isinstance(price, int | float | np.number) else np.nan
            )
    if not np.isfinite(matrix).all():
        true, predicted = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(
            f'{place} has no cost for calling "{classes[true]}" "{classes[predicted]}". It needs a row for '
            f"each true class and a column for each predicted one: {listing(classes)}."
        )
    return matrix


def _from_file(path: Any) -> dict[str, dict[str, float]]:
    table = read_table(path, Reading(header=True))
    true = read_labels(table, table.names[0], "true class")
    if len(set(true)) < len(true):
        raise InputError(f"{table.name} names a true class twice in its first column. Give each one row.")
    columns = {name: require(read_column(table, name, "number"), table, name, "cost") for name in table.names[1:]}
    return {label: {name: float(prices[row]) for name, prices in columns.items()} for row, label in enumerate(true)}
