"""`fairtrial.run` and `fairtrial.demo`."""

import dataclasses
import functools
import warnings
from typing import Any, Unpack, cast

from fairtrial.api.result import Result
from fairtrial.api.study import Study
from fairtrial.core.errors import InputError
from fairtrial.core.options import Location, RunOptions, checked
from fairtrial.core.record import Record
from fairtrial.experiment.scheduling import Effort
from fairtrial.files.experiments import Experiment, is_experiment, read_experiment
from fairtrial.store.predictions import prediction_table
from fairtrial.store.results import check_folder
from fairtrial.store.writing import check_writable, replacing


def run(X: Any, y: Any = None, **options: Unpack[RunOptions]) -> Result:
    """Compare learners on a table, tuned and tested on shared splits.

    `X` is a path, a frame, an array, a sparse matrix or an experiment file. Name the `target` column,
    or give its values as `y`. The keywords are the flags of `fairtrial run`.

    A learner that fails is left out, with a RuntimeWarning and an entry under "failures".

    >>> from sklearn.datasets import load_iris
    >>> result = run(*load_iris(return_X_y=True), learners=["baseline", "knn:k=5"])
    >>> result.to_dict()["metrics"][0]["best"]
    ['knn:k=5']
    """
    given = checked(options, RunOptions, "run")
    if y is not None:
        if "target" in given:
            raise InputError("run got both y and target. Give one of them.")
        given["target"] = y
    experiment = read_experiment(X) if is_experiment(X) else Experiment([(X, {})], {})
    (source, own), *others = experiment.tables
    if others:
        raise InputError(f"{X} names several tables. Run one at a time.")
    options = cast(RunOptions, experiment.options | own | given)

    effort = Effort(options.get("jobs"), options.get("progress"))
    study = Study(source, options, experiment.folder)
    inputs = [X, source, *map(options.get, ("dev_data", "test_data", "cost")), *(spec.extra for spec in study.specs)]
    if "out" in options:
        check_folder(options["out"], inputs)
    if "save_model" in options:
        check_writable(options["save_model"], inputs)

    fits, failures = study.fit(effort)
    record = study.record(fits, failures)
    predictions = functools.partial(prediction_table, study.dataset, study.schedule.splits, fits)
    try:
        if "save_model" in options:
            record = _with_saved_model(record, study, options["save_model"])
    finally:
        if "out" in options:
            Result(record, predictions).save(options["out"])
    for failure in failures:
        warnings.warn(
            f"{failure.learner} failed on split {failure.split}: {failure.error}", RuntimeWarning, stacklevel=2
        )
    return Result(record, predictions)


def _with_saved_model(record: Record, study: Study, path: Location) -> Record:
    import cloudpickle

    from fairtrial.experiment.models import SavedModel

    ranked = (study.bench.learners[system.name] for system in record.metrics[0].systems if system.score is not None)
    best = next((learner for learner in ranked if learner.rule is None), None)
    if best is None:
        raise InputError("--save-model found no scored learner that has a model to save. Leave it out.")
    model = SavedModel(study.bench, best)
    with replacing(path) as scratch:
        scratch.write_bytes(cloudpickle.dumps(model))
    return dataclasses.replace(
        record, model={"learner": best.name, "path": str(path), "rows": model.rows, "chosen": model.settings}
    )


def demo(**options: Unpack[RunOptions]) -> Result:
    """Compare four learners on the Wisconsin breast cancer data that ships with scikit-learn."""
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    table = data.data.assign(diagnosis=data.target_names[data.target])
    table.attrs["name"] = "Wisconsin breast cancer"
    usual: RunOptions = {"target": "diagnosis", "learners": "baseline,linear,knn,tree"}
    return run(table, **(usual | checked(options, RunOptions, "demo")))
