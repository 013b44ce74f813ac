"""One learner on one split: tune, refit on the whole training part, predict the test rows.

A plain function learns nothing, so `apply_rule` serves all of its splits with one call.
"""

import contextlib
import dataclasses
import re
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.containers import take
from fairtrial.core.dataset import Dataset
from fairtrial.core.edits import EditError
from fairtrial.core.errors import LearnerError
from fairtrial.core.json_values import plain
from fairtrial.core.notices import Failure
from fairtrial.core.predictions import Fit, Items
from fairtrial.core.seeds import integer_seed
from fairtrial.core.wording import described, listing
from fairtrial.experiment.features.input_form import raw_columns
from fairtrial.experiment.fit_context import TimeIsUp, isolated
from fairtrial.experiment.fitting.anatomy import coefficient_count
from fairtrial.experiment.fitting.fit_model import FittedModel, fit_model
from fairtrial.experiment.fitting.train_test import TrainTest, configured, seeded
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.model_output import as_items, in_row_order, output_of, output_of_rule
from fairtrial.experiment.opened_files import files_read
from fairtrial.experiment.shared_state import stores_put_back, unshared
from fairtrial.experiment.split_data import SplitData, allowed_extra, extra_rows
from fairtrial.experiment.staged import stages
from fairtrial.experiment.tuning.ridge_refit import refit
from fairtrial.experiment.tuning.search import SearchResult
from fairtrial.experiment.tuning.shared_fits import outputs_for
from fairtrial.experiment.tuning.tune import tune


@dataclass(frozen=True, eq=False)
class Trained:
    model: Any
    choice: SearchResult
    rows: Ints
    parts: TrainTest
    seconds: float
    remarks: tuple[str, ...]
    chosen: dict[str, Any]
    """The settings of the choice, with what the model chose itself, its rounds and its threshold."""
    tried: int

    @property
    def cut(self) -> float | None:
        return self.choice.found_for(self.choice.settings).cut


class Rejection(Failure):
    """The learner's own code raised an error, which may be due to the form of its columns."""


class Spoilage(Failure):
    """The user's code has edited the data, so that no other learner can go on either."""


def carry_out(split_data: SplitData, job: Job) -> Fit | Failure:
    """Do one job. Whatever the learner raises becomes a `Failure`."""
    learner = split_data.learners[job.learner]
    try:
        with (
            _leaving_unedited(split_data, learner),
            isolated(integer_seed(split_data.seed, job.number, learner.name), split_data.timeout),
            contextlib.nullcontext() if learner.builtin else stores_put_back(learner.recipe.estimator),
            _watching_files(split_data, learner) as files,
        ):
            fit = _KINDS[job.kind](split_data, learner, job)
        return dataclasses.replace(fit, files=files)
    except (Exception, SystemExit, TimeIsUp) as error:
        return failure_of(split_data, learner, job.number, error)


def _leaving_unedited(split_data: SplitData, learner: Learner) -> contextlib.AbstractContextManager[None]:
    if learner.builtin:
        return contextlib.nullcontext()
    return split_data.watch().unedited(f'The learner "{learner.name}"')


def _watching_files(split_data: SplitData, learner: Learner) -> contextlib.AbstractContextManager[dict[str, str]]:
    return files_read() if split_data.stored and not learner.builtin else contextlib.nullcontext({})


def failure_of(split_data: SplitData, learner: Learner, number: int, error: BaseException) -> Failure:
    if isinstance(error, EditError):
        return Spoilage(learner.name, number + 1, str(error))
    cause = str(error) if isinstance(error, LearnerError | TimeIsUp) else described(error)
    if learner.builtin or isinstance(error, TimeIsUp | SystemExit | MemoryError | OSError):
        return Failure(learner.name, number + 1, cause)
    if remedy := _remedy(split_data.dataset, learner, error):
        cause += f" ({remedy})"
    return Rejection(learner.name, number + 1, cause)


