"""Verdicts in words: one claim, one pair, and the answer that sums up all pairs.

The answer is one or two sentences that a user can repeat to a colleague. What was decided comes first.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from fairtrial.analysis.lookup import beats_in, pairs_against
from fairtrial.analysis.significance_tests import NO_TEST
from fairtrial.core.results.comparison import AHEAD, ClaimOutcome, Comparison, Pair, Verdict
from fairtrial.core.results.judged import ArenaRecord, CompareRecord, Judged, RaceRecord
from fairtrial.core.results.record import ComparingRecord, is_of_fixed_tasks
from fairtrial.core.wording import counted, listing
from fairtrial.views.words.number_format import (
    chance_span,
    chance_words,
    deciding_p,
    decimals,
    interval_misleads,
    joined,
    level,
    number,
    p_statement,
    pair_decimals,
    span,
)

_MOST_NAMES, _MOST_LETTERS = 4, 70

_VISIBLE_LUCK = 0.25
"""In standard errors of the leader's score."""

_AS_IF_DIRECTED: dict[Verdict, Verdict] = {"higher": "better", "lower": "worse"}

Beats = set[tuple[str, str]]
"""The decided pairs, each as its winner and its loser."""


@dataclass(frozen=True)
class _Finding:
    text: str
    decides: bool


@dataclass(frozen=True)
class _Verbs:
    """How one system is said to stand to another."""

    verb: str
    plural: str
    ahead: str
    behind: str
    first: str
    beat: str

    def of(self, subjects: Sequence[str]) -> str:
        return self.verb if len(subjects) == 1 else self.plural


def _verbs(metric: Comparison) -> _Verbs:
    """Only a metric whose direction is known has a better and a worse."""
    if metric.higher_is_better is None or metric.nameless:
        return _Verbs("scores", "score", "higher", "lower", "highest", "score higher than")
    return _Verbs("is", "are", "better", "worse", "the best", "beat")


def behind_words(metric: Comparison) -> str:
    """Such as "is worse"."""
    return f"{_verbs(metric).verb} {_verbs(metric).behind}"


def _on(metric: Comparison) -> str:
    return "" if metric.title == "score" and _verbs(metric).verb == "scores" else f" on {metric.title}"


def answer(record: ComparingRecord) -> list[str]:
    first = record.primary
    # A cost has a sentence of its own.
    cost = record.frontier.cost if isinstance(record, CompareRecord) and record.frontier else None
    others = [metric for metric in record.metrics if metric is not first and metric.pairs and metric.name != cost]
    if len(_scored(first)) == 1:
        return [_scores_alone(record), *filter(None, [_news(others, first)])]
    winner = _winner(first) if first.has_every_pair else None
    alike = [metric for metric in others if _verbs(metric) == _verbs(first)]
    same = [metric.title for metric in alike if winner is not None and _winner(metric) == winner]
    found = _on_first_metric(first, record, f", and also on {joined(same)}" if same else "")
    news = _news([metric for metric in others if metric.title not in same], first)
    ordered = [found.text, news] if found.decides else [news, found.text]
    return list(filter(None, [*ordered, _also_withheld(record)]))


def _all_are_withheld(metric: Comparison) -> bool:
    """Whether the doubts have left it no verdict."""
    return any(pair.withheld for pair in metric.pairs) and all(pair.verdict == "undecided" for pair in metric.pairs)


def _also_withheld(record: ComparingRecord) -> str:
    """Of the verdicts that the sentence on the first metric does not speak for."""
    if _all_are_withheld(record.primary):
        return ""
    counts = {metric.title: sum(bool(pair.withheld) for pair in metric.pairs) for metric in record.metrics}
    places = [f"{count:,} on {title}" for title, count in counts.items() if count]
    parts = () if isinstance(record, RaceRecord) else record.by
    if in_parts := sum(bool(pair.withheld) for part in parts for metric in part.metrics for pair in metric.pairs):
        places.append(f"{in_parts:,} within the parts")
    return f"Some verdicts are withheld: {listing(places, 4)}." if places else ""


def yardstick(metric: Comparison, baseline: str | None) -> str:
    """The system that the others are set against: the baseline, or else the leader."""
    if baseline in _scored(metric) and baseline is not None:
        return baseline
    return (metric.best or [metric.systems[0].name])[0]


def _scored(metric: Comparison) -> list[str]:
    return [system.name for system in metric.systems if system.score is not None]


