"""What `--covariate` names: the side shown first, a column, or the difference between two columns."""

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.notices import Notice
from fairtrial.files.table import Table
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.column_names import phrase_of
from fairtrial.inputs.battles.columns import paired_columns

POSITION = "position"


def covariate(table: Table, name: str, notices: list[Notice]) -> Floats:
    """For each battle. It is 0 where the two sides are alike."""
    if name.casefold() == POSITION:
        if POSITION in map(str.casefold, table.names):
            raise InputError(
                f"--covariate {POSITION} means being on the left, but {table.name} also has a column of that name. "
                "Rename the column, and put the system that was shown first on the left."
            )
        return np.ones(len(table))
    pairs = {stem: (left, right) for stem, left, right in paired_columns(table) if stem}
    if name.casefold() in map(str.casefold, table.names):
        values = in_column(table, table.find(name)).numbers()
        if not values.min() < 0 < values.max() and not any(table.find(name) in pair for pair in pairs.values()):
            message = (
                f'"{name}" never changes its sign, so it is no difference between the sides. The strengths are those '
                "at a value of 0. Give the left side's value minus the right side's."
            )
            notices.append(Notice("odd-column", message))
        return values
    if phrase_of(name) not in pairs:
        known = [POSITION, *pairs, *table.names]
        raise InputError(f'--covariate "{name}" is no column of {table.name}. {suggestion(name, known)}')
    left, right = (in_column(table, column) for column in pairs[phrase_of(name)])
    if left.numeric_share() > 0.9:
        return left.numbers() - right.numbers()
    return np.array([len(a) - len(b) for a, b in zip(left.texts(), right.texts(), strict=True)], dtype=float)
