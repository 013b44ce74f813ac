"""A result as plain text: the answer, the scores, what is still open, then how it came about."""

import dataclasses
from collections.abc import Iterable, Mapping

from fairtrial.analysis.followups.changed_items import largest
from fairtrial.core.results.curve import CurveRecord
from fairtrial.core.results.judged import CompareRecord
from fairtrial.core.results.record import ComparingRecord, Record, changes_in
from fairtrial.core.wording import counted
from fairtrial.views.tables.change_sheets import count_sheet, side_title
from fairtrial.views.tables.detail_sheets import detail_sheets
from fairtrial.views.tables.part_sheets import group_sheets, part_sheets
from fairtrial.views.tables.score_table import legend, score_tables
from fairtrial.views.tables.sheet import Sheet, TextRows
from fairtrial.views.tables.sheets import ablation_sheets, command_sheet, oracle_sheets
from fairtrial.views.tables.suite_sheet import suite_sheet
from fairtrial.views.text_layout import LONG, TOP, labelled, paragraph, table, tables
from fairtrial.views.words.changes import change_sentences, item_heading, item_texts
from fairtrial.views.words.followups import unestablished
from fairtrial.views.words.outline import cautions, other_warnings, remarks, sentences
from fairtrial.views.words.provenance import in_brief, in_full

Block = list[str]
_LONGEST_TEXT = 170


def render(record: Record, *, details: bool = False) -> str:
    blocks = [_paragraphs([*sentences(record), *cautions(record)])]
    if ablation := list(ablation_sheets(record)):
        blocks += map(_sheet, ablation)
    elif isinstance(record, CompareRecord) and "benchmarks" in record.data:
        blocks.append(_sheet(suite_sheet(record, on_screen=True))[1:])
        blocks.append(_scores(record, details=details) if details or record.metrics[1:] else [])
    elif isinstance(record, ComparingRecord):
        blocks.append(_scores(record, details=details))
    elif sheet := command_sheet(record, on_screen=True):
        blocks.append([table(_marked(sheet, dict.fromkeys(sheet.bold, " *"))), *_paragraphs([sheet.note])])
    blocks.append(_paragraphs(remarks(record)))
    if isinstance(record, ComparingRecord):
        sheets = [*group_sheets(record), *part_sheets(record, with_errors=False), *oracle_sheets(record)]
        blocks += map(_sheet, sheets if details else map(_top_of, sheets))
    blocks += _changes(record, 10 if details else 3)
    blocks.append(_paragraphs(other_warnings(record, details=details)))
    blocks += _details(record) if details else [_paragraphs(in_brief(record))]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _scores(record: ComparingRecord, *, details: bool) -> Block:
    return ["\n\n".join(score_tables(record, details=details)), *filter(None, [legend(record, details=details)])]


def _changes(record: Record, count: int) -> list[Block]:
    if (changes := changes_in(record)) is None:
        return []
    blocks = [_paragraphs(change_sentences(record))]
    if sheet := count_sheet(changes):
        blocks.append([table(sheet.rows)])
    for side in (-1, 1):
        lines = []
        for at in largest(changes.items, changes.a, changes.b, side, count):
            lines.append(paragraph(f"{changes.items.ids[at][:_LONGEST_TEXT]}: {item_heading(changes, at)}", "  "))
            lines += labelled(item_texts(changes, at, _LONGEST_TEXT))
        blocks.append([f"{side_title(changes, side)}:", *lines] if lines else [])
    return blocks


def _details(record: Record) -> list[Block]:
    doubtful = unestablished(record) if isinstance(record, CurveRecord) else ()
    closing = [*in_full(record), f"Signature: {record.signature}"]
    return [_paragraphs(doubtful), *map(_sheet, detail_sheets(record)), _paragraphs(closing)]


def _top_of(sheet: Sheet) -> Sheet:
    """A table of parts may be long both ways, with a row for each part and a column for each system."""
    rows, columns = len(sheet.rows) - 1, len(sheet.rows[0]) - 1
    cut = [row[: TOP + 1] if columns > LONG else row for row in (sheet.rows[: TOP + 1] if rows > LONG else sheet.rows)]
    more = [
        counted(count - TOP, f"more {what}") for count, what in ((rows, "row"), (columns, "column")) if count > LONG
    ]
    note = f"{sheet.note} {' and '.join(more)} follow; --details has all.".strip() if more else sheet.note
    return dataclasses.replace(sheet, rows=cut, note=note)


def _sheet(sheet: Sheet) -> Block:
    rows = _marked(sheet, dict.fromkeys(sheet.light, " *") | dict.fromkeys(sheet.bold, " **"))
    note = sheet.legend("** is", "* is")
    return [paragraph(f"{sheet.title}:"), "\n\n".join(tables(rows)), *filter(None, [paragraph(note)])]


def _marked(sheet: Sheet, marks: Mapping[tuple[int, int], str]) -> TextRows:
    return [
        [cell + marks.get((row, column), "") for column, cell in enumerate(cells)]
        for row, cells in enumerate(sheet.rows)
    ]


def _paragraphs(texts: Iterable[str]) -> Block:
    return [paragraph(text, "  ") for text in texts if text]
