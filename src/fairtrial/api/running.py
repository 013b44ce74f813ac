"""`fairtrial.run` and `fairtrial.demo`."""

import dataclasses
import functools
import warnings
from typing import Any, Unpack, cast

from fairtrial.analysis.ranking import RANK_TESTS
from fairtrial.api.result import Result
from fairtrial.api.several import run_several
from fairtrial.api.study import Study
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.options import Location, RunOptions, checked
from fairtrial.core.record import Record
from fairtrial.experiment.scheduling import Effort
from fairtrial.files.experiments import experiment_of
from fairtrial.store.results import check_folder
from fairtrial.store.writing import check_writable, replacing


def run(X: Any, y: Any = None, **options: Unpack[RunOptions]) -> Result:
    """Compare learners on a table, tuned and tested on shared splits.

    `X` is a path, a frame, an array, a sparse matrix or an experiment file. Name the `target` column,
    or give its values as `y`. A list of paths or frames is several tables, across which learners are ranked.
    The keywords are the flags of `fairtrial run`.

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
    experiment = experiment_of(X, in_list=y is None)
    options = cast(RunOptions, experiment.options | given)
    effort = Effort(options.get("jobs"), options.get("progress"))
    several = len(experiment.tables) > 1
    # Across tables, a test of ranks is for the ranking, and any other for each table.
    ranking_test = several and Judging.of(options).test in RANK_TESTS
    each = [experiment.options | own | given for _, own in experiment.tables]
    each = [{key: value for key, value in own.items() if key != "test" or not ranking_test} for own in each]
    studies = [
        Study(source, cast(RunOptions, own), experiment.folder)
        for (source, _), own in zip(experiment.tables, each, strict=True)
    ]
    inputs = [X, *(path for study in studies for path in study.inputs)]
    if "out" in options:
        check_folder(options["out"], inputs)
    if "save_model" in options:
        if several:
            raise InputError("--save-model needs one table to fit on. Run that table on its own.")
        check_writable(options["save_model"], inputs)

    if several:
        record, predictions = run_several(
            studies, Judging.of({**options, "test": options["test"] if ranking_test else None}), effort
        )
    else:
        fits, failures = studies[0].fit(effort)
        record, predictions = studies[0].record(fits, failures), functools.partial(studies[0].predictions, fits)
    try:
        if "save_model" in options:
            record = _with_saved_model(record, studies[0], options["save_model"])
    finally:
        if "out" in options:
            Result(record, predictions).save(options["out"])
    for failure in record.failures:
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
