"""The answer in sentences that a user can repeat to a colleague."""

from collections.abc import Iterator, Sequence

from fairtrial.core.results.comparison import ClaimOutcome, Comparison, Pair
from fairtrial.core.results.judged import Judged
from fairtrial.core.results.record import ComparingRecord, is_unpaired
from fairtrial.core.wording import listing
from fairtrial.views.words.number_format import decimals, level, number, p_statement, pair_decimals, span

ALL_PAIRS_UP_TO = 6


def answer(record: ComparingRecord) -> list[str]:
    """Who is best, and the pairs if they are few."""
    primary = record.primary
    sentences = [*standing(primary, record), *pair_sentences(primary, record)]
    for metric in record.metrics:
        if metric is not primary and len(metric.systems) <= 2 and metric.best:
            sentences += [*standing(metric, record), *pair_sentences(metric, record)]
    if _overlap_while_decided(primary) and not is_unpaired(record):
        sentences.append("Intervals can overlap while a pair is decided: pairing cancels shared noise.")
    return sentences


def joined(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{listing(names[:-1], 100)} and {names[-1]}"


def claim_sentences(record: Judged) -> Iterator[str]:
    return map(claim_sentence, record.claims)


def claim_sentence(claim: ClaimOutcome) -> str:
    text = (
        f"The claim '{claim.claim}' is {'established' if claim.established else 'not established'} on {claim.metric}."
    )
    return f"{text} {claim.note}" if claim.note else text


def standing(metric: Comparison, record: Judged) -> Iterator[str]:
    scored = [system for system in metric.systems if system.score is not None]
    if len(scored) == 1:
        only, places = scored[0], decimals(metric)
        interval = (
            f" ({level(record.alpha)} interval {span(only.low, only.high, places)})" if only.low is not None else ""
        )
        yield f"{only.name} scores {metric.name} {number(only.score, places)}{interval}."
    elif record.baseline is not None and len(metric.pairs) > 1:
        better, worse = (sum(pair.verdict == verdict for pair in metric.pairs) for verdict in ("better", "worse"))
        yield (
            f"Of {len(metric.pairs)} systems against {record.baseline} on {metric.name}, {better} shown better "
            f"and {worse} shown worse."
        )
    elif len(scored) > 2:
        leader = metric.best[0]
        beaten = sum(pair.verdict == "better" and pair.a == leader for pair in metric.pairs)
        if beaten == len(scored) - 1:
            yield f"{leader} is the best on {metric.name}: it is shown to beat each of the others."
        elif len(metric.best) == len(scored):
            yield f"None of the {len(scored)} is shown to beat another on {metric.name}."
        elif len(metric.best) == 1:
            yield (
                f"Only {leader} is unbeaten on {metric.name}. "
                f"It is shown to beat {beaten} of the other {len(scored) - 1}."
            )
        else:
            yield f"No single winner on {metric.name}: {joined(metric.best)} are unbeaten."


def pair_sentences(metric: Comparison, record: Judged) -> list[str]:
    pairs = list(metric.pairs)
    if len(pairs) > ALL_PAIRS_UP_TO:
        pairs = _claimed(metric, record.claims) or pairs[:1]
    return [sentence(pair, metric, record, spell_out=pair is pairs[0]) for pair in pairs]


def claimed_pair_sentences(record: Judged) -> list[str]:
    """Of the claims that are not established."""
    primary, unmet = record.metrics[0], [claim for claim in record.claims if not claim.established]
    return [sentence(pair, primary, record) for pair in _claimed(primary, unmet)]


def _claimed(metric: Comparison, claims: Sequence[ClaimOutcome]) -> list[Pair]:
    texts = {"".join(claim.claim.casefold().split()) for claim in claims}

    def is_claimed(a: str, b: str) -> bool:
        return any("".join(f"{a}{sign}{b}".casefold().split()) in texts for sign in (">", "<", ">=", "<=", "~"))

    return [pair for pair in metric.pairs if is_claimed(pair.a, pair.b) or is_claimed(pair.b, pair.a)]


def sentence(pair: Pair, metric: Comparison, record: Judged, *, spell_out: bool = True) -> str:
    places = pair_decimals(pair, metric)
    gap = f"{metric.name + ' ' if spell_out else ''}{number(pair.diff, places, '+')}"
    if pair.p is None:
        return f"No verdict on {pair.a} and {pair.b} ({gap}): {pair.note}."
    ranked = metric.systems[0].rank is not None
    if ranked:
        evidence = f"won {pair.wins}, tied {pair.ties}, lost {pair.losses}"
    else:
        evidence = f"{level(record.alpha) + ' interval ' if spell_out else ''}{span(pair.low, pair.high, places, '+')}"
    p = pair.p_equivalence if pair.verdict == "equivalent" else pair.p_adjusted
    opening = {
        "better": f"{pair.a} is better than {pair.b}",
        "worse": f"{pair.a} is worse than {pair.b}",
        "equivalent": f"{pair.a} and {pair.b} are equivalent within {record.margin or 0:g}",
        "undecided": f"{pair.a} and {pair.b} are undecided",
    }[pair.verdict]
    bound = pair.p_is_bound and pair.verdict != "equivalent"
    text = f"{opening}: {gap} ({evidence}, {p_statement(p, record.alpha, bound=bound)})."
    if pair.verdict == "undecided" and pair.detectable:
        text += f" This experiment detects about {number(pair.detectable, places)}."
    elif pair.verdict == "undecided" and pair.se:
        text += " This experiment is too small to detect any difference."
    elif pair.verdict == "undecided" and not pair.diff:
        text += " They do not differ here at all."
    if pair.verdict in ("better", "worse") and pair.p_equivalence is not None and pair.p_equivalence < record.alpha:
        text += f" The gap is also shown to be within the margin of {record.margin:g}."
    if ranked and pair.note:
        text += f" Note that {pair.note}."
    if pair.borderline:
        rule = "the verdict follows the test" if pair.verdict in ("better", "worse") else "a verdict needs both"
        text += f" Borderline: interval and test disagree, and {rule}."
    if pair.bayes and ranked:
        text += " Probability better {better:.2f}, equivalent {equivalent:.2f}, worse {worse:.2f}.".format(**pair.bayes)
    return text


def _overlap_while_decided(metric: Comparison) -> bool:
    ends = {
        system.name: (system.low, system.high)
        for system in metric.systems
        if system.low is not None and system.high is not None
    }
    for pair in metric.pairs:
        if pair.verdict in ("better", "worse") and pair.a in ends and pair.b in ends:
            (low_a, high_a), (low_b, high_b) = ends[pair.a], ends[pair.b]
            if max(low_a, low_b) <= min(high_a, high_b):
                return True
    return False
