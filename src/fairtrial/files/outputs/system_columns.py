"""Which columns of a wide table are systems."""

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.column_names import named_like_counter, named_like_id


def system_columns(
    table: Table, free: list[str], reference: str | None, *, judged: bool
) -> tuple[list[str], list[Notice]]:
    """Those of the `free` columns. `judged`: there is a reference, in the column `reference` or elsewhere."""
    labels = {str(value).strip().casefold() for value in table.column(reference)} if reference else set()
    free_text = judged and (
        not reference or (len(labels) > len(table) / 2 and in_column(table, reference).numeric_share() < 0.5)
    )

    def holds_outputs(name: str) -> bool:
        cells = in_column(table, name)
        if named_like_counter(name) or named_like_id(name):
            return False
        return (
            free_text
            or cells.numeric_share() > 0
            or any(str(value).strip().casefold() in labels for value in cells.values)
        )

    systems = list(filter(holds_outputs, free))
    if not systems:
        raise InputError(
            f"{table.name} has no column of scores (it has {listing(table.names)}). "
            "If it holds labels or text, name the true ones with --ref COLUMN."
        )
    others = [f'"{name}"' for name in free if name not in systems]
    message = (
        f"{table.name}: not taken as systems: {listing(others)}. In a long table, name --system, --id and --value."
    )
    return systems, [Notice("ignored-column", message)] if others else []
