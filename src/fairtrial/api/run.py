"""`fairtrial.run` and `fairtrial.demo`."""

import dataclasses
import functools
from typing import Any, Unpack, cast

from fairtrial.analysis.designs.on_datasets import RANK_TESTS
from fairtrial.api.options import parsed
from fairtrial.api.result import Result
from fairtrial.api.write_out import check_outputs, deliver
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.options import Execution, Location
from fairtrial.core.raw_options import RunOptions, checked
from fairtrial.core.record import Record
from fairtrial.files.experiment_file import experiment_of
from fairtrial.store.atomic import write_bytes
from fairtrial.workflows.ledger import with_declaration
from fairtrial.workflows.many_tables import run_several
from fairtrial.workflows.one_table import Study, with_target
from fairtrial.workflows.oracle_fits import with_oracles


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
    given = with_target(checked(options, RunOptions, "run"), y)
    experiment = experiment_of(X, in_list=y is None)
    options = cast(RunOptions, experiment.options | given)
    execution = parsed(Execution, options)
    several = len(experiment.tables) > 1
    # Across tables, a test of ranks is for the ranking, and any other for each table.
    ranking_test = several and parsed(Judging, options).test in RANK_TESTS
    each = [experiment.options | own | given for _, own in experiment.tables]
    each = [{key: value for key, value in own.items() if key != "test" or not ranking_test} for own in each]
    studies = [
        Study(source, cast(RunOptions, own), parsed(Judging, own), experiment.folder)
        for (source, _), own in zip(experiment.tables, each, strict=True)
    ]
    check_outputs(options, [X, *(path for study in studies for path in study.inputs)])
    if several:
        if alone := [flag for flag in ("save_model", "oracles", "oracle_input") if options.get(flag)]:
            raise InputError(f"--{alone[0].replace('_', '-')} is for one table. Run that table on its own.")
        record, predictions = run_several(
            studies, parsed(Judging, {**options, "test": options["test"] if ranking_test else None}), execution, options
        )
        return deliver(with_declaration(record, X, experiment, given), options, predictions)

    (study,) = studies
    fits, failures = study.fit(execution)
    record = study.looked_at(study.record(fits, failures), fits, options)
    record = with_declaration(with_oracles(record, study, fits, execution), X, experiment, given)
    try:
        if "save_model" in options:
            record = _with_saved_model(record, study, options["save_model"])
    finally:
        result = deliver(record, options, functools.partial(study.predictions, fits))
    return result


def _with_saved_model(record: Record, study: Study, path: Location) -> Record:
    import cloudpickle

    from fairtrial.experiment.saved_model import SavedModel

    ranked = (
        study.split_data.learners[system.name] for system in record.metrics[0].systems if system.score is not None
    )
    best = next((learner for learner in ranked if learner.rule is None), None)
    if best is None:
        raise InputError("--save-model found no scored learner that has a model to save. Leave it out.")
    model = SavedModel(study.split_data, best)
    write_bytes(path, cloudpickle.dumps(model))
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
