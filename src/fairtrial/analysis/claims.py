"""Claims such as 'new > old', which make a comparison a gate: how they are read, and whether each is established."""

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from fairtrial.analysis.drafts import Draft, known_baseline
from fairtrial.analysis.picking import allowance
from fairtrial.analysis.score_ranges import KnownRange
from fairtrial.analysis.significance_tests import asked_test
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.results.comparison import ClaimOutcome, Comparison, Pair
from fairtrial.core.wording import counted
from fairtrial.metrics.direction import require_direction
from fairtrial.metrics.metric import Measure, Metric
from fairtrial.stats.adjustments import adjust, next_level, without_resampling
from fairtrial.stats.power import least_size
from fairtrial.stats.tails import NO_EVIDENCE, Tails, moved_against, t_tails, unseen_tails

Relation = Literal["better", "no worse", "equivalent"]
_RELATIONS: dict[str, Relation] = {">": "better", "<": "better", ">=": "no worse", "<=": "no worse", "~": "equivalent"}


@dataclass(frozen=True)
class Claim:
    """That `a` stands in a relation to `b`. Each is the name of a system, or one of them is a fixed value."""

    text: str
    a: str | float
    b: str | float
    relation: Relation

    @property
    def systems(self) -> list[str]:
        return [side for side in (self.a, self.b) if isinstance(side, str)]

    @property
    def follows_the_pair(self) -> bool:
        """Whether the verdicts already settle it. Any other claim takes a test of its own."""
        return len(self.systems) == 2 and self.relation != "no worse"

    def sides(self, side: int) -> tuple[int, ...]:
        """On which sides of a bound it claims a score to lie, if `side` is the one that it calls better."""
        return (1, -1) if self.relation == "equivalent" else (side,)


def settled(judging: Judging, names: Sequence[str]) -> tuple[Judging, list[Claim]]:
    """The baseline and claims matched to the systems' names, before any work is done."""
    asked_test(judging)  # An unknown name is refused here too.
    judging = dataclasses.replace(judging, baseline=known_baseline(judging.baseline, names))
    claims = [parse_claim(text, names) for text in judging.claims]
    for claim in claims:
        if claim.relation != "better" and judging.margin is None:
            remedy = " For a plain threshold, write > in its place." if len(claim.systems) == 1 else ""
            raise InputError(
                f"--claim '{claim.text}' needs --margin: the largest difference that would not matter.{remedy}"
            )
        if len(claim.systems) == 2 and judging.baseline not in (None, claim.a, claim.b):
            raise InputError(
                f"--claim '{claim.text}' is about a pair that --baseline {judging.baseline} leaves out. "
                "Drop --baseline."
            )
    return judging, claims


def check_direction(claims: Sequence[Claim], metric: Metric | Measure) -> None:
    """Every claim but one of equivalence says which system is the better."""
    if any(claim.relation != "equivalent" for claim in claims):
        require_direction(metric, "A claim")


def against_a_value(claim: Claim, metric: str, higher_is_better: bool) -> tuple[str, float, int]:
    """The system, the value, and 1 if the score is claimed to lie above that, or else -1."""
    (name,) = claim.systems
    value = float(claim.b if claim.a == name else claim.a)
    if claim.a != name and claim.relation != "equivalent" and not higher_is_better:
        sign = ">" if claim.relation == "better" else ">="
        raise InputError(
            f"--claim '{claim.text}' can be read in two ways, since lower is better for {metric} and > means "
            f"\"is better than\". To claim a score below {value:g}, write '{name} {sign} {value:g}'."
        )
    return name, value, 1 if (claim.a == name) == higher_is_better else -1


def parse_claim(text: str, names: Sequence[str]) -> Claim:
    error = InputError(
        f"--claim '{text}' is not a claim. Write 'new > old' (is better than), 'new >= old' (is no worse than), "
        "'new ~ old' (is equivalent to) or 'new > 0.8' (is better than a value)."
    )
    claims = []
    for left, sign, right in _readings(text):
        try:
            a, b = (_side(side, names, text) for side in (left, right))
        except InputError as unknown:
            error = unknown
            continue
        claims.append(Claim(text, *((b, a) if "<" in sign else (a, b)), _RELATIONS[sign]))
    if not claims:
        raise error
    claim = max(claims, key=lambda claim: len(claim.systems))
    if not claim.systems:
        raise InputError(f"--claim '{text}' names no system. Put the name of one on the left.")
    if claim.a == claim.b:
        raise InputError(f"--claim '{text}' names one system twice. Name two.")
    return claim


def _readings(text: str) -> Iterator[tuple[str, str, str]]:
    """A name may itself hold one of the signs, so each is tried as the operator."""
    for found in re.finditer("[><~]", text):
        at = found.start()
        for sign in _RELATIONS:
            if text.startswith(sign, at):
                yield text[:at].strip(), sign, text[at + len(sign) :].strip()