def _scores_alone(record: ComparingRecord) -> str:
    first = record.primary
    only, places = first.systems[0], decimals(first)
    interval = "" if only.low is None else f" ({level(record.alpha)} interval {span(only.low, only.high, places)})"
    metric = "" if first.title in ("score", only.name) else f" {first.title}"
    return f"{only.name} scores{metric} {number(only.score, places)}{interval}."


def _winner(metric: Comparison) -> str | None:
    """The system that is shown to beat each of the others."""
    names, beats = _scored(metric), beats_in(metric.pairs)
    return next((name for name in names if sum((name, other) in beats for other in names) == len(names) - 1), None)


def _on_first_metric(metric: Comparison, record: ComparingRecord, also: str) -> _Finding:
    if metric.ideal is not None:
        return _Finding(f"{metric.systems[0].name} is nearest to a {metric.title} of {metric.ideal:g}.", False)
    if metric.test == NO_TEST.label:
        why = metric.pairs[0].note if is_of_fixed_tasks(record) else None
        return _untested(metric, why or "a single score for each system shows no uncertainty")
    if len(_scored(metric)) == 2 and metric.pairs:
        return _of_two(metric.pairs[0], metric, record, also)
    if not metric.pairs:
        return _Finding(f"No pair was tested on {metric.title}, since {record.baseline} has no score.", False)
    if _all_are_withheld(metric):
        end = "lowest" if metric.lower_is_better else "highest"
        return _Finding(
            f"No verdict is given on {metric.title}, although {metric.systems[0].name} has the {end} score.", False
        )
    if not metric.has_every_pair:
        return _against_baseline(metric, record)
    if winner := _winner(metric):
        return _Finding(f"{winner} {_verbs(metric).verb} {_verbs(metric).first}{_on(metric)}{also}.", True)
    return _of_the_leader(metric, record)


def _untested(metric: Comparison, why: str) -> _Finding:
    first, end = metric.systems[0], "lowest" if metric.lower_is_better else "highest"
    return _Finding(
        f"{first.name} has the {end} {metric.title}, {number(first.score, decimals(metric))}. No pair was tested, "
        f"since {why}.",
        False,
    )


def _of_two(pair: Pair, metric: Comparison, record: ComparingRecord, also: str) -> _Finding:
    places = pair_decimals(pair, metric)
    if isinstance(record, ArenaRecord) and pair.chance is not None:
        interval = "" if interval_misleads(pair) else f" ({level(record.alpha)} interval {chance_span(pair)})"
        text = f"{verdict_words(pair, metric, record)}: the win rate of {pair.a} is {chance_words(pair)}{interval}."
        return _Finding(text, pair.verdict != "undecided")
    if metric.omnibus:
        # Across data sets the verdict is about ranks, which the interval of the mean difference is not.
        subject = "it" if pair.differs else pair.a
        evidence = f"{subject} won {pair.wins}, tied {pair.ties} and lost {pair.losses}"
    else:
        evidence = f"the difference is {number(pair.diff, places, '+')}"
        if pair.low is not None and not interval_misleads(pair):
            evidence += f" ({level(record.alpha)} interval {span(pair.low, pair.high, places, '+')})"
    opening = f"{verdict_words(pair, metric, record)}{_on(metric)}{also}"
    text = f"{opening}. On {metric.title}, {evidence}." if also else f"{opening}: {evidence}."
    return _Finding(text, pair.verdict != "undecided")


def _by_verdict(metric: Comparison, name: str) -> dict[Verdict, list[str]]:
    """The other systems, by the verdict on each of them against this one."""
    found: dict[Verdict, list[str]] = {"better": [], "worse": [], "equivalent": [], "undecided": []}
    for other, pair in pairs_against(metric, name).items():
        found[_AS_IF_DIRECTED.get(pair.verdict, pair.verdict)].append(other)
    return found


def _against_baseline(metric: Comparison, record: ComparingRecord) -> _Finding:
    baseline = yardstick(metric, record.baseline)
    others, verbs = _by_verdict(metric, baseline), _verbs(metric)
    relations: dict[Verdict, tuple[str, str]] = {
        "better": (f"{verbs.ahead} than {baseline}", verbs.ahead),
        "worse": (f"{verbs.behind} than {baseline}", verbs.behind),
        "equivalent": (f"equivalent to {baseline} within {record.margin or 0:g}", "equivalent to it"),
    }
    clauses: list[str] = []
    for verdict, (in_full, in_short) in relations.items():
        if names := others[verdict]:
            verb = _are(names) if verdict == "equivalent" else verbs.of(names)
            subject = f"{named(names, counted(len(names), 'system'))} {verb}"
            clauses.append(f"{subject} {in_short}" if clauses else f"{subject} {in_full}{_on(metric)}")
    if not clauses:
        return _Finding(f"None of the {len(metric.pairs)} is shown to differ from {baseline} on {metric.title}.", False)
    if names := others["undecided"]:
        clauses.append(f"{named(names, counted(len(names), 'system'))} {_are(names)} undecided")
    return _Finding("; ".join(clauses) + ".", True)


