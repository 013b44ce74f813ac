"""Verdicts that are withheld: those that a doubt takes outright, and those that another reading would not give."""

import dataclasses
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeAlias

from fairtrial.analysis.claims import Claim
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.metric_drafts import WHOLE, Decisions, Drafts, decided
from fairtrial.analysis.verdicts import with_standings
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import ClaimOutcome, Comparison, Pair, opposite
from fairtrial.core.results.header import Header
from fairtrial.core.results.judged import Fitted, RankRecord
from fairtrial.core.warning_codes import is_of_the_test
from fairtrial.inputs.compared import Judgeable
from fairtrial.stats.tails import stretched

_WIDER = 1.5
"""A claim against a number is close if it fails with an interval so many times as wide."""


@dataclass(frozen=True, eq=False)
class OtherReading(Generic[Judgeable]):
    """A doubt that can be computed. It is only mentioned where it takes a verdict."""

    doubt: Notice
    redrafted: Callable[[Drafts[Judgeable]], Iterable[Drafts[Judgeable]]]
    """The drafts as they may be if the doubt is right. An InputError says that it cannot be ruled out."""
    fixed_part: str | None = None
    """A column that the verdicts take as fixed unless this doubt is raised, since its check is easily missed."""
    of_the_whole: bool = False
    """It has other levels, so it says nothing of the verdicts within these."""


def withhold_pairs(
    comparison: Comparison, code: str, is_taken: Callable[[Pair], bool], baseline: str | None
) -> Comparison:
    """`is_taken` is asked only of pairs that have a verdict, or that had one."""
    pairs = tuple(
        dataclasses.replace(pair, verdict="undecided", withheld=tuple(dict.fromkeys([*pair.withheld, code])))
        if pair.outcome != "undecided" and is_taken(pair)
        else pair
        for pair in comparison.pairs
    )
    unchanged = all(map(operator.is_, pairs, comparison.pairs))
    return comparison if unchanged else with_standings(comparison, pairs, baseline)


def withhold_claim(outcome: ClaimOutcome, code: str) -> ClaimOutcome:
    if not (outcome.established or outcome.withheld):
        return outcome
    return dataclasses.replace(
        outcome, established=False, note=None, withheld=tuple(dict.fromkeys([*outcome.withheld, code]))
    )


def with_doubts(
    found: Drafts[Judgeable],
    claims: Sequence[Claim],
    notices: Sequence[Notice],
    readings: Sequence[OtherReading[Judgeable]],
) -> tuple[Decisions, list[Notice]]:
    """The verdicts of one metric that survive, and the doubts of those `readings` that took any.

    `notices` are about the input as a whole, and the drafts have their own.
    """
    judging, plain = found.judging, decided(found, claims)
    kept, raised = plain, []
    for key, draft in found.drafts.items():
        for doubt in open_doubts([*notices, *draft.notices], draft, judging):
            if doubt.code not in _CAUTIOUS:
                kept = _outright(kept, key, doubt, claims, judging)

    every = [*notices, *(notice for draft in found.drafts.values() for notice in draft.notices)]
    computed = {doubt.code: doubt for doubt in open_doubts(every, found.whole, judging) if doubt.code in _CAUTIOUS}
    own = [OtherReading[Judgeable](doubt, _cautiously(doubt.code, notices)) for doubt in computed.values()]
    for reading in (*own, *readings):
        if reading.doubt.code in judging.accept or not any(_verdicts_in(plain)):
            continue
        if lost := _lost_by(reading, found, plain, claims):
            kept = _without(kept, lost, reading.doubt.code, judging.baseline)
            raised += [] if reading in own else [reading.doubt]
    return kept, raised


def open_doubts(notices: Iterable[Notice], draft: Draft, judging: Judging) -> list[Notice]:
    """Those that bear on this draft's metric, and that the user has not accepted."""
    name = draft.comparison.name
    return [one for one in notices if one.withholds and one.code not in judging.accept and one.metric in (None, name)]


def as_they_acted(notices: Iterable[Notice], taken: Collection[str], accepted: Collection[str]) -> Iterator[Notice]:
    """A doubt that was accepted is dropped, and one that was computed and took no verdict is a note."""
    for notice in notices:
        if not notice.withholds:
            yield notice
        elif notice.code in _CAUTIOUS and notice.code not in taken:
            yield notice.as_note()
        elif notice.code not in accepted:
            yield notice


def is_about_scores(notice: Notice) -> bool:
    """Whether a doubt of a run also holds for whatever is made of that run's scores or predictions."""
    return notice.withholds and not is_of_the_test(notice.code)


