"""The tables of a report, before they are given any markup."""

from collections.abc import Iterator

from fairtrial.analysis.followups.settling import held_back
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import CompareRecord, RunRecord
from fairtrial.core.results.record import ComparingRecord, Record
from fairtrial.views.tables.detail_sheets import detail_sheets
from fairtrial.views.tables.experiment_sheets import ablation_sheets, group_sheets
from fairtrial.views.tables.part_sheets import part_sheets
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.words.followup_text import oracle_rows
from fairtrial.views.words.number_format import (
    deciding_p,
    decimals,
    items_reached,
    level,
    number,
    p_value,
    pair_decimals,
    rank_span,
    score_with_interval,
    shows_ranks,
    span,
    unbeaten,
)
from fairtrial.views.words.outline import ORACLE_NOTE, command_table
from fairtrial.views.words.preference_text import chance_span, chance_words

_MOST_PAIRS = 30


def sheets(record: Record, *, details: bool = False) -> Iterator[Sheet]:
    if isinstance(record, ComparingRecord):
        yield from ablation_sheets(record)
        yield score_sheet(record)
        yield from group_sheets(record)
        yield from part_sheets(record, with_errors=True)
        yield from _pair_sheets(record)
        yield from oracle_sheets(record)
    else:
        yield from _command_sheets(record)
    if details:
        yield from detail_sheets(record)


def oracle_sheets(record: ComparingRecord) -> Iterator[Sheet]:
    if isinstance(record, RunRecord | CompareRecord) and record.oracles:
        yield Sheet("oracles", "Oracles", oracle_rows(record), ORACLE_NOTE)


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
    if shows_ranks(first):
        columns.append(["Possible ranks", *map(rank_span, first.systems)])
    bold = set()
    for metric in record.metrics:
        places = decimals(metric)
        cells = {system.name: score_with_interval(system, places) for system in metric.systems}
        bold |= {(row, len(columns)) for row, name in enumerate(names, 1) if unbeaten(name, metric)}
        title = metric.name if metric.higher_is_better else f"{metric.name} (lower is better)"
        columns.append([title, *(cells.get(name, "n/a") for name in names)])
    columns += _beside(first)
    note = f"In brackets: {level(record.alpha)} intervals."
    if bold:
        note += " Bold: no other system is shown to be better."
    return Sheet("scores", "Scores", list(map(list, zip(*columns, strict=True))), note, frozenset(bold))


def _beside(metric: Comparison) -> list[list[str]]:
    """Columns of figures that were not tested."""
    systems = metric.systems
    if systems[0].elo is not None:
        return [["Elo", *(f"{number(one.elo, 0)} ({span(one.elo_low, one.elo_high, 0)})" for one in systems)]]
    if systems[0].judge_score is not None:
        return [
            ["Judge alone", *(f"{system.judge_score:#.3g}" for system in systems)],
            ["Labels alone", *(number(system.human_score, decimals(metric)) for system in systems)],
        ]
    if any(system.dropped_at for system in systems):
        return [["Items", *map(items_reached, systems)]]
    return []


def shown_pairs(metric: Comparison) -> list[int]:
    """All pairs if they are few, and else those of the leader."""
    leader = metric.systems[0].name
    few = len(metric.pairs) <= _MOST_PAIRS or len({pair.b for pair in metric.pairs}) == 1
    return [at for at, pair in enumerate(metric.pairs) if few or pair.a == leader]


def _pair_sheets(record: ComparingRecord) -> Iterator[Sheet]:
    for position, metric in enumerate(record.metrics):
        # Across data sets the verdict is about ranks, which the interval of the mean difference is not.
        ranked = metric.omnibus is not None
        evidence = "Won, tied, lost" if ranked else f"{level(record.alpha)} interval"
        rows = [["Pair", "Difference", evidence, "Adjusted p", "Verdict"]]
        for pair in (metric.pairs[at] for at in shown_pairs(metric)):
            places, (p, bound) = pair_decimals(pair, metric), deciding_p(pair)
            rows.append(
                [
                    f"{pair.a} vs {pair.b}",
                    number(pair.diff, places, "+"),
                    f"{pair.wins}, {pair.ties}, {pair.losses}" if ranked else span(pair.low, pair.high, places, "+"),
                    p_value(p, record.alpha, bound=bound),
                    pair.verdict,
                ]
            )
            if pair.chance is not None:
                rows[-1].insert(1, f"{chance_words(pair)} ({chance_span(pair)})")
        if metric.pairs:
            if metric.pairs[0].chance is not None:
                rows[0].insert(1, "Chance of a win")
            note = "The verdict is about the first of the pair."
            if not ranked and held_back(metric.pairs, record.alpha):
                note += " Intervals are not adjusted, so a pair can be undecided although its interval excludes 0."
            if len(rows) <= len(metric.pairs):
                note += f" These are {len(rows) - 1} of the {len(metric.pairs)} pairs; the JSON and CSV have all."
            yield Sheet(f"pairs-{position}", f"Pairs on {metric.name}", rows, note)