def _of_the_leader(metric: Comparison, record: ComparingRecord) -> _Finding:
    leader, count = yardstick(metric, None), len(_scored(metric))
    others, verbs = _by_verdict(metric, leader), _verbs(metric)

    def some(names: Sequence[str], word: str = "and") -> str:
        return named(names, f"{len(names)} of the other {count - 1}", word)

    relations: dict[Verdict, str] = {
        "worse": f"{verbs.verb} {verbs.ahead} than",
        "better": f"{verbs.verb} {verbs.behind} than",
        "equivalent": "is equivalent to",
    }
    decided = [f"{relation} {some(others[verdict])}" for verdict, relation in relations.items() if others[verdict]]
    if decided:
        within = f" within {record.margin:g}" if others["equivalent"] else ""
        text = f"{leader} {', and '.join(decided)}{within}{_on(metric)}"
        if others["undecided"]:
            text += f", but is not shown to {verbs.beat} {some(others['undecided'], 'or')}"
        return _Finding(f"{text}.", True)
    if beats := beats_in(metric.pairs):
        found = (
            _in_words(beats, metric)
            or f"{counted(len(beats), 'pair')} of the {len(metric.pairs)} {_are(beats)} decided"
        )
        return _Finding(
            f"{found}{_on(metric)}, but the leader, {leader}, is not shown to {verbs.beat} any other.", True
        )
    if metric.omnibus and metric.omnibus.p < record.alpha:
        evidence = p_statement(metric.omnibus.p, record.alpha)
        text = f"The {count} differ on {metric.title} (Friedman's test, {evidence}), but no pair is decided."
        return _Finding(text, False)
    return _Finding(f"None of the {count} is shown to {verbs.beat} another{_on(metric)}.", False)


def _news(metrics: Iterable[Comparison], first: Comparison) -> str:
    """One sentence on the metrics that decide more than the first, or otherwise."""
    alike: dict[str, list[str]] = {}
    for metric in metrics:
        if text := _beyond(metric, first):
            alike.setdefault(text, []).append(metric.title)
    clauses = [f"{joined(names)}, {text}" for text, names in alike.items()]
    return f"On {'; on '.join(clauses)}." if clauses else ""


def _beyond(metric: Comparison, first: Comparison) -> str:
    known, beats = beats_in(first.pairs), beats_in(metric.pairs)
    new = beats - known
    if not new:
        return ""
    if len(_scored(metric)) > 2 and metric.has_every_pair and (winner := _winner(metric)):
        return f"{winner} {_verbs(metric).verb} {_verbs(metric).first}"
    # A loss of one of the best, or a verdict that turns round, matters more than a gap further down.
    turned = {(winner, loser) for winner, loser in new if (loser, winner) in known}
    telling = turned | {(winner, loser) for winner, loser in new if loser in first.best or not first.has_every_pair}
    if not telling and len(beats) <= len(known):
        return ""
    if text := _in_words(telling or new, metric):
        return text
    text = f"{counted(len(new), 'pair')} {_are(new)} decided that {first.title} leaves open"
    return f"{text} or decides the other way ({len(turned)})" if turned else text


def _in_words(beats: Beats, metric: Comparison) -> str:
    """Say who is better than whom, or return "" if that would take too many names."""
    names, verbs, losers_of = _scored(metric), _verbs(metric), dict[tuple[str, ...], list[str]]()
    for loser in names:
        if winners := tuple(name for name in names if (name, loser) in beats):
            losers_of.setdefault(winners, []).append(loser)
    clauses = [
        f"{joined(winners)} {verbs.of(winners)} {verbs.ahead} than {joined(losers)}"
        for winners, losers in losers_of.items()
    ]
    text = ", and ".join(clauses)
    return text if len(clauses) <= 2 and len(text) <= _MOST_LETTERS + 20 else ""


