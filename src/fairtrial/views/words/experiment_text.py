"""The parts of a run's answer that come from the user's own design: weakest parts, ablations, searches, thresholds."""

from collections.abc import Iterator, Mapping

from fairtrial.analysis.lookup import pairs_against
from fairtrial.core.results.comparison import Comparison, Pair, Verdict
from fairtrial.core.results.header import Header
from fairtrial.core.results.judged import Fitted, RunRecord
from fairtrial.core.results.record import Record
from fairtrial.core.wording import counted
from fairtrial.views.words.account import runs_in_time
from fairtrial.views.words.number_format import decimals, joined, number

_MOST_METRICS, _MOST_NAMES = 4, 5


def weakest_parts(record: RunRecord) -> Iterator[str]:
    """Where the leader scores worst, among the levels of `--by` or the groups that were left out."""
    leader, worst = record.baseline if ablations(record) else record.primary.best[0], dict[str, list[str]]()
    for metric in [metric for metric in record.metrics if metric.ideal is None][:_MOST_METRICS]:
        if len(scores := _scores_by_part(record, metric, leader)) > 1 and len(set(scores.values())) > 1:
            name = (min if metric.higher_is_better else max)(scores, key=scores.__getitem__)
            worst.setdefault(name, []).append(f"{metric.name} {number(scores[name], max(decimals(metric), 0))}")
    if worst:
        places = (f'"{name}" ({", ".join(scores)})' for name, scores in worst.items())
        yield f"The weakest {'part' if len(worst) == 1 else 'parts'} for {leader}: {joined(list(places))}."


def _scores_by_part(record: RunRecord, metric: Comparison, name: str | None) -> Mapping[str, float]:
    if not record.by:
        scores = next((system.split_scores for system in metric.systems if system.name == name), ())
        return dict(zip(record.plan.get("held_out", ()), scores, strict=False))
    return {
        part.name: system.score
        for part in record.by
        for found in part.metrics
        for system in found.systems
        if found.name == metric.name and system.name == name and system.score is not None
    }


def scope_of_parts(record: Record) -> str:
    """Of the levels whose verdicts say less than those of the whole."""
    if not isinstance(record, RunRecord) or record.about != "method":
        return ""
    names = [f'"{part.name}"' for part in record.by if part.about == "models"]
    if not names:
        return ""
    which = "each part" if len(names) == len(record.by) else _some(names, "part")
    unit = "blocks of time" if runs_in_time(record.plan, record.data) else "rows"
    return f"Within {which} the {unit} are the unit, so this speaks of the fitted models there, not of the methods."


def ablations(record: Header) -> dict[str, Pair]:
    """For each column that `--ablate` left out, the learner without it against the whole."""
    if not isinstance(record, RunRecord) or record.baseline is None:
        return {}
    learners = record.plan["learners"]
    pairs = pairs_against(record.primary, record.baseline)
    return {"+".join(learners[name]["ablated"]): pair for name, pair in pairs.items() if "ablated" in learners[name]}


def ablation_answer(record: RunRecord) -> str:
    columns: dict[Verdict, list[str]] = {"worse": [], "better": [], "equivalent": [], "undecided": []}
    for column, pair in reversed(ablations(record).items()):
        columns[pair.verdict].append(column)
    whole, metric = record.baseline, record.primary.name
    if not (columns["worse"] or columns["better"] or columns["equivalent"]):
        return f"No column is shown to add to the {metric} of {whole}, or to harm it."
    verbs: dict[Verdict, tuple[str, str]] = {
        "worse": ("helps", "help"),
        "better": ("harms", "harm"),
        "equivalent": (f"adds less than {record.margin or 0:g}", f"add less than {record.margin or 0:g} each"),
        "undecided": ("is undecided", "are undecided"),
    }
    clauses = [
        f"{_some(names, 'column')} {verbs[verdict][len(names) > 1]}" for verdict, names in columns.items() if names
    ]
    return f"For the {metric} of {whole}, {'; '.join(clauses)}."


def _some(names: list[str], noun: str) -> str:
    return joined(names) if len(names) <= _MOST_NAMES else counted(len(names), noun)


def candidates_tried(record: Fitted) -> str:
    """Learners that tried as many are named together."""
    sharing: dict[int, list[str]] = {}
    for name, facts in record.plan["learners"].items():
        if "candidates" in facts and "ablated" not in facts:
            sharing.setdefault(facts["candidates"], []).append(name)
    return "; ".join(f"{count:,} for {joined(names)}" for count, names in sharing.items())


def threshold_words(record: Fitted) -> str:
    threshold, positive = record.plan.get("threshold"), record.data.get("positive")
    if threshold is None:
        return ""
    if threshold == "cost":
        return "Each row got the class of least expected cost."
    if threshold == "tuned":
        return f'The threshold for "{positive}" was tuned on {record.plan["threshold_on"]} inside each training part.'
    return f'Rows were called "{positive}" from a probability of {threshold:g}.'