def doubts_stored_in(record: Header, place: str) -> list[Notice]:
    """Those of a run that withheld verdicts. An earlier release withheld none."""
    ran = isinstance(record, Fitted) or (isinstance(record, RankRecord) and record.datasets)
    found = (one for one in record.warnings if ran and one.kind is not None and is_about_scores(one))
    return [dataclasses.replace(notice, message=f"{place}: {notice.message}") for notice in found]


def codes_taken(comparisons: Iterable[Comparison], claims: Iterable[ClaimOutcome] = ()) -> set[str]:
    """Of the doubts that have withheld any of these."""
    pairs = (pair for comparison in comparisons for pair in comparison.pairs)
    return {code for pair in pairs for code in pair.withheld} | {code for claim in claims for code in claim.withheld}


def _outright(found: Decisions, key: str | None, doubt: Notice, claims: Sequence[Claim], judging: Judging) -> Decisions:
    bears = key is WHOLE or judging.each
    outcomes = tuple(
        withhold_claim(outcome, doubt.code) if bears and doubt.touches(claim.systems) else outcome
        for claim, outcome in zip(claims, found.claims, strict=False)
    )
    comparison = withhold_pairs(
        found.comparisons[key], doubt.code, lambda pair: doubt.touches((pair.a, pair.b)), judging.baseline
    )
    return Decisions({**found.comparisons, key: comparison}, outcomes)


_Subject: TypeAlias = tuple[str | None, frozenset[str]] | int
"""A pair with the key of its comparison, or the number of a claim."""


def _verdicts_in(found: Decisions) -> Iterator[tuple[_Subject, str]]:
    """Each with what it says, in a form that does not depend on the order of a pair."""
    for key, comparison in found.comparisons.items():
        for pair in comparison.pairs:
            if pair.verdict != "undecided":
                verdict = pair.verdict if pair.a < pair.b else opposite(pair.verdict)
                yield (key, frozenset((pair.a, pair.b))), verdict
    for number, claim in enumerate(found.claims):
        if claim.established:
            yield number, "established"


def _lost_by(
    reading: OtherReading[Judgeable], found: Drafts[Judgeable], plain: Decisions, claims: Sequence[Claim]
) -> set[_Subject]:
    every = set(_verdicts_in(plain))
    standing = set(every)
    try:
        for other in reading.redrafted(found):
            standing &= set(_verdicts_in(decided(dataclasses.replace(other, beside=found.beside), claims)))
            if not standing:
                break
    except InputError:
        standing = set()
    lost = {subject for subject, _ in every - standing}
    return {one for one in lost if not reading.of_the_whole or isinstance(one, int) or one[0] is WHOLE}


def _without(found: Decisions, lost: Collection[_Subject], code: str, baseline: str | None) -> Decisions:
    def of_level(key: str | None, comparison: Comparison) -> Comparison:
        return withhold_pairs(comparison, code, lambda pair: (key, frozenset((pair.a, pair.b))) in lost, baseline)

    return Decisions(
        {key: of_level(key, comparison) for key, comparison in found.comparisons.items()},
        tuple(withhold_claim(claim, code) if number in lost else claim for number, claim in enumerate(found.claims)),
    )


def _cautiously(code: str, notices: Sequence[Notice]) -> Callable[[Drafts[Judgeable]], list[Drafts[Judgeable]]]:
    def amend(_: Judgeable, draft: Draft) -> Draft:
        for doubt in (*notices, *draft.notices):
            if doubt.code == code and doubt.withholds:
                draft = _CAUTIOUS[code](draft, doubt)
        return draft

    return lambda found: [found.amended(amend)]


def _with_wider_scores(draft: Draft, doubt: Notice) -> Draft:
    """The interval of a system's own score may be too narrow, while those of the differences hold."""
    scores = {system.name: system.score or 0 for system in draft.comparison.systems}
    tails = {
        name: stretched(own, scores[name], _WIDER) if doubt.touches([name]) else own
        for name, own in draft.tails.items()
    }
    return dataclasses.replace(draft, tails=tails)


def without_the_margin(draft: Draft) -> Draft:
    contrasts = [dataclasses.replace(one.changed(p_equivalence=None), tails=None) for one in draft.contrasts]
    return dataclasses.replace(draft, contrasts=contrasts).without_claims_on_numbers()


def _as_in_doubt(draft: Draft, doubt: Notice) -> Draft:
    return draft.as_in_doubt(doubt.code)


_CAUTIOUS: dict[str, Callable[[Draft, Notice], Draft]] = {
    **dict.fromkeys(("skewed-scores", "few-runs", "short-blocks"), _with_wider_scores),
    **dict.fromkeys(("skewed-differences", "no-single-order", "eager-test", "rounded-totals"), _as_in_doubt),
    "wide-margin": lambda draft, _: without_the_margin(draft),
}
"""The doubts that a draft can compute for itself. Any other notice that withholds does so outright."""
