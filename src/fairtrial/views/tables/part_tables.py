"""The comparison within each level of `--by`, or on each of several data sets."""

from collections.abc import Sequence

from fairtrial.core.results.comparison import Comparison, opposite
from fairtrial.core.results.judged import CompareRecord, Part, RankRecord
from fairtrial.core.results.record import ComparingRecord, parts_in
from fairtrial.views.text_layout import fits, paragraph, table
from fairtrial.views.words.number_format import (
    adjusted_p,
    baseline_marks,
    decimals,
    number,
    pair_decimals,
    span,
    standing_mark,
)


def on_first_metric(record: ComparingRecord) -> list[tuple[Part, Comparison]]:
    name = record.metrics[0].name
    return [(part, metric) for part in parts_in(record) for metric in part.metrics if metric.name == name]


def part_tables(record: ComparingRecord) -> list[str]:
    """On the primary metric; the JSON has the others."""
    primary = record.metrics[0]
    found = on_first_metric(record)
    if not found:
        return []
    if isinstance(record, CompareRecord) and len(primary.pairs) == 1:
        return _one_pair(found, record)
    names = [system.name for system in primary.systems]
    rows = [
        ["", "n", *names],
        *([part.name, f"{part.n:,}", *(_cell(metric, name) for name in names)] for part, metric in found),
    ]
    title = (
        f"{primary.name} on each data set:"
        if isinstance(record, RankRecord)
        else f"{primary.name} in each part, adjusted across the parts:"
    )
    if marks := baseline_marks(primary, record.baseline):
        title = f"{title[:-1]}. {marks}"
    if fits(rows):
        return [paragraph(title), table(rows)]
    columns = list(zip(*rows, strict=True))
    lines, start = [paragraph(title)], 1
    while start <= len(found):
        ends = range(start + 1, len(found) + 2)
        end = max((end for end in ends if fits([[row[0], *row[start:end]] for row in columns])), default=start + 1)
        lines.append(table([[row[0], *row[start:end]] for row in columns]))
        start = end
    return lines


def _cell(metric: Comparison, name: str) -> str:
    score = next((system.score for system in metric.systems if system.name == name), None)
    return number(score, decimals(metric)) + standing_mark(name, metric)


def _one_pair(found: Sequence[tuple[Part, Comparison]], record: ComparingRecord) -> list[str]:
    a, b = record.metrics[0].pairs[0].a, record.metrics[0].pairs[0].b
    rows = [["", "n", "diff", "interval", "p", "verdict"]]
    for part, metric in found:
        for pair in metric.pairs:
            places, sign = pair_decimals(pair, metric), 1 if pair.a == a else -1
            low, high = sorted(sign * end for end in (pair.low, pair.high) if end is not None) or (None, None)
            verdict = pair.verdict if sign > 0 else opposite(pair.verdict)
            rows.append(
                [
                    part.name,
                    f"{part.n:,}",
                    number(sign * pair.diff + 0.0, places, "+"),
                    span(low, high, places, "+"),
                    adjusted_p(pair, record.alpha),
                    verdict,
                ]
            )
    return [
        paragraph(f"{a} against {b} on {record.metrics[0].name} in each part, adjusted across the parts:"),
        table(rows),
    ]
