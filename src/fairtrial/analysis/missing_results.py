"""Items and samples that a system lacks: how many there were, and whether a verdict would hold without them."""

from collections.abc import Iterator, Mapping

from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.metric_drafts import Drafting, Drafts
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.compared import Judgeable, Missing
from fairtrial.inputs.missing import StandIn


def about_missing(missing: Missing[Judgeable]) -> Iterator[Notice]:
    """How many items were missing, whose they were, and what became of them."""
    found = missing.items
    whose, items = _whose(found["systems"]), f"{found['items']:,} of the {counted(found['of'], 'item')}"
    if found["items"] and missing.as_zero:
        stand_in = "an empty or wrong output" if missing.by_reference else "0"
        yield Notice("zeroed-items", f"On {items}, what is missing counts as {stand_in}: {whose}.")
    elif found["items"]:
        yield Notice("dropped-items", f"Left out, for all systems: {items}. {whose}.")
    if failed := found.get("samples"):
        fate = "Each counts as 0." if missing.as_zero else "Their items rest on their other samples."
        count = counted(sum(failed.values()), "sample")
        yield Notice("unscored-samples", f"There is no score for {count}: {_whose(failed)}. {fate}")


def _whose(counts: Mapping[str, int]) -> str:
    return listing((f"{name} lacks {count:,}" for name, count in counts.items()), 6)


def at_the_extremes(missing: Missing[Judgeable], drafting: Drafting[Judgeable]) -> OtherReading[Judgeable]:
    """What was left out of one system may have been its failures, and what another lacks its successes."""

    def redrafted(drafts: Drafts[Judgeable]) -> Iterator[Drafts[Judgeable]]:
        for case in _cases(missing, drafts.place):
            yield drafting(missing.filled_with(case), drafts.place)

    message = (
        "A verdict would not hold if the missing results had been at their worst for one system, and at their best "
        "for another. Score them; or pass --missing zero, if they are failures that score 0."
    )
    return OtherReading(Notice("missing-matters", message), redrafted)


def range_of_a_lone_score(missing: Missing[Judgeable], drafting: Drafting[Judgeable]) -> Iterator[Notice]:
    """For a single system, which has no pair to withhold."""
    try:
        found = [drafting(missing.filled_with(case), 0).whole.comparison for case in _cases(missing, 0)]
    except InputError:
        yield Notice("missing-matters", "A missing item has no worst or best score, so it could be any.", kind="note")
        return
    if len(scores := sorted(one.systems[0].score for one in found if one.systems[0].score is not None)) > 1:
        message = (
            f"Had the missing results been {missing.extremes(0).words}, {found[0].title} would be {scores[0]:.3g} or "
            f"{scores[-1]:.3g}."
        )
        yield Notice("missing-matters", message, kind="note")


def _cases(missing: Missing[Judgeable], place: int) -> Iterator[dict[str, StandIn]]:
    """By the binary digits of the systems' numbers, so that each is once worst while each other is best."""
    systems = list(missing.items["systems"] | missing.items.get("samples", {}))
    worst, best, _ = missing.extremes(place)
    for digit in range(max(len(systems) - 1, 1).bit_length()):
        for ends in ((worst, best), (best, worst)):
            yield {name: ends[at >> digit & 1] for at, name in enumerate(systems)}
