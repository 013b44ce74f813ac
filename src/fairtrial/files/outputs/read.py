"""Opening the files of systems and references. `--format` overrides what their content shows."""

import csv
import dataclasses
import io
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Location, OutputOptions, Reading, columns_in, mentioned
from fairtrial.files.compression import plain_name
from fairtrial.files.delimiter import guess_delimiter
from fairtrial.files.outputs import arrays, json_values
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.format import File, Format, Glimpse
from fairtrial.files.outputs.from_python import cells_of
from fairtrial.files.outputs.registry import PLAIN, TABLE, format_named, format_of_bytes, format_of_text
from fairtrial.files.outputs.rows import OUTPUT, Purpose, Rows, TextFormat, rows_of_table
from fairtrial.files.paths import exists
from fairtrial.files.table import unused_reading
from fairtrial.files.text import Text, decode, display_name, encoding_beside_others, read_bytes
from fairtrial.files.values.column_names import tells_rows_apart


def open_file(path: Location, options: OutputOptions, *, alone: bool = False) -> File:
    """`alone`: the one input, which may then hold all the systems."""
    data, name = read_bytes(path), display_name(path)
    asked = format_named(options.format) if options.format else None
    if _is_binary(data):
        return File(name, asked or _unless_table(format_of_bytes(data), options), data, options.changes)
    if not data:
        raise InputError(f"{name} is empty. It needs one line or row for each item.")
    encoding = options.reading.encoding if alone else encoding_beside_others(data, options.reading.encoding)
    text = (whole_lines if options.sequential else decode)(data, name, encoding)
    if options.sequential and not text.content:
        raise InputError(f"{name} has no whole line yet. Look again when it has one.")
    known = asked or _unless_table(format_of_text(_glimpse(text, options, alone=alone)), options)
    if isinstance(known, TextFormat | LogFormat):
        # A table reports for itself.
        used = ("encoding", "decimal") if isinstance(known, TextFormat) else ("encoding",)
        unused = unused_reading(options.reading, used, f"a file in the format {known.name}")
        text = dataclasses.replace(text, notices=(*text.notices, *unused))
    return File(name, known, text, options.changes)


def _is_binary(data: bytes) -> bool:
    if b"\0" not in data:
        return False
    if arrays.is_array_file(data):
        return True
    from fairtrial.files.tables.formats import is_binary

    return is_binary(data)


def _names_rows(options: OutputOptions) -> bool:
    roles = options.roles
    return bool(roles.system or roles.id or roles.counters or roles.step)


def _unless_table(known: Format, options: OutputOptions) -> Format:
    return TABLE if known.also_table and _names_rows(options) else known


def _glimpse(text: Text, options: OutputOptions, *, alone: bool) -> Glimpse:
    roles, reading, rows_named = options.roles, options.reading, _names_rows(options)
    return Glimpse(
        text,
        alone,
        columns_named=rows_named
        or bool(roles.value or mentioned(roles.human, roles.rater))
        or reading.delimiter is not None
        or reading.header is not None,
        rows_named=rows_named,
        has_reference=roles.reference is not None,
        has_reference_file=isinstance(roles.reference, Path) or any(map(exists, mentioned(roles.reference))),
    )


def common_format(files: Sequence[File]) -> Format | None:
    """Of the text files. Plain lines are what is left when nothing is recognised, so they lose a tie."""
    found = Counter(file.format for file in files if isinstance(file.format, TextFormat))
    return max(found, key=lambda known: (found[known], known is not PLAIN), default=None)


def read_reference(path: Location, outputs: Rows, options: OutputOptions) -> Rows:
    """In the format of the outputs that it judges, unless it is plainly in another."""
    file = open_file(path, OutputOptions(reading=Reading(encoding=options.reading.encoding)))
    says_for_itself = isinstance(file.content, bytes) or json_values.FORMAT in (file.format, outputs.format)
    if (
        isinstance(outputs.format, TextFormat)
        and not says_for_itself
        and (outputs.format.holds or options.format or _follows_outputs(file, outputs))
    ):
        file = dataclasses.replace(file, format=outputs.format)
    if isinstance(file.format, TextFormat):
        return text_rows(file, Purpose.REFERENCE, options.reading)
    return table_rows(file, options)


def _follows_outputs(reference: File, outputs: Rows) -> bool:
    if reference.format is PLAIN:
        return True
    if outputs.format is not PLAIN or not isinstance(reference.format, TextFormat):
        return False
    if reference.format.holds is None:
        raise InputError(
            f"{reference.name} seems to have an id on each line, and {outputs.name} does not. "
            f"Pass --format {PLAIN.name} or --format {reference.format.name}."
        )
    # Labels such as O and B-PER, one a line, look like a column of tags.
    return reference.format.holds == "tags"


