"""What a special design adds to the answer of a comparison.

These are a run's parts and ablations, quality against cost, battles, a judge beside people, scores that are still
arriving, and races.
"""

import itertools
from collections.abc import Iterator, Mapping

from fairtrial.analysis.lookup import beats_in, pairs_against
from fairtrial.core.results.comparison import Comparison, Pair, Verdict
from fairtrial.core.results.header import Header
from fairtrial.core.results.judged import ArenaRecord, CompareRecord, Frontier, RaceRecord, RunRecord
from fairtrial.core.results.record import Record
from fairtrial.core.wording import counted
from fairtrial.views.words.account import runs_in_time
from fairtrial.views.words.answer import answer, named
from fairtrial.views.words.number_format import (
    decimals,
    joined,
    level,
    number,
    p_statement,
    percent,
    roughly,
    span,
)

_MOST_METRICS, _MOST_NAMES = 4, 5


def weakest_parts(record: RunRecord) -> Iterator[str]:
    """Where the leader scores worst, among the levels of `--by` or the groups that were left out."""
    leader, worst = record.baseline if ablations(record) else record.primary.best[0], dict[str, list[str]]()
    for metric in [metric for metric in record.metrics if metric.ideal is None and metric.best][:_MOST_METRICS]:
        if len(scores := _scores_by_part(record, metric, leader)) > 1 and len(set(scores.values())) > 1:
            name = (min if metric.higher_is_better else max)(scores, key=scores.__getitem__)
            worst.setdefault(name, []).append(f"{metric.title} {number(scores[name], max(decimals(metric), 0))}")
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
    """Name the levels of `--by` whose verdicts speak only of the fitted models, or return "" if there are none."""
    if not isinstance(record, RunRecord | CompareRecord) or record.about != "method":
        return ""
    names = [f'"{part.name}"' for part in record.by if part.about == "models"]
    if not names:
        return ""
    which = "each part" if len(names) == len(record.by) else _some(names, "part")
    in_time = runs_in_time(record.plan, record.data) if isinstance(record, RunRecord) else "in_time" in record.data
    unit = "blocks of time" if in_time else "rows"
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
    if not (columns["worse"] or columns["better"] or columns["equivalent"]) and any(
        pair.withheld for pair in record.primary.pairs
    ):
        return f"No verdict is given on what any column adds to the {metric} of {whole}."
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


def quality_and_cost(record: CompareRecord, frontier: Frontier) -> tuple[Comparison, Comparison]:
    by_name = {metric.name: metric for metric in record.metrics}
    return by_name[frontier.quality], by_name[frontier.cost]


def cheapest_words(record: CompareRecord) -> list[str]:
    frontier = record.frontier
    if frontier is None:
        return []
    quality, cost = quality_and_cost(record, frontier)
    name, against, costs = frontier.cheapest, frontier.against, {one.name: one.score for one in cost.systems}
    rival = against if record.baseline else "any other"
    if frontier.margin is None:
        standard = f"not shown to be worse{f' than {against}' if record.baseline else ''} on {quality.title}"
    else:
        standard = f"shown to be no worse than {rival} on {quality.title}, within {frontier.margin:g}"
    spent, theirs = (number(costs[system], decimals(cost)) for system in (name, against))
    if name == against and name == frontier.efficient[0]:
        return [f"Nothing is cheaper than {name} ({cost.title} {spent})."]
    if name == against and frontier.margin is not None:
        return [f"Nothing cheaper than {name} ({cost.title} {spent}) is {standard}."]
    if name == against:
        return [f"{name} is the cheapest that is {standard} ({cost.title} {spent})."]
    text = f"{name} is the cheapest that is {standard}: {cost.title} {spent}, against {theirs} for {against}."
    saving, gap = pairs_against(cost, against).get(name), pairs_against(quality, against).get(name)
    if saving is not None and saving.verdict != "better":
        text += " That saving is not shown to be real."
    if frontier.margin is None and gap is not None and gap.low is not None and gap.high is not None:
        behind = -gap.low if quality.higher_is_better else gap.high
        if behind > 0:
            text += (
                f" It may still be up to {number(behind, decimals(quality))} behind ({level(record.alpha)} interval)"
            )
            if record.margin is None:
                text += "; --margin asks for proof."
            else:
                text += f". The margin is of {cost.title}, which was given first."
    return [text]


def arena_remarks(record: ArenaRecord) -> Iterator[str]:
    interval = f"{level(record.alpha)} interval"
    if record.primary.systems[0].elo is None:
        yield f"{record.primary.systems[0].name} never loses, so no finite strength fits, and these are win rates."
    if (position := record.position) and position.p is not None:
        yield (
            f"The side shown first takes {percent(position.share)} of the wins "
            f"({interval} {percent(position.low)} to {percent(position.high)})."
        )
    for effect in record.covariates:
        what = "Being shown first" if effect.name.casefold() == "position" else f'Each unit of "{effect.name}"'
        yield (
            f"{what} adds {effect.effect:.3g} to the log odds ({interval} {effect.low:.3g} to {effect.high:.3g}, "
            f"{p_statement(effect.p, record.alpha)}). The strengths allow for it."
        )


