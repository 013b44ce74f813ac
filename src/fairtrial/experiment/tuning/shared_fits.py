"""Predictions for every candidate of a grid, from as few fits as give the same answers."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from fairtrial.core.learner_spec import Settings
from fairtrial.experiment.exact_type import is_exactly
from fairtrial.experiment.fitting.fit_model import fit_model
from fairtrial.experiment.fitting.train_test import TrainTest, configured, through_head
from fairtrial.experiment.learners.space import identity
from fairtrial.experiment.model_output import Output, output_of
from fairtrial.experiment.tuning.one_fit_paths import ONLY_READ_SETTINGS, path_of


def outputs_one_by_one(estimator: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    outputs = []
    for parameters in candidates:
        fitted = fit_model(configured(estimator, parameters), parts)
        output = output_of(fitted.model, parts.test.copy(), beliefs=parts.beliefs)
        outputs.append(dataclasses.replace(output, rounds=fitted.rounds))
    return outputs


def outputs_for(estimator: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    """The same as `outputs_one_by_one`, sooner, unless the parts allow stopping early."""
    if not parts.is_plain:
        return outputs_one_by_one(estimator, candidates, parts)
    if is_exactly(estimator, "sklearn.pipeline.Pipeline") and len(candidates) > 1:
        return _pipeline(estimator, candidates, parts)
    shortcut = path_of(estimator)
    if shortcut is None or not all(shortcut[0] in candidate for candidate in candidates):
        return outputs_one_by_one(estimator, candidates, parts)
    setting, path = shortcut

    def along(shared: Settings, members: list[Settings]) -> list[Output]:
        values = [member[setting] for member in members]
        model = estimator if not shared and path in ONLY_READ_SETTINGS else configured(estimator, shared)
        found = path(model, values, parts) if len(members) > 1 else None
        return found or outputs_one_by_one(estimator, members, parts)

    return _in_groups(candidates, lambda key: key != setting, along)


def _in_groups(
    candidates: Sequence[Settings],
    shared: Callable[[str], bool],
    solve: Callable[[Settings, list[Settings]], list[Output]],
) -> list[Output]:
    groups: dict[Hashable, list[int]] = {}
    for at, candidate in enumerate(candidates):
        same = identity({key: value for key, value in candidate.items() if shared(key)})
        groups.setdefault(same, []).append(at)
    outputs: dict[int, Output] = {}
    for places in groups.values():
        members = [candidates[at] for at in places]
        common = {key: value for key, value in members[0].items() if shared(key)}
        outputs |= zip(places, solve(common, members), strict=True)
    return [outputs[at] for at in range(len(candidates))]


def _pipeline(pipeline: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    """The steps before the model are fitted once for all of the model's settings."""
    prefix = pipeline.steps[-1][0] + "__"

    def behind_shared_steps(shared: Settings, members: list[Settings]) -> list[Output]:
        whole = configured(pipeline, shared)
        inner = through_head(whole, parts)
        model_settings = [
            {key.removeprefix(prefix): value for key, value in member.items() if key not in shared}
            for member in members
        ]
        return outputs_for(whole.steps[-1][1], model_settings, inner)

    return _in_groups(candidates, lambda key: not key.startswith(prefix), behind_shared_steps)
