"""Predictions for every candidate of a grid, from as few fits as give the same answers."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from fairtrial.experiment.learners.builtin import Settings
from fairtrial.experiment.model_output import Output, output_of
from fairtrial.experiment.train_test import Trial, configured
from fairtrial.experiment.tuning.one_fit_paths import PATHS


def outputs_one_by_one(estimator: Any, candidates: Sequence[Settings], trial: Trial) -> list[Output]:
    outputs = []
    for parameters in candidates:
        model = configured(estimator, parameters)
        # An estimator may write to its input, as StandardScaler(copy=False) does.
        model.fit(trial.train.copy(), trial.target.copy())
        outputs.append(output_of(model, trial.test.copy(), beliefs=trial.beliefs))
    return outputs


def outputs_for(estimator: Any, candidates: Sequence[Settings], trial: Trial) -> list[Output]:
    """The same as `outputs_one_by_one`, sooner."""
    kind = type(estimator).__name__ if type(estimator).__module__.startswith(("sklearn.", "fairtrial.")) else None
    if kind == "Pipeline" and len(candidates) > 1:
        return _pipeline(estimator, candidates, trial)
    setting, path = PATHS.get(kind or "", ("", None))
    if path is None or not all(setting in candidate for candidate in candidates):
        return outputs_one_by_one(estimator, candidates, trial)

    def along(shared: Settings, members: list[Settings]) -> list[Output]:
        values = [member[setting] for member in members]
        found = path(configured(estimator, shared), values, trial) if len(members) > 1 else None
        return found or outputs_one_by_one(estimator, members, trial)

    return _in_groups(candidates, lambda key: key != setting, along)


def _in_groups(
    candidates: Sequence[Settings],
    shared: Callable[[str], bool],
    solve: Callable[[Settings, list[Settings]], list[Output]],
) -> list[Output]:
    groups: dict[Hashable, list[int]] = {}
    for at, candidate in enumerate(candidates):
        same = (
            (key, repr(value) if np.isscalar(value) else id(value)) for key, value in candidate.items() if shared(key)
        )
        groups.setdefault(frozenset(same), []).append(at)
    outputs: dict[int, Output] = {}
    for places in groups.values():
        members = [candidates[at] for at in places]
        outputs |= zip(
            places, solve({key: value for key, value in members[0].items() if shared(key)}, members), strict=True
        )
    return [outputs[at] for at in range(len(candidates))]


def _pipeline(pipeline: Any, candidates: Sequence[Settings], trial: Trial) -> list[Output]:
    """The steps before the model are fitted once for all of the model's settings."""
    prefix = pipeline.steps[-1][0] + "__"

    def behind_shared_steps(shared: Settings, members: list[Settings]) -> list[Output]:
        whole, inner = configured(pipeline, shared), trial
        if len(whole.steps) > 1:
            head = whole[:-1]
            train = head.fit_transform(trial.train.copy(), trial.target.copy())
            test = trial.test.copy()
            for _, step in head.steps:
                test = test if step in (None, "passthrough") else step.transform(test)
            inner = Trial(train, trial.target, test, trial.beliefs)
        own = [
            {key.removeprefix(prefix): value for key, value in member.items() if key not in shared}
            for member in members
        ]
        return outputs_for(whole.steps[-1][1], own, inner)

    return _in_groups(candidates, lambda key: not key.startswith(prefix), behind_shared_steps)
