"""A result as a comment for a pull request: the verdict, one table, and the worst changes folded away."""

import dataclasses
from collections.abc import Iterator

from fairtrial.core.results.changes import Changes
from fairtrial.core.results.record import Record, changes_in
from fairtrial.views.render.markdown import as_markdown, markdown_rows
from fairtrial.views.tables.change_sheets import item_sheet
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.tables.sheets import main_sheet
from fairtrial.views.words.changes import change_sentences
from fairtrial.views.words.outline import cautions, sentences

MOST_LINES = 40
_MOST_CHANGES, _MOST_CAUTIONS = 5, 3


def brief(record: Record) -> str:
    """A paragraph is one line, so only the table may have to be cut."""
    first, *others = map(as_markdown, sentences(record) or ["Nothing was found."])
    head = [" ".join([f"**{first}**", *others])]
    if doubts := cautions(record):
        more = [f"The full report has {len(doubts) - _MOST_CAUTIONS} more."] if doubts[_MOST_CAUTIONS:] else []
        head += ["", f"> {' '.join(map(as_markdown, [*doubts[:_MOST_CAUTIONS], *more]))}"]
    changes = changes_in(record)
    tail = ["", " ".join(map(as_markdown, change_sentences(record))), *_worst(changes)] if changes else []
    if (sheet := main_sheet(record)) is None:
        return "\n".join([*head, *tail]) + "\n"
    # Besides its rows, a table has a header, a rule, a note and two empty lines. A file's mark takes two more.
    sheet = _cut(sheet, MOST_LINES - len(head) - len(tail) - 7)
    note = as_markdown(sheet.legend("Bold:", "Italics:"))
    return "\n".join([*head, "", *markdown_rows(sheet), *(["", note] if note else []), *tail]) + "\n"


def _cut(sheet: Sheet, room: int) -> Sheet:
    """The rows that sum up stay, and then those that show a difference."""
    rows = range(1, len(sheet.rows))
    if len(rows) <= room:
        return sheet
    summary = len(sheet.rows) - sheet.summary_rows
    ranked = sorted(rows, key=lambda row: (row < summary, row not in sheet.telling))
    kept = {row: at for at, row in enumerate([0, *sorted(ranked[:room])])}
    bold, light = (
        frozenset((kept[row], at) for row, at in marks if row in kept) for marks in (sheet.bold, sheet.light)
    )
    note = f"{sheet.legend('Bold:', 'Italics:')} The full report has {len(rows) - room} more rows.".strip()
    return dataclasses.replace(sheet, rows=[sheet.rows[row] for row in kept], bold=bold, light=light, note=note)


def _worst(changes: Changes) -> Iterator[str]:
    if sheet := item_sheet(changes, -1, _MOST_CHANGES):
        yield from ["", f"<details><summary>{sheet.title}</summary>", "", *markdown_rows(sheet, prose=True)]
        yield from ["", "</details>"]
