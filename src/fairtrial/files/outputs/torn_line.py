"""The last line of a file that is still being written."""

import csv
import dataclasses
import io
import json

from fairtrial.core.notices import Notice
from fairtrial.files.compression import plain_name
from fairtrial.files.delimiter import guess_delimiter
from fairtrial.files.text import Text, decode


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
