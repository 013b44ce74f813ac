"""What is said of missing items: whose they were, and whether they could have changed a verdict."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison, Verdict, opposite
from fairtrial.core.results.facts import MissingItems
from fairtrial.core.results.judged import Judged
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.missing import StandIn
from fairtrial.inputs.evaluation.scorable import Scorable

Trial = Callable[[Mapping[str, StandIn]], Judged]
"""The comparison on the first metric, with these in place of what each system lacks."""
_CLAIM = "the claim"


class Extremes(NamedTuple):
    worst: StandIn
    best: StandIn
    words: str


def missing_in(samples: Sequence[Evaluation]) -> MissingItems | None:
    gaps = [sample.gaps for sample in samples if sample.gaps is not None]
    if not gaps:
        return None
    counts = {name: count for one in gaps for name, count in one.counts.items()}
    found = MissingItems(
        items=sum(int(one.anywhere.sum()) for one in gaps),
        of=sum(len(sample if sample.gaps is None else sample.gaps.anywhere) for sample in samples),
        systems=dict(sorted(counts.items(), key=lambda entry: -entry[1])),
    )
    if failed := {name: count for one in gaps for name, count in one.samples.items()}:
        found["samples"] = failed
    return found


def about_missing(
    missing: MissingItems, metrics: Sequence[Comparison], *, zero: bool, judged: bool
) -> Iterator[Notice]:
    losses = [metric.name for metric in metrics if not metric.higher_is_better]
    reward = f" Lower is better for {listing(losses)}, so there it is a reward." if losses and not judged else ""
    whose, items = _whose(missing["systems"]), f"{missing['items']:,} of the {counted(missing['of'], 'item')}"
    if missing["items"] and zero:
        stand_in = "an empty or wrong output" if judged else "0"
        yield Notice("zeroed-items", f"On {items}, what is missing counts as {stand_in}: {whose}.{reward}")
    elif missing["items"]:
        yield Notice("dropped-items", f"Left out, for all systems: {items}. {whose}.")
    if failed := missing.get("samples"):
        fate = f"Each counts as 0.{reward}" if zero else "Their items rest on their other samples."
        count = counted(sum(failed.values()), "sample")
        yield Notice("unscored-samples", f"There is no score for {count}: {_whose(failed)}. {fate}")


def _whose(counts: Mapping[str, int]) -> str:
    return listing((f"{name} lacks {count:,}" for name, count in counts.items()), 6)


def at_the_extremes(found: Judged, missing: MissingItems, extremes: Extremes, trial: Trial) -> Iterator[Notice]:
    primary, opening = found.metrics[0], f"Had the missing results been {extremes.words}"
    if len(primary.systems) > 1 and not primary.pairs and not found.claims:
        return
    changes: dict[str, str] = {}
    scores = []
    try:
        for case in _cases(list(missing["systems"] | missing.get("samples", {})), extremes.worst, extremes.best):
            other = trial(case)
            scores.append(other.metrics[0].systems[0].score)
            changes.update(_changes(found, other))
            # Each trial takes as long as the comparison, and one change is warning enough. A claim needs them all.
            if changes and not found.claims:
                break
    except InputError:
        message = f"A missing item has no worst or best {primary.name}, so nothing shows that the result would hold."
        yield Notice("missing-matters", message)
        return
    if changes:
        claims_first = sorted(changes, key=lambda subject: not subject.startswith(_CLAIM))
        examples = "; ".join(f"{subject} could be {changes[subject]}" for subject in claims_first[:2])
        more = f"; and at least {counted(len(changes) - 2, 'more verdict')} could change" if len(changes) > 2 else ""
        yield Notice("missing-matters", f"{opening}, then on {primary.name} {examples}{more}.")
    elif len(primary.systems) == 1 and len(known := sorted(score for score in scores if score is not None)) > 1:
        yield Notice("missing-matters", f"{opening}, {primary.name} would be {known[0]:.3g} or {known[-1]:.3g}.")


def extremes_of(first: Sequence[Scorable], bounds: tuple[float, float] | None, *, judged: bool) -> Extremes:
    """`first` is the first metric, once for each independent sample. `judged`: against a reference."""
    metric, possible = first[0].metric, "the worst or the best possible"
    if judged:
        return Extremes(StandIn(), StandIn(right=True), possible)
    values = [items.predicted for one in first for runs in one.systems.values() for items in runs]
    low, high = bounds or metric.named_range or metric.bounds
    if not math.isfinite(high - low):
        seen = np.concatenate(values).astype(float)
        low, high = (0, 1) if np.isin(seen, (0, 1)).all() else (float(seen.min()), float(seen.max()))
        if (low, high) != (0, 1):
            possible = f"as low or as high as any that count here ({low:.3g} or {high:.3g})"
    worst, best = (low, high) if metric.higher_is_better else (high, low)
    return Extremes(StandIn(worst), StandIn(best), possible)


def _cases(systems: Sequence[str], worst: StandIn, best: StandIn) -> Iterator[dict[str, StandIn]]:
    """By the binary digits of the systems' numbers, so that each is once worst while each other is best."""
    for digit in range(max(len(systems) - 1, 1).bit_length()):
        for ends in ((worst, best), (best, worst)):
            yield {name: ends[at >> digit & 1] for at, name in enumerate(systems)}


def _changes(found: Judged, other: Judged) -> Iterator[tuple[str, str]]:
    for claim, then in zip(found.claims, other.claims, strict=True):
        if claim.established != then.established:
            yield f"{_CLAIM} '{claim.claim}'", "established" if then.established else "not established"
    verdicts: dict[tuple[str, str], Verdict] = {}
    for pair in other.metrics[0].pairs:
        verdicts[pair.a, pair.b], verdicts[pair.b, pair.a] = pair.verdict, opposite(pair.verdict)
    for pair in found.metrics[0].pairs:
        if (verdict := verdicts.get((pair.a, pair.b), "undecided")) != pair.verdict:
            yield f"{pair.a} against {pair.b}", verdict