def _side(text: str, names: Sequence[str], claim: str) -> str | float:
    """A system's name wins over a number."""
    try:
        return choose(text, names, f"--claim '{claim}': there is no system")
    except InputError:
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) and math.isfinite(float(text)):
            return float(text)
        if re.fullmatch(r"[-+]?\d+(,\d+|(\.\d+)?\s*%)", text):
            raise InputError(
                f"--claim '{claim}': write {text} as a plain number in the metric's units, such as 0.8."
            ) from None
        raise


@dataclass(frozen=True)
class _Tested:
    """What a claim tests: a system's score, or the first of a pair's less the second's."""

    estimate: float
    tails: Tails | None
    known: KnownRange | None
    """Of what one unit can add to the estimate."""
    side: int
    """1 where the claim says that it lies above the `value`, and -1 where below."""
    value: float
    identical: bool = False
    as_scored: Tails | None = None
    """The test of a system's score, had the system not been one of many."""

    def unseen(self, units: float | None = None) -> Tails | None:
        known = self.known
        return unseen_tails(self.estimate, known.low, known.high, units or known.units) if known else None


def outcomes(claims: Sequence[Claim], draft: Draft, primary: Comparison, judging: Judging) -> tuple[ClaimOutcome, ...]:
    """`primary` is the judged `draft`. Claims that take tests of their own are adjusted for each other."""
    own, margin = dict.fromkeys(claim for claim in claims if not claim.follows_the_pair), judging.margin or 0
    subjects = {claim: found for claim in own if (found := _subject(claim, draft, judging))}
    raw = [_p(claim, subject, margin, [subject.tails, subject.unseen()]) for claim, subject in subjects.items()]
    adjusted = dict(zip(subjects, adjust(raw, without_resampling(judging.adjust)).tolist(), strict=True))
    level = next_level(judging.adjust, judging.alpha, max(len(raw), 1), 0)

    def outcome(claim: Claim) -> ClaimOutcome:
        pair = _pair(claim, primary)
        wins = pair is not None and pair.verdict == ("better" if pair.a == claim.a else "worse")
        if claim.follows_the_pair:
            if pair is None or claim.relation == "better":
                return ClaimOutcome(claim.text, primary.name, wins, pair.p_adjusted if pair else None)
            p = pair.p_equivalence
            holds, why = p is not None and p < judging.alpha, ""
            if not holds and (subject := _subject(claim, draft, judging)) and subject.known:
                why = _obstacle(claim, subject, margin, judging.alpha, takes_bounds=draft.takes_bounds)
            return ClaimOutcome(claim.text, primary.name, holds, p, note=why.strip() or None)
        if claim not in subjects:
            return ClaimOutcome(claim.text, primary.name, False, None, note="It could not be tested.")
        # What is shown to be better is shown to be no worse, unless that is by ranks which its mean does not bear out.
        p = min(adjusted[claim], pair.p_adjusted or 1) if pair and wins and not pair.borderline else adjusted[claim]
        note = _meaning(claim, primary, margin, shown=p < judging.alpha)
        if p >= judging.alpha:
            note += _obstacle(claim, subjects[claim], margin, level, takes_bounds=draft.takes_bounds)
            note += " It wins by ranks, but its mean must clear the margin too." if wins else ""
        elif pair and _interval_passes(pair, subjects[claim].side, margin):
            note += " That test is one-sided, so the interval may reach further."
        if p < judging.alpha and pair and not wins and draft.takes_bounds and _is_open_ended(subjects[claim].known):
            note += " A failure that is worse than any score here could undo that; --bounds would allow for one."
        return ClaimOutcome(claim.text, primary.name, p < judging.alpha, p, note=note)

    return tuple(map(outcome, claims))


def _interval_passes(pair: Pair, side: int, margin: float) -> bool:
    end = pair.low if side > 0 else pair.high
    return end is not None and side * end < -margin


def _is_open_ended(gaps: KnownRange | None) -> bool:
    """Whether only the scores show the range, and it was not taken to be that from 0 to 1."""
    return gaps is not None and gaps.shown is not None and gaps.high != 1


def p_no_worse(a: str, b: str, draft: Draft, judging: Judging) -> float:
    """Of the claim 'a >= b', before any adjustment."""
    claim = Claim(f"{a} >= {b}", a, b, "no worse")
    subject = _subject(claim, draft, judging)
    return 1 if subject is None else _p(claim, subject, judging.margin or 0, [subject.tails, subject.unseen()])


def unused_bounds(claims: Sequence[Claim], draft: Draft, judging: Judging) -> Iterator[Notice]:
    if judging.bounds is None:
        return
    if draft.sure_range is None:
        yield unused_option(["--bounds"], f"{draft.comparison.name} here is no mean of paired per-item scores")
    elif judging.margin is None and all(claim.follows_the_pair for claim in claims):
        yield unused_option(["--bounds"], "only --margin and a claim with a number read it")


