"""Learners that train in steps, scored along the way."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.model_output import Output, output_of
from fairtrial.experiment.train_test import TrainTest


def _inner(estimator: Any) -> Any:
    if hasattr(estimator, "steps"):
        return _inner(estimator.steps[-1][1])
    return getattr(estimator, "regressor", estimator)


def check_steps(learner: Learner) -> None:
    model = _inner(learner.recipe.estimator)
    if not (hasattr(model, "partial_fit") or (hasattr(model, "staged_predict") and hasattr(model, "warm_start"))):
        raise InputError(
            f"{learner.name} does not train in steps. "
            "With --over steps use boosting, mlp or an estimator that has partial_fit."
        )


def stages(model: Any, parts: TrainTest, steps: Sequence[int]) -> Iterator[tuple[Output, float]]:
    """The output after so many rounds or passes over the rows, and the seconds of training up to there."""
    x, y, test = parts.train.copy(), parts.target, parts.test.copy()
    if hasattr(model, "steps") and len(model.steps) > 1:
        head = model[:-1]
        x, test = head.fit_transform(x, y), head.transform(test)
    scales_target = hasattr(model, "regressor")
    if scales_target:
        centre, scale = y.mean(), y.std() or 1
        y = (y - centre) / scale
    model = _inner(model)
    advance = _advancing(model, x, y, parts.beliefs)
    seconds, done = 0.0, 0
    for step in steps:
        start = time.perf_counter()
        advance(done, step)
        seconds = seconds + time.perf_counter() - start
        done = step
        output = output_of(model, test, beliefs=parts.beliefs)
        if scales_target:
            output = Output(output.predicted * scale + centre)
        yield output, seconds


def _advancing(model: Any, x: Any, y: Any, classify: bool) -> Callable[[int, int], object]:
    if hasattr(model, "partial_fit"):
        classes = {"classes": np.unique(y)} if classify else {}
        return lambda done, step: [model.partial_fit(x, y, **classes) for _ in range(step - done)]
    setting = "max_iter" if hasattr(model, "max_iter") else "n_estimators"
    return lambda done, step: model.set_params(warm_start=True, **{setting: step}).fit(x, y)
