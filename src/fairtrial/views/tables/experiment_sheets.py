"""Tables of a run with a design of the user's own: the groups that were left out, and what each column adds."""

from collections.abc import Iterator

from fairtrial.core.results.comparison import Verdict
from fairtrial.core.results.judged import RunRecord
from fairtrial.core.results.record import Record
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.words.experiment_text import ablations
from fairtrial.views.words.number_format import (
    deciding_p,
    decimals,
    level,
    number,
    p_value,
    pair_decimals,
    score_with_interval,
    span,
)

_MOST_GROUPS = 12
_OF_THE_COLUMN: dict[Verdict, str] = {
    "worse": "helps",
    "better": "harms",
    "equivalent": "negligible",
    "undecided": "undecided",
}


def group_sheets(record: Record, *, beyond_the_answer: bool = False) -> Iterator[Sheet]:
    """Unless `--by` shows the same. Of many groups, the answer has the leader's weakest and the details have all."""
    if not isinstance(record, RunRecord) or "held_out" not in record.plan:
        return
    names, primary = record.plan["held_out"], record.primary
    if set(names) == {part.name for part in record.by} or (beyond_the_answer and len(names) <= _MOST_GROUPS):
        return
    columns = {system.name: (system.split_scores, decimals(primary)) for system in primary.systems}
    title = primary.name
    if len(primary.systems) == 1:
        columns = {metric.name: (metric.systems[0].split_scores, decimals(metric)) for metric in record.metrics}
        title = primary.systems[0].name
    columns = {header: column for header, column in columns.items() if column[0]}
    shown, note = list(range(len(names))), "The score above is the mean over these, so each counts the same."
    if len(names) > _MOST_GROUPS and not beyond_the_answer:
        scores = primary.systems[0].split_scores
        shown = sorted(shown, key=scores.__getitem__, reverse=not primary.higher_is_better)[: _MOST_GROUPS // 2]
        note = f"These are the {len(shown)} weakest of {len(names):,}, which all count the same. --details has all."
    rows = [[names[at], *(number(scores[at], places) for scores, places in columns.values())] for at in shown]
    yield Sheet("groups", f'{title} on each "{record.data["group"]}" that was left out', [["", *columns], *rows], note)


def ablation_sheets(record: Record) -> Iterator[Sheet]:
    if not isinstance(record, RunRecord) or not (pairs := ablations(record)):
        return
    metric = record.primary
    systems, sign = {system.name: system for system in metric.systems}, -1 if metric.higher_is_better else 1
    rows = [["", "without it", "adds", f"{level(record.alpha)} interval", "p", "verdict"]]
    for column, pair in reversed(pairs.items()):
        places, (p, bound) = pair_decimals(pair, metric), deciding_p(pair)
        ends = sorted(sign * end for end in (pair.low, pair.high) if end is not None)
        rows.append(
            [
                column,
                number(systems[pair.a].score, decimals(metric)),
                number(sign * pair.diff, places, "+"),
                span(ends[0], ends[1], places, "+") if ends else "",
                p_value(p, record.alpha, bound=bound),
                _OF_THE_COLUMN[pair.verdict],
            ]
        )
    whole = score_with_interval(systems[str(record.baseline)], decimals(metric))
    note = "" if metric.higher_is_better else f"A column adds by lowering {metric.name}. "
    if len(pairs) > 1 and record.adjust != "none":
        note += "p is adjusted across the columns, and the intervals are not. "
    note += "A column adds little where others can stand in for it."
    yield Sheet("ablation", f"What each column adds to {record.baseline}, whose {metric.name} is {whole}", rows, note)
