"""The last line of a file that is still being written."""

import dataclasses
import json

from fairtrial.core.notices import Notice
from fairtrial.files.text import Text, decode


def whole_lines(data: bytes, name: str, encoding: str | None) -> Text:
    """The text up to its last line end. What follows may be cut anywhere, as 0.90 is to 0, so it waits."""
    end = b"\n" if b"\n" in data else b"\r"
    if b"\0" in data:
        # In UTF-16 and UTF-32, a line end has further bytes.
        text = decode(data, name, encoding)
        whole, mark, last = text.content.rpartition(end.decode())
        text = dataclasses.replace(text, content=whole + mark)
    else:
        # The bytes are cut first, since half a character would pass for another encoding.
        start, mark_bytes, rest = data.rpartition(end)
        text, last = decode(start + mark_bytes, name, encoding), rest.decode(errors="replace")
    if not last.strip() or _closes_json(last) or _closes_json(text.content + last):
        return decode(data, name, encoding) if last else text
    message = f"{name}: the last line has no line end, so it was taken to be still on its way. End it to have it count."
    return dataclasses.replace(text, notices=(*text.notices, Notice("skipped-lines", message)))


def _closes_json(text: str) -> bool:
    """An object or an array shows that it is complete, which a number does not."""
    try:
        return isinstance(json.loads(text.lstrip("\ufeff")), dict | list)
    except (ValueError, RecursionError):
        return False
