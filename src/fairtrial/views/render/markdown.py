"""A report as Markdown, in which users' text stays text."""

import re
from collections.abc import Iterator

from fairtrial.core.results.record import Record, changes_in
from fairtrial.views.tables.change_sheets import change_sheets
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.tables.sheets import sheets
from fairtrial.views.text_layout import printable
from fairtrial.views.words.changes import change_sentences
from fairtrial.views.words.methods_paragraph import Methods
from fairtrial.views.words.outline import cautions, other_warnings, remarks, sentences

_COMES_ALIVE = re.compile(
    r"(?<=(?<![^\W_])@)(?=\w)|(?<=@)(?=[\w\\-]+\.[^\W\d])|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=#)(?=\d)|(?<=\bGH-)(?=\d)",
    re.IGNORECASE,
)
"""Within a mention, an address or the number of an issue. GitHub makes links of those even after a backslash."""
_WORD_JOINER = "&#8288;"


def as_markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|$&#~]", r"\\\g<0>", printable(text))
    escaped = _COMES_ALIVE.sub(_WORD_JOINER, escaped)
    return re.sub(
        r"^([-+=])(?=[\s=-])|^(\d+)(?=[.)]\s)", lambda match: f"\\{match[1]}" if match[1] else f"{match[2]}\\", escaped
    )


def markdown_rows(sheet: Sheet, *, prose: bool = False) -> Iterator[str]:
    marks = dict.fromkeys(sheet.light, "*") | dict.fromkeys(sheet.bold, "**")
    for row, cells in enumerate(sheet.rows):
        marked = [as_markdown(cell).join([marks.get((row, column), "")] * 2) for column, cell in enumerate(cells)]
        yield f"| {' | '.join(marked)} |"
        if row == 0:
            yield "|:--|" + (":--|" if prose else "--:|") * (len(cells) - 1)


def markdown(record: Record, *, details: bool = False) -> str:
    blocks = [*map(as_markdown, sentences(record)), *(f"> {as_markdown(text)}" for text in cautions(record))]
    for at, sheet in enumerate(sheets(record, details=details)):
        note = sheet.legend("Bold:", "Italics:")
        blocks += [f"## {as_markdown(sheet.title)}", "\n".join(markdown_rows(sheet)), as_markdown(note)]
        if at == 0:
            blocks += map(as_markdown, remarks(record))
    if changes := changes_in(record):
        blocks += ["## What changed", *map(as_markdown, change_sentences(record))]
        for sheet in change_sheets(changes, 10 if details else 5):
            blocks += [f"### {as_markdown(sheet.title)}", "\n".join(markdown_rows(sheet, prose=True))]
    blocks += (f"> {as_markdown(text)}" for text in other_warnings(record))
    methods = Methods(record)
    blocks += [
        "## Methods",
        as_markdown(methods.text),
        f"```bibtex\n{methods.bibtex}```" if methods.bibtex else "",
        f"Signature: {as_markdown(record.signature)}",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
