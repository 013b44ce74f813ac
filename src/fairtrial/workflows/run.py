"""The steps of `run`."""

import dataclasses
import functools

from fairtrial.core.errors import InputError
from fairtrial.core.options import Experiment, Location
from fairtrial.core.results.judged import ModelFile, RunRecord
from fairtrial.experiment.prefitted.shared_state import stores_put_back
from fairtrial.store.atomic import write_bytes
from fairtrial.store.marks import marked
from fairtrial.workflows.ledger import with_declaration
from fairtrial.workflows.many_tables import run_on_tables
from fairtrial.workflows.one_table import Study
from fairtrial.workflows.oracle_fits import with_oracles
from fairtrial.workflows.write_out import Outcome, check_destination, check_model_file, write_out


def run_experiment(experiment: Experiment) -> Outcome:
    if len(experiment.tables) > 1:
        return run_on_tables(experiment)
    ((source, options),) = experiment.tables
    study = Study(source, options, experiment.folder)
    inputs = [experiment.file, *study.inputs]
    check_destination(options.destination, inputs)
    if options.save_model is not None:
        check_model_file(options.save_model, options.destination, inputs)

    fits, failures = study.fit()
    record = study.run_record(fits, failures)
    record = with_declaration(with_oracles(record, study, fits), experiment)
    try:
        if options.save_model is not None:
            record = _with_saved_model(record, study, options.save_model)
    finally:
        # The verdicts are worth keeping even if the last fit fails.
        outcome = write_out(record, options.destination, functools.partial(study.predictions, fits))
    return outcome


def _with_saved_model(record: RunRecord, study: Study, path: Location) -> RunRecord:
    import cloudpickle

    from fairtrial.experiment.models import SavedModel

    ranked = (study.learners[system.name] for system in record.metrics[0].systems if system.score is not None)
    best = next((learner for learner in ranked if learner.rule is None), None)
    if best is None:
        raise InputError("--save-model found no scored learner that has a model to save. Leave it out.")
    with stores_put_back(best.recipe.estimator):
        model = SavedModel.trained(study.split_data, best, study.table, study.options.table.reading)
        content = marked(cloudpickle.dumps(model), "pickle")
    check_model_file(path, study.options.destination, ())
    write_bytes(path, content)
    return dataclasses.replace(record, model=ModelFile(best.name, str(path), model.rows, model.settings))
