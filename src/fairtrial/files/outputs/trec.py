"""TREC runs (topic Q0 document rank score tag) and qrels (topic 0 document grade, or BEIR's three columns)."""

import math
import re
from collections.abc import Mapping

from fairtrial.core.errors import InputError
from fairtrial.files.delimiter import Row, delimited_rows, guess_delimiter
from fairtrial.files.outputs.format import Glimpse, Sign
from fairtrial.files.outputs.rows import OUTPUT, Purpose, Rows, TextFormat
from fairtrial.files.text import Text
from fairtrial.files.values.cells import on_lines
from fairtrial.files.values.parsing import is_number

_BEIR = ("query-id", "corpus-id", "score")


def _is_run(file: Glimpse) -> bool:
    rows = list(map(str.split, file.head))
    ranked = [row for row in rows if len(row) >= 6 and is_number(row[3]) and is_number(row[4])]
    if sum(row[1].upper() in ("Q0", "0") for row in ranked) >= 0.66 * len(rows):
        return True
    # trec_eval ignores the second column. Whatever it holds, a run has one tag, and ranks that are whole numbers.
    tags = {tuple(row[5:]) for row in ranked}
    return (
        len(ranked) == len(rows) > 1
        and len(tags) == 1
        and all(len(row) == 6 and row[3].isdecimal() and re.fullmatch(r"[Qq]?\d+", row[1]) for row in ranked)
        and not is_number(ranked[0][5])
    )


def _rows_of_beir(text: Text) -> list[Row] | None:
    """In the columns of TREC's qrels. None unless the header names BEIR's."""
    head = text.content.lstrip()[:1000].casefold().splitlines()[:1]
    if not head or not all(name in head[0] for name in _BEIR):
        return None
    mark = guess_delimiter(head[0], "\t;,", in_every_line=True) or " "
    (_, header), *rows = (
        row for row in delimited_rows(text.content, mark, {}, text.name) if any(map(str.strip, row[1]))
    )
    names = [name.strip().casefold() for name in header]
    if not set(_BEIR) <= set(names):
        return None
    topic, document, grade = map(names.index, _BEIR)
    return [
        (number, [row[topic].strip(), "0", row[document].strip(), row[grade]] if len(row) == len(names) else ["?"])
        for number, row in rows
    ]


def _read(text: Text, purpose: Purpose) -> Rows:
    """Each topic maps its documents to their scores, or to their grades."""
    qrels = purpose is Purpose.REFERENCE
    width, value, form = (4, 3, "topic 0 document grade") if qrels else (6, 4, "topic Q0 document rank score tag")
    topics: dict[str, dict[str, float]] = {}
    starts = []
    if beir := qrels and _rows_of_beir(text):
        form = " ".join(_BEIR)
    for number, row in beir or ((number, line.split()) for number, line in text.numbered()):
        if row[0].startswith("#"):
            continue
        try:
            score = float(row[value]) if len(row) == width or (len(row) > width and not qrels) else math.nan
        except ValueError:
            score = math.nan
        if math.isnan(score) or (qrels and math.isinf(score)):
            raise InputError(f'{text.name}, line {number} should read "{form}". Mend the line.')
        if row[0] not in topics:
            topics[row[0]] = {}
            starts.append(number)
        if row[2] in topics[row[0]]:
            raise InputError(
                f"{text.name}, line {number} lists document {row[2]} again for topic {row[0]}. Keep one line."
            )
        topics[row[0]][row[2]] = score
    return Rows(
        text.name,
        FORMAT,
        {OUTPUT: on_lines(list(topics.values()), text.name, starts)},
        list(topics),
        notices=text.notices,
    )


def ranking(scores: Mapping[str, float]) -> list[str]:
    """As trec_eval orders: by score, whatever the rank column says, then by name, downwards."""
    return sorted(scores, key=lambda document: (scores[document], document), reverse=True)


FORMAT = TextFormat(name="trec", signs={Sign.COLUMNS: _is_run}, read=_read, item="topic", holds="rankings")