def named(names: Sequence[str], in_short: str, word: str = "and") -> str:
    text = joined(names, word)
    return text if len(names) == 1 or (len(names) <= _MOST_NAMES and len(text) <= _MOST_LETTERS) else in_short


def _are(subjects: Sequence[str] | Beats) -> str:
    return "is" if len(subjects) == 1 else "are"


def picked_words(record: Judged) -> Iterator[str]:
    """What the leader can be expected to score, if that is visibly less good than its score here."""
    picked, metric = record.picked, record.metrics[0]
    if picked is None:
        return
    leader, places = metric.systems[0], decimals(metric)
    expected, shown = number(picked.score, places), number(leader.score, places)
    if expected != shown and abs(picked.score - (leader.score or 0)) > _VISIBLE_LUCK * (leader.se or 0):
        yield (
            f"{picked.name} leads the {len(_scored(metric)):,} partly by luck: on new data, expect {expected} "
            f"({level(record.alpha)} interval {span(picked.low, picked.high, places)}), not {shown}."
        )


def claim_sentence(claim: ClaimOutcome, record: Judged) -> str:
    outcome, on = "established" if claim.established else "not established", f" on {record.metrics[0].title}"
    text = f"The claim '{claim.claim}' is {outcome}{'' if claim.fails_on else on}."
    if claim.withheld:
        return f"{text} It is withheld, since the data leaves a doubt."
    return f"{text} {claim.note}" if claim.note else text


def verdict_words(pair: Pair, metric: Comparison, record: Judged) -> str:
    verbs = _verbs(metric)
    if pair.differs:
        return f"{pair.a} {verbs.verb} {verbs.ahead if pair.verdict in AHEAD else verbs.behind} than {pair.b}"
    if pair.verdict == "equivalent":
        return f"{pair.a} and {pair.b} are equivalent within {record.margin or 0:g}"
    if pair.withheld:
        return f"No verdict is given for {pair.a} against {pair.b}"
    return f"{pair.a} and {pair.b} are undecided"


def pair_sentence(pair: Pair, metric: Comparison, record: Judged) -> str:
    places = pair_decimals(pair, metric)
    gap = f"{metric.title} {number(pair.diff, places, '+')}"
    if pair.p is None:
        return f"No verdict on {pair.a} and {pair.b} ({gap}): {pair.note}."
    if pair.withheld:
        return f"{verdict_words(pair, metric, record)}: {gap}."
    if metric.omnibus:
        evidence = f"won {pair.wins}, tied {pair.ties}, lost {pair.losses}, "
    elif interval_misleads(pair):
        evidence = ""
    else:
        evidence = f"{level(record.alpha)} interval {span(pair.low, pair.high, places, '+')}, "
    p, bound = deciding_p(pair)
    adjusted = "adjusted " if len(metric.pairs) > 1 and record.adjust != "none" else ""
    evidence += adjusted + p_statement(p, record.alpha, bound=bound)
    return f"{verdict_words(pair, metric, record)}: {gap} ({evidence})."


def pair_remarks(pair: Pair, metric: Comparison, record: Judged) -> Iterator[str]:
    """Sentences on what a pair's verdict leaves out, such as why it was not tested or that it is borderline."""
    both, decided = f"{pair.a} and {pair.b}", pair.differs
    if pair.p is None:
        yield f"No verdict on {both}: {pair.note}."
    elif pair.note:
        yield f"For {both}, {pair.note}."
    if pair.withheld:
        return
    is_meant = all(notice.code != "wide-margin" for notice in record.warnings)
    if decided and is_meant and pair.p_equivalence is not None and pair.p_equivalence < record.alpha:
        yield f"The gap between {both} is also shown to be within the margin of {record.margin:g}."
    # Among several pairs, one whose adjusted p-value is too large is undecided whatever its interval says.
    if pair.borderline and (len(metric.pairs) == 1 or (pair.p_adjusted or 0) < record.alpha):
        rule = "the verdict follows the test" if decided else "a verdict needs both"
        yield f"Borderline: for {both}, interval and test disagree, and {rule}."
    if pair.bayes and metric.omnibus and len(metric.pairs) == 1:
        names = _verbs(metric).ahead, "equivalent", _verbs(metric).behind
        chances = (pair.bayes[key] for key in ("better", "equivalent", "worse"))
        each = (f"{name} {chance:.2f}" for name, chance in zip(names, chances, strict=True))
        yield f"Probability {', '.join(each)}, on a typical data set."
