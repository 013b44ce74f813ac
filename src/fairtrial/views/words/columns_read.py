"""The line of an answer that says how the columns of a table were read."""

from fairtrial.core.results.facts import ColumnRole
from fairtrial.core.results.judged import ArenaRecord, CompareRecord, RankRecord
from fairtrial.core.results.record import Record
from fairtrial.core.wording import listing

_MOST_NAMES = 4
_IN_WORDS = {"id": "item", "ref": "reference", "dataset": "data set", "where": "only", "sample": "attempts"}


def columns_line(record: Record, *, in_full: bool) -> list[str]:
    """Return the line, or nothing for a result that is of no such table."""
    roles = record.roles if isinstance(record, CompareRecord | RankRecord | ArenaRecord) else ()
    parts: dict[str, list[str]] = {}
    for entry in roles:
        parts.setdefault(_heading(entry), []).append(_column(entry, in_full=in_full))
    last = ["averaged over", "not used"]
    headings = [
        *(heading for heading in parts if heading not in last),
        *(heading for heading in last if heading in parts),
    ]
    clauses = [f"{heading} {listing(parts[heading], len(roles) if in_full else _MOST_NAMES)}" for heading in headings]
    return [f"Columns: {'; '.join(clauses)}."] if clauses else []


def _heading(entry: ColumnRole) -> str:
    if entry.note == "averaged":
        return "averaged over"
    return "not used" if entry.role == "unused" else _IN_WORDS.get(entry.role, entry.role)


def _column(entry: ColumnRole, *, in_full: bool) -> str:
    said = entry.note not in (None, "averaged") and (in_full or entry.role != "unused")
    return f'"{entry.column}" ({entry.note})' if said else f'"{entry.column}"'