def _remedy(dataset: Dataset, learner: Learner, error: BaseException) -> str | None:
    """Return advice, if the error shows that the learner expected other columns or types than it got."""
    said, columns = str(error), learner.input.columns
    for entry in dataset.facts["dropped"]:
        name = entry["column"]
        if entry["reason"] == "id-column" and name not in columns and f"'{name}'" in said:
            return f'"{name}" was left out as an id. Pass --keep "{name}".'
    if learner.rule:
        return None
    if dataset.layout.target_names and not learner.per_target and re.search(r"1d array|1-dim|bad input shape", said):
        return "It gets all targets at once. For a model of each, wrap it in MultiOutputClassifier or its regressor."
    if (
        isinstance(error, AttributeError)
        and "'numpy.ndarray'" in said
        and not dataset.inputs.matrix_names
        and dataset.layout.form == "single"
    ):
        return "It gets y as an array. For a series, let its fit start with y = pandas.Series(y, index=X.index)."
    if learner.input.form != "raw" or learner.further_inputs:
        return None
    of_table = [name for name in columns if name in dataset.inputs.kinds]
    words = [name for name in of_table if dataset.inputs.kinds[name] != "number"]
    if isinstance(error, ValueError) and "string" in said and words:
        return f"It gets its columns as they are. Give it a step that encodes {listing(words, 6)}."
    if "NaN" in said and (gaps := [name for name in of_table if dataset.inputs.frame[name].isna().any()]):
        return f"It gets its columns as they are. Give it a step that fills the gaps in {listing(gaps, 6)}."
    if dataset.inputs.given is None and words:
        return "A file's dates and missing cells reach it parsed. For the columns as pandas reads them, give a frame."
    return None


def _estimator(split_data: SplitData, learner: Learner, job: Job) -> Any:
    estimator = learner.recipe.estimator if learner.builtin else unshared(learner.recipe.estimator)
    return seeded(estimator, integer_seed(split_data.seed, job.number, learner.name))


def _tuned(split_data: SplitData, learner: Learner, estimator: Any, job: Job) -> tuple[SearchResult, Ints]:
    """The chosen settings, and all the rows to train on."""
    dataset, rows = split_data.dataset, job.split.train
    extra = allowed_extra(dataset, extra_rows(dataset, learner.name), job.split.test)
    choice = tune(split_data, learner, estimator, rows, extra, job.number)
    return choice, np.concatenate([rows, extra])


def train(
    split_data: SplitData, learner: Learner, job: Job, fit: Callable[[Any, TrainTest], FittedModel] = fit_model
) -> Trained:
    estimator = _estimator(split_data, learner, job)
    choice, rows = _tuned(split_data, learner, estimator, job)
    found = choice.found_for(choice.settings)
    parts = split_data.train_test(learner, rows, job.split.test, beliefs=True, number=job.number)
    fitted, seconds, remarks = FittedModel(choice.model), choice.seconds, choice.remarks
    if choice.model is None:
        model = configured(estimator, learner.parameters(choice.settings, len(rows)))
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            start = time.perf_counter()
            fitted = fit(model, dataclasses.replace(parts, rounds=found.rounds))
            seconds += time.perf_counter() - start
        remarks += tuple(dict.fromkeys(fitted.remarks))
        if any(warning.category.__name__ == "ConvergenceWarning" for warning in raised):
            remarks += ("stopped before it converged",)
    besides = {"rounds": fitted.rounds, "threshold": found.cut}
    chosen = choice.settings | fitted.chosen | {key: value for key, value in besides.items() if value is not None}
    tried = len(choice.tried) * max(fitted.tried, 1) if learner.is_tuned else fitted.tried
    return Trained(fitted.model, choice, rows, parts, seconds, remarks, plain(chosen), tried)


def _fit(split_data: SplitData, learner: Learner, job: Job) -> Fit:
    # The fit time of an untuned learner is that of its own `fit`, while tuning takes shortcuts anyway.
    trained = train(split_data, learner, job, refit if learner.is_tuned else fit_model)
    model, parts = trained.model, trained.parts
    x = parts.test.copy()
    start = time.perf_counter()
    predicted = model.predict(x)
    resources = {"fit-time": trained.seconds, "predict-time": time.perf_counter() - start}
    if split_data.measure_size and (size := _size(model)):
        resources["model-size"] = size
    output = output_of(model, parts.test.copy(), beliefs=parts.beliefs, predicted=predicted)
    variants: tuple[Fit, ...] = ()
    if job.kind == "with-candidates" and learner.is_tuned:
        variants = _candidates(split_data, learner, job, trained.rows, trained.choice)
    elif job.kind == "with-training":
        on_training = output_of(model, parts.train.copy(), beliefs=parts.beliefs)
        variants = (Fit(split_data.decided(as_items(on_training, split_data.dataset, trained.rows), trained.cut), {}),)
    items = split_data.decided(as_items(output, split_data.dataset, job.split.test), trained.cut)
    return Fit(
        items,
        resources,
        trained.chosen,
        trained.choice.edges,
        trained.remarks,
        variants,
        trained.tried,
        coefficients=coefficient_count(model),
        ahead=None if job.ahead is None else _ahead(split_data, learner, trained, job.ahead),
    )


