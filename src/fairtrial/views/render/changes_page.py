"""What the HTML report holds of `--changes`: the data for its script, and a table for readers without scripts."""

import dataclasses
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairtrial.analysis.followups.changed_items import NOISE, by_size, changes_of, largest, taken, within_variation
from fairtrial.core.factor import Factor
from fairtrial.core.results.changes import WITHIN, Changes, ItemTable
from fairtrial.core.wording import counted

MOST_ITEMS = 50_000
MOST_BYTES = 13_000_000
"""Of the items' data. That leaves the rest of the report 2 MB of the 15 that a page may have."""
LONGEST_TEXT = 20_000
"""In characters, so that one runaway output does not take the room of thousands of items."""
_LONGEST_LABEL = 120
_EXCERPT = 120
_EACH_WAY = 5
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""Characters that show as nothing, or that turn round the text after them. The script has the same list."""
_UNSAFE_IN_SCRIPT = re.compile("[<\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class ItemRow:
    id: str
    input: str
    reference: str
    side: int
    """1 where a is better, and -1 where it is worse."""
    change: str
    within: bool
    systems: list[tuple[str, str, str]]
    """The name, score and output of a and of b."""


@dataclass(frozen=True)
class ChangesSection:
    a: str
    b: str
    directed: bool
    has_inputs: bool
    has_references: bool
    has_parts: bool
    has_variation: bool
    limits: list[str]
    """Sentences on what the page leaves out."""
    largest: list[ItemRow]
    json: str
    """Safe to stand in a script element as it is."""


def changes_section(changes: Changes) -> ChangesSection:
    table, first = changes.items, changes.items.systems[changes.a]
    kept = taken(table, sorted(_fitting(changes)))
    return ChangesSection(
        a=_excerpt(changes.a),
        b=_excerpt(changes.b),
        directed=changes.directed,
        has_inputs=any(table.inputs),
        has_references=any(table.references),
        has_parts=bool(first.parts),
        has_variation=bool(first.errors),
        limits=_limits(changes, kept),
        largest=_largest_rows(changes),
        json=_embedded(_document(changes, kept)),
    )


def _fitting(changes: Changes) -> list[int]:
    """The places of as many items as the limits allow, from the largest change."""
    table = changes.items
    columns = _columns(table)
    room = MOST_BYTES - _size(_document(changes, taken(table, [])))
    labels: list[set[str]] = [set() for _ in table.fields]
    order: list[int] = by_size(table, changes.a, changes.b)[:MOST_ITEMS].tolist()
    for count, at in enumerate(order):
        entries = [_entry(column[at]) for column in columns]
        # A field's value is written once, and then each item has a code, which is at most the number of values.
        for seen, values in zip(labels, table.fields.values(), strict=True):
            if values[at] not in seen:
                seen.add(values[at])
                entries.append(_label(values[at]))
            entries.append(len(seen))
        room -= _size(entries)
        if room < 0:
            return order[:count]
    return order


def _columns(table: ItemTable) -> list[Sequence[Any]]:
    """Every list that applies, apart from the fields."""
    own = [getattr(system, field.name) for system in table.systems.values() for field in dataclasses.fields(system)]
    columns: list[Sequence[Any]] = [table.ids, table.signs, table.inputs, table.references, *own]
    return [column for column in columns if column]


def _document(changes: Changes, table: ItemTable) -> dict[str, Any]:
    """Users' names are values and never keys, since a key such as `__proto__` means something to JavaScript."""
    names, fields = list(table.systems), {name: Factor.of(values) for name, values in table.fields.items()}
    return {
        "a": names.index(changes.a),
        "b": names.index(changes.b),
        "directed": changes.directed,
        "noise": NOISE,
        "within": WITHIN,
        "ids": _entries(table.ids),
        "signs": table.signs,
        "inputs": _entries(table.inputs),
        "references": _entries(table.references),
        "systems": [
            {"name": name} | {field.name: _entries(getattr(own, field.name)) for field in dataclasses.fields(own)}
            for name, own in table.systems.items()
        ],
        "fields": [
            {
                "name": name,
                "labels": [_label(value) for value in factor.labels],
                "codes": factor.codes.tolist(),
            }
            for name, factor in fields.items()
        ],
        "slices": [_slice(found.field, found.value, fields) for found in changes.slices if found.field in fields],
    }


