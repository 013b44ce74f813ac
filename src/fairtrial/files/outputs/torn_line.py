"""The last line of a file that is still being written."""

import dataclasses
import json

from fairtrial.core.notices import Notice
from fairtrial.files.compression import plain_name
from fairtrial.files.delimiter import guess_delimiter
from fairtrial.files.text import Text


def without_torn_line(text: Text) -> Text:
    """A last line that has no end is left out if it is plainly cut short, as JSON or as a row of a table."""
    whole, _, last = text.content.rpartition("\n")
    first = whole.partition("\n")[0]
    if not whole or not last.strip():
        return text
    if text.is_json():
        torn = _is_json(first) and not _is_json(last)
    else:
        mark = guess_delimiter(whole) if plain_name(text.name).lower().endswith((".csv", ".tsv")) else None
        torn = mark is not None and last.count(mark) < first.count(mark)
    if not torn:
        return text
    notice = Notice("skipped-lines", f"{text.name}: the last line is incomplete, and was taken to be still on its way.")
    return dataclasses.replace(text, content=f"{whole}\n", notices=(*text.notices, notice))


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
