"""Whether each claim is established on the first metric."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairtrial.analysis.claims import Claim
from fairtrial.analysis.drafts import Draft, KnownRange
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.results.comparison import ClaimOutcome, Comparison, Pair
from fairtrial.stats.adjustments import adjust, next_level, without_resampling
from fairtrial.stats.tails import NO_EVIDENCE, Sides, Tails, unseen_tails


@dataclass(frozen=True)
class _Subject:
    """What a claim tests: a system's score, or the first of a pair's less the second's."""

    estimate: float
    tails: Tails | None
    span: tuple[float, float] | None
    """The least and the most that one unit can add."""
    side: int
    """1 where the claim says that it lies above the `value`, and -1 where below."""
    value: float


def outcomes(claims: Sequence[Claim], draft: Draft, primary: Comparison, judging: Judging) -> tuple[ClaimOutcome, ...]:
    """`primary` is the judged `draft`. Claims that take tests of their own are adjusted for each other."""
    own = list(dict.fromkeys(claim for claim in claims if not claim.follows_the_pair))
    subjects = {claim: found for claim in own if (found := _subject(claim, draft))}
    raw = [_p(claim, subject, draft.known_range, judging.margin or 0) for claim, subject in subjects.items()]
    adjusted = dict(zip(subjects, adjust(raw, without_resampling(judging.adjust)).tolist(), strict=True))
    level = next_level(judging.adjust, judging.alpha, max(len(raw), 1), 0)

    def outcome(claim: Claim) -> ClaimOutcome:
        pair = _pair(claim, primary)
        wins = pair is not None and pair.verdict == ("better" if pair.a == claim.a else "worse")
        if claim.follows_the_pair:
            if pair is None or claim.relation == "better":
                return ClaimOutcome(claim.text, primary.name, wins, pair.p_adjusted if pair else None)
            p = pair.p_equivalence
            return ClaimOutcome(claim.text, primary.name, p is not None and p < judging.alpha, p)
        if claim not in subjects:
            return ClaimOutcome(claim.text, primary.name, False, None, note="It could not be tested.")
        # What is shown to be better is shown to be no worse.
        p = min(adjusted[claim], pair.p_adjusted or 1) if pair and wins else adjusted[claim]
        note = _meaning(claim, primary, judging.margin or 0, shown=p < judging.alpha)
        if p >= judging.alpha:
            note += _obstacle(claim, subjects[claim], draft, judging, level)
        return ClaimOutcome(claim.text, primary.name, p < judging.alpha, p, note=note)

    return tuple(map(outcome, claims))


def unused_bounds(claims: Sequence[Claim], draft: Draft, judging: Judging) -> Iterator[Notice]:
    if judging.bounds is None:
        return
    if draft.known_range is None:
        yield unused_option(["--bounds"], f"{draft.comparison.name} here is no mean of paired per-item scores")
    elif all(claim.follows_the_pair for claim in claims):
        yield unused_option(["--bounds"], "only a claim with >= or with a number reads it")


def _pair(claim: Claim, comparison: Comparison) -> Pair | None:
    return next((pair for pair in comparison.pairs if {pair.a, pair.b} == {claim.a, claim.b}), None)


def _subject(claim: Claim, draft: Draft) -> _Subject | None:
    comparison, known = draft.comparison, draft.known_range
    good = 1 if comparison.higher_is_better else -1
    if len(claim.systems) == 2:
        for contrast in draft.contrasts:
            pair = contrast.pair
            if {pair.a, pair.b} == {claim.a, claim.b} and pair.p is not None:
                span = (known.low - known.high, known.high - known.low) if known else None
                return _Subject(pair.diff, contrast.tails, span, good if pair.a == claim.a else -good, 0)
        return None
    (name,) = claim.systems
    value = float(claim.b if claim.a == name else claim.a)
    if claim.a != name and claim.relation != "equivalent" and not comparison.higher_is_better:
        sign = ">" if claim.relation == "better" else ">="
        raise InputError(
            f"--claim '{claim.text}' can be read in two ways, since lower is better for {comparison.name} and > means "
            f"\"is better than\". To claim a score below {value:g}, write '{name} {sign} {value:g}'."
        )
    system = next((system for system in comparison.systems if system.name == name), None)
    if system is None or system.score is None or system.se is None:
        return None
    span = (known.low, known.high) if known else None
    return _Subject(system.score, draft.tails.get(name), span, good if claim.a == name else -good, value)


def _p(claim: Claim, subject: _Subject, known: KnownRange | None, margin: float) -> float:
    tests = [subject.tails] if subject.tails else []
    if known and subject.span:
        tests.append(unseen_tails(subject.estimate, *subject.span, known.units))

    def beyond(side: int, slack: float) -> float:
        found: list[Sides] = [test(subject.value - side * slack) for test in tests] or [NO_EVIDENCE]
        return max(sides.above if side > 0 else sides.below for sides in found)

    if claim.relation == "better":
        # Two-sided, as for a pair, so that it agrees with the interval that is printed.
        return min(1.0, 2 * beyond(subject.side, 0))
    if claim.relation == "no worse":
        return beyond(subject.side, margin)
    return max(beyond(1, margin), beyond(-1, margin))


def _meaning(claim: Claim, comparison: Comparison, margin: float, *, shown: bool) -> str:
    a, b = (side if isinstance(side, str) else f"{side:g}" for side in (claim.a, claim.b))
    verb = "is shown" if shown else "is not shown"
    if claim.relation == "equivalent":
        return f"{a} {verb} to be within {margin:g} of {b}."
    if claim.relation == "no worse":
        return f"{a} {verb} to be less than {margin:g} behind {b}, if at all."
    if isinstance(claim.a, str):
        return f"{a} {verb} to score {'above' if comparison.higher_is_better else 'below'} {b}."
    return f"{b} {verb} to score below {a}."


def _obstacle(claim: Claim, subject: _Subject, draft: Draft, judging: Judging, level: float) -> str:
    """Why the claim fails, where the scores seem to bear it out."""
    known, margin = draft.known_range, judging.margin or 0
    if claim.relation != "no worse" or len(claim.systems) == 1:
        return "" if subject.tails or known else " Its score shows no spread to judge by."
    by_spread = 0 if subject.tails is None else _p(claim, subject, None, margin)
    if known and subject.span and by_spread < level and (lead := subject.side * subject.estimate) > -margin:
        unseen = (subject.span[1] - margin) / (subject.span[1] + lead)
        if 0 < unseen < 1 and unseen**known.units >= level:
            needed = math.floor(math.log(level) / math.log(unseen)) + 1
            return (
                f" {known.units:,.0f} {known.unit}s could all miss a rare failure that costs as much. "
                f"That takes at least {needed:,}, or a wider --margin."
            )
    if subject.tails is not None or known:
        return ""
    same = "The outputs are identical" if not subject.estimate else "The difference is the same everywhere"
    return (
        f" {same}, so nothing shows how far the two could differ on other items. For a verdict, compare a mean "
        "of per-item scores that are right or wrong, or give their range with --bounds."
    )
