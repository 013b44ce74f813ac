"""One learner on one split: tune, refit on the whole training part, predict the test rows."""

import contextlib
import functools
import random
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import LearnerError, described
from fairtrial.core.items import Fit
from fairtrial.core.plan import Split
from fairtrial.core.record import Failure, plain
from fairtrial.core.seeds import integer_seed
from fairtrial.experiment.bench import Bench, allowed_extra, extra_rows
from fairtrial.experiment.learners import Learner
from fairtrial.experiment.outputs import as_items, output_of
from fairtrial.experiment.trials import Trial, configured, seeded
from fairtrial.experiment.tuning import Choice, tune


@dataclass(frozen=True, eq=False)
class Job:
    learner: str
    number: int
    """The split's place in the plan, from 0. It seeds the inner splits and the learner."""
    split: Split


@dataclass(frozen=True, eq=False)
class Trained:
    model: Any
    choice: Choice
    rows: Ints
    trial: Trial
    seconds: float
    remarks: tuple[str, ...]


def carry_out(bench: Bench, job: Job) -> Fit | Failure:
    learner = bench.learners[job.learner]
    try:
        with isolated(integer_seed(bench.seed, job.number, learner.name)):
            return _fit(bench, learner, job)
    except (Exception, SystemExit) as error:
        return failure_of(learner, job.number, error)


def failure_of(learner: Learner, number: int, error: BaseException) -> Failure:
    cause = str(error) if isinstance(error, LearnerError) else described(error)
    if learner.builtin is None and learner.rule is None and isinstance(error, KeyError | ValueError | TypeError):
        if learner.intake.form == "encoded":
            cause += " (It was given encoded columns; prepare=false gives it the raw ones.)"
        elif "string" in cause or "NaN" in cause:
            cause += " (It was given the raw columns; prepare=true encodes them.)"
    return Failure(learner.name, number + 1, cause)


def train(bench: Bench, learner: Learner, job: Job) -> Trained:
    dataset, own, test = bench.dataset, job.split.train, job.split.test
    extra = allowed_extra(dataset, extra_rows(dataset, learner.name), test)
    estimator = seeded(learner.recipe.estimator, integer_seed(bench.seed, job.number, learner.name))
    choice = tune(bench, learner, estimator, own, extra, job.number)

    rows = np.concatenate([own, extra])
    trial = bench.trial(learner, rows, test, beliefs=True)
    model = configured(estimator, learner.parameters(choice.settings, len(rows)))
    x = trial.train.copy()
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        start = time.perf_counter()
        model.fit(x, trial.target)
        seconds = time.perf_counter() - start
    stalled = any(warning.category.__name__ == "ConvergenceWarning" for warning in raised)
    remarks = choice.remarks + ("stopped before it converged",) * stalled
    return Trained(model, choice, rows, trial, choice.seconds + seconds, remarks)


def _fit(bench: Bench, learner: Learner, job: Job) -> Fit:
    trained = train(bench, learner, job)
    model, trial = trained.model, trained.trial
    x = trial.test.copy()
    start = time.perf_counter()
    predicted = model.predict(x)
    resources = {"fit-time": trained.seconds, "predict-time": time.perf_counter() - start}
    if bench.measure_size:
        import cloudpickle

        resources["model-size"] = len(cloudpickle.dumps(model))
    output = output_of(model, trial.test.copy(), beliefs=trial.beliefs, predicted=predicted)
    items = as_items(output, bench.dataset, job.split.test)
    return Fit(items, resources, plain(trained.choice.settings), trained.choice.edges, trained.remarks)


@contextlib.contextmanager
def isolated(seed: int) -> Iterator[None]:
    """One thread and known global random states, so that a fit is the same in any process."""
    states = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        with _thread_pools().limit(limits=1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        np.random.set_state(states[0])  # noqa: NPY002
        random.setstate(states[1])


@functools.cache
def _thread_pools() -> Any:
    import sklearn  # noqa: F401  (its OpenMP must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
