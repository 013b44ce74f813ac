"""Rows of a table that only sum up the others."""

import dataclasses

from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted, listing
from fairtrial.files.table import Table
from fairtrial.files.values.column_names import named_like_summary


def without_summary_rows(table: Table) -> Table:
    labels = [str(label) for label in table.column(table.names[0]).tail(4)]
    count = next((at for at, label in enumerate(reversed(labels)) if not named_like_summary(label)), 0)
    if not count:
        return table
    notice = Notice(
        "summary-row",
        f"{table.name}: the last {counted(count, 'row')} ({listing(labels[-count:])}) only summed up the "
        "others, and did not count.",
    )
    return dataclasses.replace(table, cells=table.cells.iloc[:-count], notices=(*table.notices, notice))
