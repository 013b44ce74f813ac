"""The columns that say which rows belong together and which come first."""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np

from fairtrial.core.dataset import ColumnKind
from fairtrial.core.errors import InputError
from fairtrial.core.options import Roles
from fairtrial.core.plan import Clock, Layout
from fairtrial.files.values.column_kinds import Column
from fairtrial.files.values.labels import captured, group_codes
from fairtrial.inputs.dataset.features import Stack


def complete_column(stack: Stack, name: str, role: str, kind: ColumnKind | None) -> Column:
    column = stack.column(name, kind)
    if column.missing.any():
        raise InputError(
            f'{stack.place(int(column.missing.argmax()))} has no {role} in column "{name}". '
            "Fill it in or remove the row."
        )
    return column


def with_groups_and_times(layout: Layout, stack: Stack, columns: Mapping[str, str], roles: Roles) -> Layout:
    """`columns` gives the column of each role."""
    if "group" in columns:
        cells = complete_column(stack, columns["group"], "group", "category").values
        labels = captured(cells, roles.group_pattern, stack.place)
        layout = dataclasses.replace(layout, groups=group_codes(labels), group_names=tuple(dict.fromkeys(labels)))
    elif roles.group_pattern is not None:
        raise InputError("--group-pattern needs the column to look in. Add --group COLUMN.")
    return _with_times(layout, stack, columns["time"], roles) if "time" in columns else layout


def _with_times(layout: Layout, stack: Stack, name: str, roles: Roles) -> Layout:
    column = complete_column(stack, name, "time", None)
    if column.digit_codes:
        column = complete_column(stack, name, "time", "number")
    if column.kind not in ("number", "date"):
        raise InputError(
            f'{stack.place(0)}: "{column.values[0]}" in --time column "{name}" is neither a number nor a date, '
            "so the rows cannot be put in order. Write dates as 2024-01-31."
        )
    distinct, times = np.unique(column.values, return_inverse=True)
    if not roles.gap and roles.window is None:
        return dataclasses.replace(layout, times=times)
    moments = distinct - distinct[0]
    if column.kind == "date":
        moments = moments / np.timedelta64(1, "D")
    clock = Clock(moments.astype(float), float(roles.gap or 0), float(roles.window or math.inf))
    return dataclasses.replace(layout, times=times, clock=clock)
