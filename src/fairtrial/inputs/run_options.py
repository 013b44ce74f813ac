"""The options under which a run's predictions are judged again: the run's own, unless others are given."""

import dataclasses

from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions, Directions
from fairtrial.core.results.judged import Fitted
from fairtrial.core.wording import listing
from fairtrial.inputs.run_predictions import RunPredictions
from fairtrial.metrics.registry import families_of


def as_in_run(options: CompareOptions, found: RunPredictions) -> tuple[CompareOptions, list[Notice]]:
    run, scoring, judging, notices = found.run, options.scoring, options.judging, list[Notice]()
    if run is None:
        return options, notices
    if scoring.positive is None:
        scoring = dataclasses.replace(scoring, positive=run.data.get("positive"))
    if scoring.metrics is None:
        names = [metric.name for metric in run.metrics]
        known = [name for name in names if families_of(name) and (name != "cost" or scoring.cost is not None)]
        scoring = dataclasses.replace(scoring, metrics=known or None)
        if scoring.directions == Directions() and known:
            scoring = dataclasses.replace(scoring, directions=_directions(run, known))
        if judging.margin is None and known[:1] == names[:1]:
            judging = dataclasses.replace(judging, margin=run.margin)
        if lost := [name for name in names if name not in known]:
            message = f"The run also had {listing(lost)}, which takes more than predictions. Pass --metric or --cost."
            notices.append(Notice("undefined-metric", message))
    if judging.baseline is None and not judging.claims and run.baseline in found.held_out.fits:
        judging = dataclasses.replace(judging, baseline=run.baseline)

    # These have defaults, which cannot be told from the same value given on purpose.
    usual = Judging()
    taken = {
        key: getattr(run, key) for key in ("alpha", "adjust", "seed") if getattr(judging, key) == getattr(usual, key)
    }
    judging = dataclasses.replace(judging, seed=taken.pop("seed", judging.seed))
    if other := [f"--{key} {value}" for key, value in taken.items() if value != getattr(usual, key)]:
        notices.append(Notice("other-options", f"For the run's own verdicts, pass {' '.join(other)} as it did."))
    return dataclasses.replace(options, scoring=scoring, judging=judging), notices


def _directions(run: Fitted, names: list[str]) -> Directions:
    kept = [metric for metric in run.metrics if metric.name in names]
    lower = tuple(metric.name for metric in kept if not metric.higher_is_better)
    return Directions(lower, tuple(metric.name for metric in kept if metric.higher_is_better))