def _ahead(split_data: SplitData, learner: Learner, trained: Trained, rows: Ints) -> Items | None:
    """A model may be unable to look that far, and its blocks then get the test that holds for any learner."""
    try:
        parts = split_data.train_test(learner, trained.rows, rows, beliefs=True)
        output = output_of(trained.model, parts.test.copy(), beliefs=parts.beliefs)
        return split_data.decided(as_items(output, split_data.dataset, rows), trained.cut)
    except Exception:
        return None


class _Counter:
    """A file that only counts its bytes, since a forest can be as large as the memory that is left."""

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


def _candidates(split_data: SplitData, learner: Learner, job: Job, rows: Ints, choice: SearchResult) -> tuple[Fit, ...]:
    test = job.split.test
    candidates = learner.feasible(len(rows))
    if learner.space is not None and choice.tried:
        candidates = [one.settings for one in choice.tried]
    parameters = [learner.parameters(settings, len(rows)) for settings in candidates]
    parts = split_data.train_test(learner, rows, test, beliefs=True, number=job.number)
    outputs = outputs_for(_estimator(split_data, learner, job), parameters, parts)
    return tuple(
        Fit(
            split_data.decided(as_items(output, split_data.dataset, test), choice.found_for(settings).cut),
            {},
            plain(settings),
        )
        for settings, output in zip(candidates, outputs, strict=True)
    )


def _capacity(split_data: SplitData, learner: Learner, job: Job) -> Fit:
    variants = _candidates(split_data, learner, job, job.split.test, SearchResult({}))
    if (decision := split_data.decision) is not None:
        # This oracle has seen the test rows, so its threshold may too.
        weights = None if split_data.dataset.weights is None else split_data.dataset.weights[job.split.test]
        cuts = [decision.best_cut([one.items], weights, constant=False) for one in variants]
        variants = tuple(
            dataclasses.replace(one, items=decision.applied(one.items, cut))
            for one, cut in zip(variants, cuts, strict=True)
        )
    return dataclasses.replace(variants[0], variants=variants)


def _steps(split_data: SplitData, learner: Learner, job: Job) -> Fit:
    estimator = _estimator(split_data, learner, job)
    choice, rows = _tuned(split_data, learner, estimator, job)
    model = configured(estimator, learner.parameters(choice.settings, len(rows)))
    chosen = plain({key: value for key, value in choice.settings.items() if key != "rounds"})
    parts = split_data.train_test(learner, rows, job.split.test, beliefs=True)
    variants = tuple(
        Fit(split_data.decided(as_items(output, split_data.dataset, job.split.test)), {"fit-time": seconds}, chosen)
        for output, seconds in stages(model, parts, job.steps)
    )
    return dataclasses.replace(variants[-1], variants=variants)


_KINDS = {"nested": _fit, "with-candidates": _fit, "with-training": _fit, "steps": _steps, "capacity": _capacity}


def apply_rule(split_data: SplitData, learner: Learner, jobs: Sequence[Job]) -> list[Fit] | Failure:
    """Ask a plain function about all test rows of these jobs. Each row is asked once, since a call may cost money."""
    assert learner.rule is not None
    dataset = split_data.dataset
    rows = np.unique(np.concatenate([part for job in jobs for part in (job.split.test, job.ahead) if part is not None]))
    try:
        with (
            _leaving_unedited(split_data, learner),
            isolated(integer_seed(split_data.seed, learner.name), split_data.timeout),
            _watching_files(split_data, learner) as files,
        ):
            start = time.perf_counter()
            asked = take(raw_columns(dataset.inputs, learner.input), rows)
            answer = in_row_order(learner.rule(asked.copy()), asked)
            seconds = (time.perf_counter() - start) / len(rows)
        items = split_data.decided(as_items(output_of_rule(answer, dataset), dataset, rows))
    except (Exception, SystemExit, TimeIsUp) as error:
        return failure_of(split_data, learner, 0, error)

    def of_rows(some: Ints) -> Items:
        return items.take(np.searchsorted(rows, some))

    return [
        Fit(
            of_rows(job.split.test),
            {"fit-time": 0.0, "predict-time": seconds * len(job.split.test)},
            files=files,
            ahead=None if job.ahead is None else of_rows(job.ahead),
        )
        for job in jobs
    ]
