"""Which columns of a wide table are systems."""

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.tables.find_header import unnamed_systems
from fairtrial.files.tables.odd_columns import without_odd_columns
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.column_names import named_like_counter, named_like_id


def system_columns(
    table: Table, free: list[str], reference: str | None, *, judged: bool, samples: bool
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

    candidates = list(filter(holds_outputs, free))
    if not (judged or samples):
        # Beside plain scores, a list is something else, such as the tokens or the steps of an answer.
        candidates = [name for name in candidates if not in_column(table, name).nested] or candidates
    systems, notices = without_odd_columns(table, candidates, scores=not judged)
    if not systems:
        odd = [f'"{name}"' for name in candidates]
        cause = f": the numbers in {listing(odd)} are ids or codes, and no scores" if odd else ""
        raise InputError(
            f"{table.name} has no column of scores (it has {listing(table.names)}){cause}. "
            "If it holds labels or text, name the true ones with --ref COLUMN. "
            "If one column does hold scores, name it with --value."
        )
    if others := [f'"{name}"' for name in free if name not in candidates]:
        message = (
            f"{table.name}: not taken as systems: {listing(others)}. In a long table, name --system, --id and --value."
        )
        notices.append(Notice("ignored-column", message))
    return systems, [*notices, *unnamed_systems(table)]