def judge_answer(record: CompareRecord) -> Iterator[str]:
    if record.judge is None:
        return
    metric, judge = record.primary, record.judge
    merit = _judge_merits(record)
    if merit[judge.leader] > merit[metric.systems[0].name] and len(judge.best) > 1:
        yield f"The judge alone would have put {judge.leader} first."
    elif len(judge.best) == 1 and metric.best and judge.best != metric.best:
        yield f"The judge alone would have named {judge.best[0]} the winner."
    elif overturned := _overturned(record):
        winner, loser = overturned[0]
        more = f", and likewise in {counted(len(overturned) - 1, 'more pair')}" if overturned[1:] else ""
        yield f"The judge alone would have put {loser} above {winner}, which is shown to be wrong{more}."
    yield "These are estimates of people's scores. They hold only if the labelled items were a random choice."


def _judge_merits(record: CompareRecord) -> dict[str, float]:
    sign = 1 if record.judge and record.primary.lower_is_better == record.judge.reversed else -1
    return {system.name: sign * float(f"{system.judge_score:.12g}") for system in record.primary.systems}


def _overturned(record: CompareRecord) -> list[tuple[str, str]]:
    merit, beats = _judge_merits(record), beats_in(record.primary.pairs)
    return [(a, b) for a, b in itertools.permutations(merit, 2) if (a, b) in beats and merit[a] < merit[b]]


def judge_remarks(record: CompareRecord) -> Iterator[str]:
    if judge := record.judge:
        if judge.worth:
            yield f"The judge was worth about {counted(roughly(judge.worth), 'more label')} for each system."
        else:
            yield "The judge was worth no more labels: people's alone give intervals as narrow."
        if judge.reversed:
            yield "Its scores were taken to fall where people's rise."
    if found := record.agreement:
        interval = "" if found.low is None else f" ({level(record.alpha)} interval {span(found.low, found.high, 2)})"
        yield f"The raters' agreement is {found.alpha:.2f}{interval} by Krippendorff's alpha, where 0 is chance."


def decision_words(record: CompareRecord) -> Iterator[str]:
    decision, unit = record.sequential, "group" if record.groups else "item"
    if decision is None or not (record.claims or record.primary.pairs):
        return
    if decision.after is None and any(notice.kind == "withhold" for notice in record.warnings):
        yield "Do not stop on this."
        return
    if decision.after is not None:
        yield f"You can stop: it was decided after {counted(decision.after, unit)}{_ruled_out(record)}."
        return
    question = "a claim is" if len(record.claims) > 1 else "the claim is"
    if not record.claims:
        question = "the answer is" if len(record.primary.pairs) == 1 else "some pairs are"
    yield f"Not decided, so go on: after {counted(record.groups or record.n, unit)}, {question} still open."


def _ruled_out(record: CompareRecord | RaceRecord) -> str:
    """A clause that names the claims which are ruled out. It is true only once all claims are settled."""
    unmet = [f"'{claim.claim}'" for claim in record.claims if not (claim.established or claim.withheld)]
    return f", and {joined(unmet)} {'are' if unmet[1:] else 'is'} ruled out" if unmet else ""


def order_words(record: CompareRecord) -> Iterator[str]:
    if record.sequential is not None:
        units = "whole groups" if record.groups else "the items"
        alike = " Each group counts the same." if record.groups else ""
        yield f"This holds however often you look, if {units} arrive in random order.{alike}"


def race_answer(record: RaceRecord) -> list[str]:
    metric = record.primary
    leader, *rivals = metric.best
    dropped, in_doubt = len(metric.systems) - len(metric.best), any(pair.withheld for pair in metric.pairs)
    if dropped == 0 or len(metric.systems) == 2 or in_doubt:
        standing = answer(record)
    elif not rivals:
        standing = [f"{leader} wins the race on {metric.title}: the other {dropped} were dropped."]
    else:
        others = named(rivals, counted(len(rivals), "other"))
        standing = [f"{leader} leads on {metric.title}, with {others} still in the race; {dropped} dropped out."]
    return [*standing, savings(record)]


def savings(record: RaceRecord) -> str:
    data, every = record.data, record.calls + record.calls_saved
    why = {
        "winner": "with one system left",
        "equivalent": f"with all that are left equivalent within {record.margin or 0:g}",
        "claims": f"with {'every claim' if len(record.claims) > 1 else 'the claim'} settled{_ruled_out(record)}",
        "budget": "at its budget",
        "items": "when the items ran out",
    }[data["stopped"]]
    subject = "A race would have taken" if data["replayed"] else "The race took"
    calls = f"{record.calls:,} of {counted(every, 'call')}"
    saving = f", saving {record.calls_saved:,} ({100 * record.calls_saved // every}%)" if record.calls_saved else ""
    return f"{subject} {calls}{saving}. It stopped {why}."


def race_remarks(record: RaceRecord) -> Iterator[str]:
    if any(system.dropped_at for system in record.primary.systems) and len(record.primary.systems) > 2:
        yield (
            "A dropped system's score rests on fewer items, and its difference on those that both had. "
            "Being dropped shows that it is not the best, and is no verdict on a pair."
        )