def _pair(claim: Claim, comparison: Comparison) -> Pair | None:
    return next((pair for pair in comparison.pairs if {pair.a, pair.b} == {claim.a, claim.b}), None)


def _subject(claim: Claim, draft: Draft, judging: Judging) -> _Tested | None:
    comparison = draft.comparison
    good = -1 if comparison.lower_is_better else 1
    shares = [draft.rests_on[name] for name in claim.systems if name in draft.rests_on]
    known = draft.sure_range or min(shares, key=lambda share: share.units, default=None)
    if len(claim.systems) == 2:
        found = next((one for one in draft.contrasts if {one.pair.a, one.pair.b} == {claim.a, claim.b}), None)
        if found is None or found.pair.p is None:
            return None
        # A share is only nearly a mean, so its range may stop a claim on a pair, but not carry one.
        tails = found.tails
        if tails is None:
            known = draft.sure_range
        elif known is None:
            known = draft.known_range
        elif not draft.sure_range:
            # The correction for continuity: a share moves in steps of one item.
            tails = moved_against(tails, 0.5 / known.units, 0.5 / known.units)
        known = known and known.of_a_difference(found.pair.a, found.pair.b)
        side = good if found.pair.a == claim.a else -good
        return _Tested(found.pair.diff, tails, known, side, 0, found.identical)
    name, value, side = against_a_value(claim, comparison.title, not comparison.lower_is_better)
    system = next((system for system in comparison.systems if system.name == name), None)
    if system is None or system.score is None or system.se is None:
        return None
    own = draft.tails.get(name)
    down, up = (allowance(draft, name, way, judging) if way in claim.sides(side) else 0 for way in (1, -1))
    return _Tested(system.score, own and moved_against(own, down, up), known, side, value, as_scored=own)


def _p(claim: Claim, subject: _Tested, margin: float, tests: Sequence[Tails | None]) -> float:
    """The claim must pass each of the tests that there are."""

    def beyond(side: int, slack: float) -> float:
        found = [test(subject.value - side * slack) for test in tests if test] or [NO_EVIDENCE]
        return max(sides.above if side > 0 else sides.below for sides in found)

    if claim.relation == "better":
        # Two-sided, as for a pair, so that it never holds while the printed interval reaches the value.
        return min(1.0, 2 * beyond(subject.side, 0))
    if claim.relation == "no worse":
        return beyond(subject.side, margin)
    return max(beyond(1, margin), beyond(-1, margin))


def _meaning(claim: Claim, comparison: Comparison, margin: float, *, shown: bool) -> str:
    a, b = (side if isinstance(side, str) else f"{side:g}" for side in (claim.a, claim.b))
    verb, turned = "is shown" if shown else "is not shown", not isinstance(claim.a, str)
    if turned:
        a, b = b, a
    if claim.relation == "equivalent":
        return f"{a} {verb} to be within {margin:g} of {b}."
    if claim.relation == "no worse":
        return f"{a} {verb} to be no {'better' if turned else 'worse'} than {b}, within a margin of {margin:g}."
    return f"{a} {verb} to score {'above' if comparison.higher_is_better and not turned else 'below'} {b}."


def _obstacle(claim: Claim, subject: _Tested, margin: float, level: float, *, takes_bounds: bool) -> str:
    """Why the claim fails, where the scores seem to bear it out."""
    # With next to no spread, a test passes exactly if the estimate itself satisfies the claim.
    seen = subject.tails or t_tails(subject.estimate, 1e-100, math.inf)
    if _p(claim, subject, margin, [seen]) >= level:
        if _p(claim, subject, margin, [subject.as_scored]) < level:
            return " Its score would do, but for the luck of being picked from several. Test it alone, on new items."
        return ""
    if known := subject.known:
        needed = least_size(lambda units: _p(claim, subject, margin, [subject.unseen(units)]) < level)
        if needed is None or needed <= known.units:
            return ""
        assumed = takes_bounds and known.shown is not None and not _is_open_ended(known)
        narrower = " If scores have a narrower range than 0 to 1, give it with --bounds." if assumed else ""
        return (
            f" {counted(round(known.units), known.unit)} could all miss a rare failure that would undo it. "
            f"To rule that out takes at least {needed:,}.{narrower}"
        )
    if subject.tails:
        return ""
    if len(claim.systems) == 1:
        same = "The score shows no spread"
    else:
        same = "The outputs are identical" if subject.identical else "The difference shows no spread"
    remedy = "use compare on a mean of per-item scores that are right or wrong, or have --bounds"
    if takes_bounds:
        remedy = "give the range of an item's score with --bounds"
    return f" {same}, so nothing shows what other items would give. For a verdict, {remedy}."
