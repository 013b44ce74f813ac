"""One learner on one split: tune, refit on the whole training part, predict the test rows."""

import dataclasses
import time
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import LearnerError
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Fit
from fairtrial.core.record import Failure, plain
from fairtrial.core.seeds import integer_seed
from fairtrial.core.wording import described
from fairtrial.experiment.execution.fit_context import TimeIsUp, isolated
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.model_output import as_items, output_of
from fairtrial.experiment.split_data import SplitData, allowed_extra, extra_rows
from fairtrial.experiment.staged import stages
from fairtrial.experiment.train_test import Trial, configured, seeded
from fairtrial.experiment.tuning.grid_search import Choice, feasible, tune
from fairtrial.experiment.tuning.shared_fits import outputs_for


@dataclass(frozen=True, eq=False)
class Job:
    learner: str
    number: int
    """The split's place in the plan, from 0. It seeds the inner splits and the learner."""
    split: Split
    kind: Literal["nested", "with-candidates", "with-training", "steps", "capacity"] = "nested"
    """Which variants the fit holds. "capacity" trains every candidate on the test rows themselves."""
    steps: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Trained:
    model: Any
    choice: Choice
    rows: Ints
    trial: Trial
    seconds: float
    remarks: tuple[str, ...]


def carry_out(bench: SplitData, job: Job) -> Fit | Failure:
    learner = bench.learners[job.learner]
    try:
        with isolated(integer_seed(bench.seed, job.number, learner.name), bench.timeout):
            return _KINDS[job.kind](bench, learner, job)
    except (Exception, SystemExit, TimeIsUp) as error:
        return failure_of(learner, job.number, error)


def failure_of(learner: Learner, number: int, error: BaseException) -> Failure:
    cause = str(error) if isinstance(error, LearnerError | TimeIsUp) else described(error)
    if learner.builtin is None and learner.rule is None and isinstance(error, KeyError | ValueError | TypeError):
        if learner.intake.form == "encoded":
            cause += " (It was given encoded columns; prepare=false gives it the raw ones.)"
        elif "string" in cause or "NaN" in cause:
            cause += " (It was given the raw columns; prepare=true encodes them.)"
    return Failure(learner.name, number + 1, cause)


def _estimator(bench: SplitData, learner: Learner, job: Job) -> Any:
    return seeded(learner.recipe.estimator, integer_seed(bench.seed, job.number, learner.name))


def _tuned(bench: SplitData, learner: Learner, job: Job) -> tuple[Choice, Ints]:
    """The chosen settings, and all the rows to train on."""
    own, extra = job.split.train, allowed_extra(bench.dataset, extra_rows(bench.dataset, learner.name), job.split.test)
    return tune(bench, learner, _estimator(bench, learner, job), own, extra, job.number), np.concatenate([own, extra])


def train(bench: SplitData, learner: Learner, job: Job) -> Trained:
    choice, rows = _tuned(bench, learner, job)
    trial = bench.trial(learner, rows, job.split.test, beliefs=True)
    model = configured(_estimator(bench, learner, job), learner.parameters(choice.settings, len(rows)))
    x = trial.train.copy()
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        start = time.perf_counter()
        model.fit(x, trial.target)
        seconds = time.perf_counter() - start
    stalled = any(warning.category.__name__ == "ConvergenceWarning" for warning in raised)
    remarks = choice.remarks + ("stopped before it converged",) * stalled
    return Trained(model, choice, rows, trial, choice.seconds + seconds, remarks)


def _fit(bench: SplitData, learner: Learner, job: Job) -> Fit:
    trained = train(bench, learner, job)
    model, trial = trained.model, trained.trial
    x = trial.test.copy()
    start = time.perf_counter()
    predicted = model.predict(x)
    resources = {"fit-time": trained.seconds, "predict-time": time.perf_counter() - start}
    if bench.measure_size and (size := _size(model)):
        resources["model-size"] = size
    output = output_of(model, trial.test.copy(), beliefs=trial.beliefs, predicted=predicted)
    variants: tuple[Fit, ...] = ()
    if job.kind == "with-candidates" and len(learner.candidates) > 1:
        variants = _candidates(bench, learner, job, trained.rows)
    elif job.kind == "with-training":
        variants = (
            Fit(as_items(output_of(model, trial.train.copy(), beliefs=trial.beliefs), bench.dataset, trained.rows), {}),
        )
    items = as_items(output, bench.dataset, job.split.test)
    return Fit(items, resources, plain(trained.choice.settings), trained.choice.edges, trained.remarks, variants)


class _Counter:
    """A file that keeps nothing, since a forest can be as large as the memory that is left."""

    size = 0

    def write(self, data: Any) -> None:
        self.size += memoryview(data).nbytes


def _size(model: Any) -> int | None:
    import cloudpickle

    try:
        cloudpickle.dump(model, counter := _Counter())
    except Exception:
        return None
    return counter.size


def _candidates(bench: SplitData, learner: Learner, job: Job, rows: Ints) -> tuple[Fit, ...]:
    candidates, test = feasible(learner, len(rows)), job.split.test
    parameters = [learner.parameters(settings, len(rows)) for settings in candidates]
    outputs = outputs_for(_estimator(bench, learner, job), parameters, bench.trial(learner, rows, test, beliefs=True))
    return tuple(
        Fit(as_items(output, bench.dataset, test), {}, plain(settings))
        for settings, output in zip(candidates, outputs, strict=True)
    )


def _capacity(bench: SplitData, learner: Learner, job: Job) -> Fit:
    variants = _candidates(bench, learner, job, job.split.test)
    return dataclasses.replace(variants[0], variants=variants)


def _steps(bench: SplitData, learner: Learner, job: Job) -> Fit:
    choice, rows = _tuned(bench, learner, job)
    model = configured(_estimator(bench, learner, job), learner.parameters(choice.settings, len(rows)))
    chosen = plain({key: value for key, value in choice.settings.items() if key != "rounds"})
    variants = tuple(
        Fit(as_items(output, bench.dataset, job.split.test), {"fit-time": seconds}, chosen)
        for output, seconds in stages(model, bench.trial(learner, rows, job.split.test, beliefs=True), job.steps)
    )
    return dataclasses.replace(variants[-1], variants=variants)


_KINDS = {**dict.fromkeys(("nested", "with-candidates", "with-training"), _fit), "steps": _steps, "capacity": _capacity}