def text_rows(file: File, purpose: Purpose, reading: Reading) -> Rows:
    assert isinstance(file.format, TextFormat)
    rows = file.format.read(file.text, purpose)
    if not len(rows):
        raise InputError(f"{file.name} has no items. It needs one line for each.")
    values = {key: dataclasses.replace(cells, decimal=reading.decimal) for key, cells in rows.values.items()}
    return dataclasses.replace(rows, values=values, encoding=file.text.telling_encoding)


def table_rows(given: File | Any, options: OutputOptions) -> Rows:
    """From a file, or from a frame or records."""
    if isinstance(given, File) and isinstance(given.content, bytes) and arrays.is_array_file(given.content):
        return _array_rows(given.content, given.name, options)
    return _table_rows(given, "the table", options)


def _array_rows(data: bytes, name: str, options: OutputOptions) -> Rows:
    """Several arrays are the columns of a table."""
    found = arrays.arrays_in(data, name)
    if len(found) > 1:
        return _table_rows(arrays.as_columns(found, name, options.roles.value), name, options)
    return Rows(name, arrays.FORMAT, {OUTPUT: cells_of(name, *found.values())})


def _table_rows(given: File | Any, name: str, options: OutputOptions) -> Rows:
    from fairtrial.files.tables.formats import read_table, table_from_bytes, table_from_text
    from fairtrial.files.tables.summary_rows import without_summary_rows

    roles = options.roles
    expected = mentioned(roles.reference, *roles.of_items.values(), roles.system, roles.id, roles.value)
    reading = dataclasses.replace(
        options.reading,
        packs_cells=True,
        expected=(
            *expected,
            *(part for name in expected if "," in name for part in name.split(",")),
            *mentioned(roles.human, roles.rater),
            *roles.ignore,
            *roles.counters,
            *mentioned(roles.step),
            *columns_in(roles.where),
        ),
    )
    if not isinstance(given, File):
        given = _with_index_named(given)
        index = getattr(given, "index", None)
        levels = [level for level in getattr(index, "names", ()) if tells_rows_apart(level) or _has_dates(index)]
        table = read_table(given, dataclasses.replace(reading, expected=(*reading.expected, *levels)), name)
    elif isinstance(given.content, Text):
        table = table_from_text(given.content, reading)
    else:
        table = table_from_bytes(given.content, given.name, reading)
    of_scores = roles.reference is None and not roles.system
    rows = rows_of_table(without_summary_rows(table, naming=None if of_scores else ()), TABLE)
    text = given.content if isinstance(given, File) else None
    return dataclasses.replace(rows, encoding=text.telling_encoding) if isinstance(text, Text) else rows


def _has_dates(index: Any) -> bool:
    return bool(index.dtype.kind == "M")


def _with_index_named(frame: Any) -> Any:
    """Dates show the time, and labels that repeat which rows belong together, with a name or without."""
    index = getattr(frame, "index", None)
    if index is None or list(getattr(index, "names", ())) != [None]:
        return frame
    tells = _has_dates(index) or not (index.is_unique or index.dtype.kind in "iu")
    return frame.rename_axis("index") if tells else frame


def whole_lines(data: bytes, name: str, encoding: str | None) -> Text:
    """The text up to its last line end. What follows may be cut anywhere, as 0.90 is to 0, so it waits."""
    end = b"\n" if b"\n" in data else b"\r"
    if b"\0" in data:
        # In UTF-16 and UTF-32, a line end has further bytes.
        text = decode(data[: len(data) // 2 * 2], name, encoding)
        whole, mark, last = text.content.rpartition(end.decode())
        text = dataclasses.replace(text, content=whole + mark)
    else:
        # The bytes are cut first, since half a character would pass for another encoding.
        start, mark_bytes, rest = data.rpartition(end)
        text, last = decode(start + mark_bytes, name, encoding), rest.decode(errors="replace")
    if _closes_json(last) or _closes_json(text.content + last):
        return decode(data, name, encoding)
    if (closed := _without_open_row(text)) != text.content:
        text = dataclasses.replace(text, content=closed)
    elif not last.strip():
        return text
    message = f"{name}: the last row has no line end, so it was taken to be still on its way. End it to have it count."
    return dataclasses.replace(text, notices=(*text.notices, Notice("skipped-lines", message)))


def _without_open_row(text: Text) -> str:
    """A row of a CSV file may span lines, and have been cut within a quoted cell."""
    if not plain_name(text.name).lower().endswith(".csv") or text.content.count('"') % 2 == 0:
        return text.content
    lines = list(io.StringIO(text.content, newline=""))
    reader, whole = csv.reader(lines, delimiter=guess_delimiter(lines[0]) or ",", strict=True), 0
    try:
        for _ in reader:
            whole = reader.line_num
    except csv.Error:
        if reader.line_num == len(lines):
            return "".join(lines[:whole])
    return text.content


def _closes_json(text: str) -> bool:
    """An object or an array shows that it is complete, which a number does not."""
    try:
        return isinstance(json.loads(text.lstrip("\ufeff")), dict | list)
    except (ValueError, RecursionError):
        return False
