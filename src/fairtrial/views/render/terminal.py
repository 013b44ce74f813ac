"""A result as plain text: the answer, the scores, the warnings, then how it came about."""

from collections.abc import Iterable

from fairtrial.core.results.judged import CompareRecord, RunRecord
from fairtrial.core.results.record import ComparingRecord, Record
from fairtrial.views.tables.part_tables import part_tables
from fairtrial.views.tables.score_table import legend, score_tables
from fairtrial.views.text_layout import paragraph, table
from fairtrial.views.words.followup_text import oracle_rows
from fairtrial.views.words.outline import ORACLE_TITLE, account, command_table, sentences, troubles


def render(record: Record) -> str:
    blocks = [_paragraphs(sentences(record))]
    if isinstance(record, ComparingRecord):
        blocks += [["\n\n".join(score_tables(record.metrics, record)), legend(record)], part_tables(record)]
    rows, note = command_table(record)
    if rows:
        blocks.append([table(rows), *_paragraphs([note])])
    if isinstance(record, RunRecord | CompareRecord) and record.oracles:
        blocks.append([paragraph(ORACLE_TITLE), table(oracle_rows(record))])
    blocks += [_paragraphs(troubles(record)), _paragraphs(account(record))]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _paragraphs(texts: Iterable[str]) -> list[str]:
    return [paragraph(text, "  ") for text in texts if text]
