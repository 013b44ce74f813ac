"""Score against settings: which are as good as the best, and how much picking the best flatters."""

import dataclasses

from fairtrial.analysis.designs.held_out import HeldOutPredictions
from fairtrial.analysis.doubts import with_doubts
from fairtrial.analysis.metric_drafts import WHOLE, Drafts
from fairtrial.core.errors import InputError
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import System
from fairtrial.core.results.curve import SettingPoint, Sweep
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import Metric


def swept(held_out: HeldOut, nested: System, metric: Metric, judging: Judging, *, in_doubt: bool) -> Sweep:
    """The curve of one learner whose fits hold a variant for each setting. Scores `in_doubt` show none to be worse."""
    ((name, fits),) = held_out.fits.items()
    settings = [variant.chosen for variant in fits[0].variants]
    each = {str(at): [fit.variants[at] for fit in fits] for at in range(len(settings))}
    design, panel = HeldOutPredictions(), Panel.of_fits(metric, held_out.with_fits(each))
    plain = dataclasses.replace(judging, claims=(), baseline="0")
    ranked = design.draft(panel, plain).comparison.systems
    if ranked[0].score is None or nested.score is None:
        raise InputError(f"{name} has no {metric.name}: {ranked[0].note or nested.note}. Choose another --metric.")
    best = min((system for system in ranked if system.score == ranked[0].score), key=lambda system: int(system.name))
    # Any setting could have come out best, so the k - 1 tests stand for all k (k - 1) / 2 pairs.
    share = 1 if judging.adjust == "none" else min(2 / len(settings), 1)
    against_best = dataclasses.replace(plain, baseline=best.name, alpha=judging.alpha * share)
    drafts = Drafts(0, against_best, {WHOLE: panel}, {WHOLE: design.draft(panel, against_best)})
    judged = with_doubts(drafts, (), (), ())[0].comparisons[WHOLE]
    worse = {pair.a for pair in judged.pairs if pair.verdict == "worse" and not in_doubt}
    systems = {system.name: system for system in ranked}
    points = []
    for at, params in enumerate(settings):
        system = systems[str(at)]
        good = system.score is not None and system.name not in worse
        points.append(SettingPoint(params, system.score, system.se, system.low, system.high, good))
    return Sweep(
        name=name,
        points=tuple(points),
        best_params=settings[int(best.name)],
        best_score=ranked[0].score,
        nested_score=nested.score,
        optimism=(ranked[0].score - nested.score) * (1 if metric.higher_is_better else -1),
        robust={key: list(dict.fromkeys(point.params[key] for point in points if point.best)) for key in settings[0]},
    )
