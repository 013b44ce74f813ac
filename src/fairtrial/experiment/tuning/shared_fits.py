"""Predictions for every candidate of a grid, from as few fits as give the same answers."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from fairtrial.experiment.exact_type import is_exactly
from fairtrial.experiment.learners.builtin import Settings
from fairtrial.experiment.model_output import Output, output_of
from fairtrial.experiment.train_test import TrainTest, configured
from fairtrial.experiment.tuning.one_fit_paths import ONLY_READ_SETTINGS, path_of


def outputs_one_by_one(estimator: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    outputs = []
    for parameters in candidates:
        model = configured(estimator, parameters)
        # An estimator may write to its input, as StandardScaler(copy=False) does.
        model.fit(parts.train.copy(), parts.target.copy())
        outputs.append(output_of(model, parts.test.copy(), beliefs=parts.beliefs))
    return outputs


def outputs_for(estimator: Any, candidates: Sequence[Settings], parts: TrainTest) -> list[Output]:
    """The same as `outputs_one_by_one`, sooner, unless the parts allow stopping early."""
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
        same = (
            (key, repr(value) if np.isscalar(value) else id(value)) for key, value in candidate.items() if shared(key)
        )
        groups.setdefault(frozenset(same), []).append(at)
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
        whole, inner = configured(pipeline, shared), parts
        if len(whole.steps) > 1:
            head = whole[:-1]
            train = head.fit_transform(parts.train.copy(), parts.target.copy())
            test = parts.test.copy()
            for _, step in head.steps:
                if step not in (None, "passthrough"):
                    test = step.transform(test)
            inner = dataclasses.replace(parts, train=train, test=test)
        model_settings = [
            {key.removeprefix(prefix): value for key, value in member.items() if key not in shared}
            for member in members
        ]
        return outputs_for(whole.steps[-1][1], model_settings, inner)

    return _in_groups(candidates, lambda key: not key.startswith(prefix), behind_shared_steps)
