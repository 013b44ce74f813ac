"""The tables of a report, before they are given any markup."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import CompareRecord, RunRecord
from fairtrial.core.results.record import ComparingRecord, Record
from fairtrial.views.tables.part_tables import on_first_metric
from fairtrial.views.words.followup_text import TextRows, oracle_rows
from fairtrial.views.words.number_format import (
    adjusted_p,
    baseline_marks,
    decimals,
    level,
    number,
    pair_decimals,
    score_with_interval,
    span,
    standing_mark,
    unbeaten,
)
from fairtrial.views.words.outline import ORACLE_TITLE, command_table

_MOST_PAIRS = 30


@dataclass(frozen=True)
class Sheet:
    key: str
    title: str
    rows: TextRows
    """The first is the header."""
    note: str = ""
    bold: frozenset[tuple[int, int]] = field(default_factory=frozenset)


def sheets(record: Record) -> Iterator[Sheet]:
    if isinstance(record, ComparingRecord):
        yield score_sheet(record)
        yield from _pair_sheets(record)
        yield from _part_sheets(record)
    else:
        yield from _command_sheets(record)
    if isinstance(record, RunRecord | CompareRecord) and record.oracles:
        yield Sheet("oracles", "Oracles", oracle_rows(record), ORACLE_TITLE.removeprefix("Oracles. ").replace(":", "."))


def _command_sheets(record: Record) -> Iterator[Sheet]:
    """The terminal's stars become bold type."""
    starred_rows, legend = command_table(record)
    bold = frozenset(
        (row, column)
        for row, cells in enumerate(starred_rows)
        for column, cell in enumerate(cells)
        if column and cell.endswith(" *")
    )
    if rows := [[name, *(cell.removesuffix(" *") for cell in cells)] for name, *cells in starred_rows]:
        yield Sheet(record.kind, "Results", rows, legend.replace("* N", "Bold: n"), bold)


def score_sheet(record: ComparingRecord) -> Sheet:
    first = record.metrics[0]
    names = [system.name for system in first.systems]
    columns = [["System", *names]]
    if first.systems[0].rank is not None:
        columns.append(["Mean rank", *(number(system.rank, 2) for system in first.systems)])
    bold = set()
    for metric in record.metrics:
        cells = {system.name: score_with_interval(system, decimals(metric)) for system in metric.systems}
        bold |= {(row, len(columns)) for row, name in enumerate(names, 1) if unbeaten(name, metric)}
        title = metric.name if metric.higher_is_better else f"{metric.name} (lower is better)"
        columns.append([title, *(cells.get(name, "n/a") for name in names)])
    note = f"In brackets: {level(record.alpha)} intervals."
    if bold:
        note += " Bold: no other system is shown to be better."
    return Sheet("scores", "Scores", list(map(list, zip(*columns, strict=True))), note, frozenset(bold))


def shown_pairs(metric: Comparison) -> list[int]:
    """All pairs if they are few, and else those of the leader."""
    leader = metric.systems[0].name
    few = len(metric.pairs) <= _MOST_PAIRS or len({pair.b for pair in metric.pairs}) == 1
    return [at for at, pair in enumerate(metric.pairs) if few or pair.a == leader]


def _pair_sheets(record: ComparingRecord) -> Iterator[Sheet]:
    for position, metric in enumerate(record.metrics):
        # Across data sets the verdict is about ranks, which the interval of the mean difference is not.
        ranked = metric.systems[0].rank is not None
        evidence = "Won, tied, lost" if ranked else f"{level(record.alpha)} interval"
        rows = [["Pair", "Difference", evidence, "Adjusted p", "Verdict"]]
        for pair in (metric.pairs[at] for at in shown_pairs(metric)):
            places = pair_decimals(pair, metric)
            rows.append(
                [
                    f"{pair.a} vs {pair.b}",
                    number(pair.diff, places, "+"),
                    f"{pair.wins}, {pair.ties}, {pair.losses}" if ranked else span(pair.low, pair.high, places, "+"),
                    adjusted_p(pair, record.alpha),
                    pair.verdict,
                ]
            )
        if metric.pairs:
            note = "The verdict is about the first of the pair."
            if len(rows) <= len(metric.pairs):
                note += f" These are {len(rows) - 1} of the {len(metric.pairs)} pairs; the JSON and CSV have all."
            yield Sheet(f"pairs-{position}", f"Pairs on {metric.name}", rows, note)


def _part_sheets(record: ComparingRecord) -> Iterator[Sheet]:
    primary = record.metrics[0]
    parts = on_first_metric(record)
    names = [system.name for system in primary.systems]
    rows, bold = [["", *names]], set()
    for row, (part, metric) in enumerate(parts, 1):
        scores = {system.name: system.score for system in metric.systems}
        cells = (number(scores.get(name), decimals(metric)) + standing_mark(name, metric) for name in names)
        rows.append([part.name, *(cell.removesuffix(" *") for cell in cells)])
        bold |= {(row, column) for column, name in enumerate(names, 1) if unbeaten(name, metric)}
    if parts:
        yield Sheet(
            "parts",
            f"{primary.name} in each part",
            rows,
            "Bold: no other system is shown to be better there." if bold else baseline_marks(primary, record.baseline),
            frozenset(bold),
        )
