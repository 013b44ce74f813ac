"""One claim or one pair as a sentence."""

from collections.abc import Iterator

from fairtrial.core.results.comparison import ClaimOutcome, Comparison, Pair
from fairtrial.core.results.judged import Judged
from fairtrial.views.words.number_format import (
    deciding_p,
    interval_misleads,
    level,
    number,
    p_statement,
    pair_decimals,
    span,
)


def claim_sentence(claim: ClaimOutcome) -> str:
    text = (
        f"The claim '{claim.claim}' is {'established' if claim.established else 'not established'} on {claim.metric}."
    )
    return f"{text} {claim.note}" if claim.note else text


def verdict_words(pair: Pair, record: Judged) -> str:
    return {
        "better": f"{pair.a} is better than {pair.b}",
        "worse": f"{pair.a} is worse than {pair.b}",
        "equivalent": f"{pair.a} and {pair.b} are equivalent within {record.margin or 0:g}",
        "undecided": f"{pair.a} and {pair.b} are undecided",
    }[pair.verdict]


def pair_sentence(pair: Pair, metric: Comparison, record: Judged) -> str:
    places = pair_decimals(pair, metric)
    gap = f"{metric.name} {number(pair.diff, places, '+')}"
    if pair.p is None:
        return f"No verdict on {pair.a} and {pair.b} ({gap}): {pair.note}."
    if metric.omnibus:
        evidence = f"won {pair.wins}, tied {pair.ties}, lost {pair.losses}, "
    elif interval_misleads(pair):
        evidence = ""
    else:
        evidence = f"{level(record.alpha)} interval {span(pair.low, pair.high, places, '+')}, "
    p, bound = deciding_p(pair)
    adjusted = "adjusted " if len(metric.pairs) > 1 and record.adjust != "none" else ""
    return f"{verdict_words(pair, record)}: {gap} ({evidence}{adjusted}{p_statement(p, record.alpha, bound=bound)})."


def pair_remarks(pair: Pair, metric: Comparison, record: Judged) -> Iterator[str]:
    """What the bare verdict leaves out."""
    both, decided = f"{pair.a} and {pair.b}", pair.verdict in ("better", "worse")
    if pair.p is None:
        yield f"No verdict on {both}: {pair.note}."
    elif pair.note:
        yield f"For {both}, {pair.note}."
    if decided and pair.p_equivalence is not None and pair.p_equivalence < record.alpha:
        yield f"The gap between {both} is also shown to be within the margin of {record.margin:g}."
    # Among several pairs, one whose adjusted p-value is too large is undecided whatever its interval says.
    if pair.borderline and (len(metric.pairs) == 1 or (pair.p_adjusted or 0) < record.alpha):
        rule = "the verdict follows the test" if decided else "a verdict needs both"
        yield f"Borderline: for {both}, interval and test disagree, and {rule}."
    if pair.bayes and metric.omnibus and len(metric.pairs) == 1:
        yield "Probability better {better:.2f}, equivalent {equivalent:.2f}, worse {worse:.2f}.".format(**pair.bayes)
