"""The tables of `--changes`: the counts of each benchmark, and the items that changed most."""

from collections.abc import Iterator

from fairtrial.analysis.followups.changed_items import largest
from fairtrial.core.results.changes import Changes
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.words.changes import item_heading, item_texts, ways

_LONGEST_TEXT = 200


def change_sheets(changes: Changes, count: int) -> Iterator[Sheet]:
    yield from filter(None, [count_sheet(changes), *(item_sheet(changes, side, count) for side in (-1, 1))])


def count_sheet(changes: Changes) -> Sheet | None:
    rows = [[one.name, f"{one.better:,}", f"{one.worse:,}", f"{one.same:,}"] for one in changes.by]
    return Sheet("", "On each benchmark", [["", *ways(changes), "same"], *rows]) if rows else None


def side_title(changes: Changes, side: int) -> str:
    if changes.directed:
        return f"The largest changes for the {'better' if side > 0 else 'worse'}"
    return f"The largest {'rises' if side > 0 else 'falls'}"


def item_sheet(changes: Changes, side: int, count: int) -> Sheet | None:
    """The items that got most better, for a `side` of 1, or most worse."""
    each = {
        at: item_texts(changes, at, _LONGEST_TEXT) for at in largest(changes.items, changes.a, changes.b, side, count)
    }
    if not each:
        return None
    rows = [["Item", "Change", *(label for label, _ in next(iter(each.values())))]]
    for at, texts in each.items():
        rows.append([changes.items.ids[at][:_LONGEST_TEXT], item_heading(changes, at), *(text for _, text in texts)])
    return Sheet("", side_title(changes, side), rows)