def _slice(field: str, value: str, fields: dict[str, Factor]) -> dict[str, Any]:
    """Its code is -1 if the page holds none of its items."""
    labels = fields[field].labels
    code = labels.index(value) if value in labels else -1
    return {"field": list(fields).index(field), "code": code, "label": _label(value)}


def _entries(values: Sequence[str | float | None]) -> list[str | float | None]:
    return [_entry(value) for value in values]


def _entry(value: str | float | None) -> str | float | None:
    if not isinstance(value, str):
        return value if value is not None and math.isfinite(value) else None
    if len(value) <= LONGEST_TEXT:
        return value
    return f"{value[:LONGEST_TEXT]}… [and {counted(len(value) - LONGEST_TEXT, 'more character')}]"


def _label(value: str) -> str:
    return value if len(value) <= _LONGEST_LABEL else value[:_LONGEST_LABEL] + "…"


def _embedded(value: Any) -> str:
    """Without a "<", no text can end the element or open a comment. Other letters stay in UTF-8, which is shorter."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return _UNSAFE_IN_SCRIPT.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _size(value: Any) -> int:
    return len(_embedded(value).encode())


def _limits(changes: Changes, kept: ItemTable) -> list[str]:
    total, stored, shown = changes.better + changes.worse + changes.same, len(changes.items.ids), len(kept.ids)
    pair = f"between {_excerpt(changes.a)} and {_excerpt(changes.b)}"
    said = []
    if stored < total:
        said.append(f"The result holds {stored:,} of the {total:,} items: those that changed most {pair}.")
    if shown < stored:
        limit = f"{MOST_ITEMS:,} items" if shown == MOST_ITEMS else f"{MOST_BYTES / 1e6:g} MB of items"
        said.append(
            f"A page has room for {limit}, so this one keeps the {shown:,} of {stored:,} that changed most {pair}."
        )
    if said:
        said.append("The list below and its counts cover only those, whichever pair you pick.")
    texts = (kept.ids, kept.inputs, kept.references, *(own.outputs for own in kept.systems.values()))
    if cut := sum(len(text) > LONGEST_TEXT for column in texts for text in column):
        said.append(
            f"This page shows and searches only the first {LONGEST_TEXT:,} characters of {counted(cut, 'text')}."
        )
    return said


def _largest_rows(changes: Changes) -> list[ItemRow]:
    table, a, b = changes.items, changes.a, changes.b
    gaps, within = changes_of(table, a, b), within_variation(table, a, b)

    def text(column: list[str], at: int) -> str:
        return _excerpt(column[at]) if column else ""

    return [
        ItemRow(
            id=text(table.ids, at),
            input=text(table.inputs, at),
            reference=text(table.references, at),
            side=side,
            change=_number(gaps[at], 3, "+"),
            within=within is not None and bool(within[at]),
            systems=[
                (_excerpt(name), _number(table.systems[name].scores[at], 4), text(table.systems[name].outputs, at))
                for name in (a, b)
            ],
        )
        for side in (-1, 1)
        for at in largest(table, a, b, side, _EACH_WAY)
    ]


def _excerpt(text: str) -> str:
    return _UNSEEN.sub(_escape, text if len(text) <= _EXCERPT else text[:_EXCERPT] + "…")


def _number(value: float | None, digits: int, sign: str = "") -> str:
    """In significant digits, since an item's part in a corpus metric can be a millionth."""
    if value is None:
        return "n/a"
    return f"{value:{sign},.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:{sign}.{digits}g}"
