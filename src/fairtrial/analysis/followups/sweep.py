"""Score against settings: which are as good as the best, and how much picking the best flatters."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from fairtrial.analysis.designs.on_fits import LearnerComparison
from fairtrial.analysis.verdicts import judge
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.predictions import Fit
from fairtrial.core.record import System
from fairtrial.metrics.metric import Metric


def swept(
    name: str, fits: Sequence[Fit], nested: System, comparison: LearnerComparison, metric: Metric, judging: Judging
) -> dict[str, Any]:
    """The curve of one learner whose fits hold a variant for each setting."""
    settings = [variant.chosen for variant in fits[0].variants]
    each = {str(at): [fit.variants[at] for fit in fits] for at in range(len(settings))}
    plain = dataclasses.replace(judging, claims=(), baseline="0")
    ranked = comparison.draft(metric, each, plain).comparison.systems
    if ranked[0].score is None or nested.score is None:
        raise InputError(f"{name} has no {metric.name}: {ranked[0].note or nested.note}. Choose another --metric.")
    best = min((system for system in ranked if system.score == ranked[0].score), key=lambda system: int(system.name))
    against_best = dataclasses.replace(plain, baseline=best.name)
    (judged,) = judge([comparison.draft(metric, each, against_best)], against_best)
    systems = {system.name: system for system in judged.systems}
    points = [
        {
            "params": params,
            **{key: getattr(systems[str(at)], key) for key in ("score", "se", "low", "high")},
            "best": str(at) in judged.best,
        }
        for at, params in enumerate(settings)
    ]
    return {
        "name": name,
        "points": points,
        "best_params": settings[int(best.name)],
        "best_score": best.score,
        "nested_score": nested.score,
        "optimism": (ranked[0].score - nested.score) * (1 if metric.higher_is_better else -1),
        "robust": {
            key: list(dict.fromkeys(point["params"][key] for point in points if point["best"])) for key in settings[0]
        },
    }
