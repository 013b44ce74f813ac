"""Quality against cost: which systems no other outdoes on both, and the cheapest that will do."""

from collections.abc import Sequence

from fairtrial.analysis.claims import p_no_worse
from fairtrial.analysis.drafts import Draft
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import Frontier
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.score_names import names_a_cost, way_of
from fairtrial.stats.adjustments import adjust, without_resampling


def cost_among(panels: Sequence[Panel], lower: Sequence[str]) -> int | None:
    """The place of the first cost, if there is a quality too. `lower` is what `--lower` names."""
    spent = [is_cost(one, lower) for one in panels]
    return spent.index(True) if any(spent) and not all(spent[:2]) else None


def frontier(of_cost: int, drafts: Sequence[Draft], metrics: Sequence[Comparison], judging: Judging) -> Frontier | None:
    at = 0 if of_cost else 1
    quality, cost = metrics[at], metrics[of_cost]
    costs = {system.name: system.score for system in cost.systems if system.score is not None}
    sign = 1 if quality.higher_is_better else -1
    merits = {one.name: sign * one.score for one in quality.systems if one.score is not None and one.name in costs}
    if quality.higher_is_better is None or len(merits) < 2 or not any(pair.p is not None for pair in quality.pairs):
        return None
    by_cost = sorted(merits, key=lambda name: (costs[name], -merits[name]))
    efficient = [
        name for place, name in enumerate(by_cost) if all(merits[name] > merits[other] for other in by_cost[:place])
    ]

    against = (
        judging.baseline if judging.baseline in merits and judging.baseline else max(by_cost, key=merits.__getitem__)
    )
    # The margin is in the first metric's units.
    margin = judging.margin if at == 0 else None
    if margin is None:
        enough = _not_shown_worse(quality, list(merits), judging.baseline)
    else:
        enough = {against, *_shown_no_worse(drafts[0], list(merits), against, judging)}
    cheapest = next((name for name in by_cost if name in enough), against)
    return Frontier(quality.name, cost.name, tuple(efficient), cheapest, against, margin)


def is_cost(panel: Panel, lower: Sequence[str]) -> bool:
    """By its name, or because the user has called it better when lower and its name says nothing else."""
    key = panel.key
    said = way_of(key) is None and key.casefold() in map(str.casefold, lower)
    return not panel.metric.higher_is_better and (names_a_cost(key) or said)


def _not_shown_worse(quality: Comparison, names: Sequence[str], baseline: str | None) -> set[str]:
    if baseline is None:
        return set(quality.best)
    return set(names) - {pair.a for pair in quality.pairs if pair.verdict == "worse"}


def _shown_no_worse(draft: Draft, names: Sequence[str], against: str, judging: Judging) -> list[str]:
    """The leader may lead by luck, so without a baseline a system must be shown to be no worse than each other one."""
    candidates = [name for name in names if name != against]
    rivals = [against] if judging.baseline else names
    raw = [max(p_no_worse(name, rival, draft, judging) for rival in rivals if rival != name) for name in candidates]
    adjusted = adjust(raw, without_resampling(judging.adjust))
    return [name for name, p in zip(candidates, adjusted, strict=True) if p < judging.alpha]
