"""A table in Markdown, as GitHub shows it and as pandas writes it."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading
from fairtrial.files.compression import plain_name
from fairtrial.files.delimiter import Row
from fairtrial.files.table import Table
from fairtrial.files.tables.find_header import table_from_rows
from fairtrial.files.text import Text

_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t|:-]+")


def is_markdown(text: Text) -> bool:
    """The rule under the header must be the second line, unless the name says Markdown: a CSV may quote a table."""
    lines = (line for _, line in Text(text.name, text.content[: 1 << 20]).numbered())
    named = plain_name(text.name).lower().endswith((".md", ".markdown"))
    pairs = itertools.islice(itertools.pairwise(lines), None if named else 1)
    return any("|" in header and _RULE.fullmatch(rule) for header, rule in pairs)


def read_markdown(text: Text, reading: Reading) -> Table:
    """Cells lose their markup, such as bold type and links."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(text.content)
    spans = [token.map for token in tokens if token.type == "table_open" and token.map]
    if not spans:
        raise InputError(
            f"{text.name} seems to be Markdown, but has no table. Give the row of dashes as many cells as the header."
        )
    notices = list(text.notices)
    if len(spans) > 1:
        message = f"{text.name} has {len(spans)} tables. Only the first, from line {spans[0][0] + 1}, was read."
        notices.append(Notice("skipped-lines", message))
    header = True if reading.header is None else reading.header
    rows = _first_table(tokens, re.split(r"\r\n|\r|\n", text.content), text.name)
    table = table_from_rows(text.name, rows, dataclasses.replace(reading, header=header, delimiter="|"), notices)
    return dataclasses.replace(table, omitted_lines=(*table.omitted_lines, spans[0][1] + 1))


def _first_table(tokens: Sequence[Any], lines: Sequence[str], name: str) -> Iterator[Row]:
    line = 0
    cells: list[str] = []
    for token in itertools.takewhile(lambda token: token.type != "table_close", tokens):
        if token.type == "tr_open":
            line, cells = token.map[0] + 1, []
        elif token.type == "inline":
            cells.append("".join(child.content for child in token.children))
        elif token.type == "tr_close":
            # Markdown would drop the cells at the end, and leave the others under the wrong names.
            if len(re.split(r"(?<!\\)\|", lines[line - 1].strip("> \t").strip("|"))) > len(cells):
                raise InputError(
                    f"{name}, line {line} has more cells than the header. Mend it, and write a bar in a cell as \\|."
                )
            yield line, cells
