"""The table of scores."""

from collections.abc import Sequence

from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import Judged
from fairtrial.views.text_layout import fits, paragraph, table
from fairtrial.views.words.number_format import (
    adjusted_p,
    decimals,
    level,
    number,
    rank_span,
    score_with_interval,
    unbeaten,
)
from fairtrial.views.words.verdict_sentences import ALL_PAIRS_UP_TO

TextColumn = list[str]


def score_tables(metrics: Sequence[Comparison], record: Judged) -> list[str]:
    """One table if it fits: with every interval, or else with the first metric's alone."""
    first, names = metrics[0], [system.name for system in metrics[0].systems]
    lead = [
        ["", *names],
        *_ranks(first),
        _scores(first, names, interval=first.systems[0].rank is None),
        *_standings(first, record),
    ]
    for interval in (True, False):
        columns = lead + [_scores(metric, names, interval=interval) for metric in metrics[1:]]
        if fits(rows := list(zip(*columns, strict=True))) or len(metrics) == 1:
            return [table(rows)]
    return [*score_tables(metrics[:1], record), *score_tables(metrics[1:], record)]


def legend(record: Judged) -> str:
    metrics = record.metrics
    parts = []
    if metrics[0].systems[0].rank is None:
        parts.append(f"In brackets: {level(record.alpha)} intervals.")
    if not all(metric.has_every_pair for metric in metrics):
        parts.append(f"Only the pairs with {record.baseline} were tested.")
    if len(metrics[0].systems) > 1 and any(metric.has_every_pair for metric in metrics):
        parts.append("* No other is shown to beat it.")
    if any(len(metric.pairs) > ALL_PAIRS_UP_TO for metric in metrics):
        if record.baseline is None and len(metrics[0].pairs) > ALL_PAIRS_UP_TO:
            parts.append("Tier 2 is beaten only by tier 1, and so on.")
            parts.append("Ranks are the places that the verdicts leave open." if metrics[0].systems[0].rank_low else "")
        parts.append("--json has every pair.")
    lower = [metric.name for metric in metrics if not metric.higher_is_better]
    parts.append(f"Lower is better for {', '.join(lower)}." if lower else "Higher is better.")
    return paragraph(" ".join(filter(None, parts)))


def _scores(metric: Comparison, names: Sequence[str], *, interval: bool) -> TextColumn:
    places, systems = decimals(metric), {system.name: system for system in metric.systems}
    cells = [
        score_with_interval(systems[name], places) if interval else number(systems[name].score, places)
        for name in names
    ]
    marks = [" *" if unbeaten(name, metric) else "" for name in names]
    indent = max(len(cell.partition(".")[0].partition(" ")[0]) for cell in cells)
    aligned = [" " * (indent - len(cell.partition(".")[0].partition(" ")[0])) + cell for cell in cells]
    return [
        metric.name,
        *(cell.ljust(max(map(len, aligned))) + mark for cell, mark in zip(aligned, marks, strict=True)),
    ]


def _ranks(metric: Comparison) -> list[TextColumn]:
    if metric.systems[0].rank is None:
        return []
    return [["mean rank", *(number(system.rank, 2) for system in metric.systems)]]


def _standings(metric: Comparison, record: Judged) -> list[TextColumn]:
    """With too many pairs for sentences: tiers, or each system against the baseline."""
    if len(metric.pairs) <= ALL_PAIRS_UP_TO:
        return []
    if record.baseline is None:
        tiers = ["tier", *(str(system.tier or "") for system in metric.systems)]
        return [tiers, ["ranks", *map(rank_span, metric.systems)]] if metric.systems[0].rank_low else [tiers]
    pairs = [next((pair for pair in metric.pairs if pair.a == system.name), None) for system in metric.systems]
    return [
        ["diff", *(number(pair.diff, decimals(metric), "+") if pair else "" for pair in pairs)],
        ["p", *(adjusted_p(pair, record.alpha) if pair else "" for pair in pairs)],
        ["verdict", *(pair.verdict if pair else "" for pair in pairs)],
    ]
