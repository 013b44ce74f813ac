"""Plain functions that learn nothing. Each is asked about a row once, since a call may cost money."""

import time
from collections.abc import Sequence

import numpy as np

from fairtrial.core.notices import Failure
from fairtrial.core.predictions import Fit
from fairtrial.core.seeds import integer_seed
from fairtrial.experiment.features.input_form import raw_columns
from fairtrial.experiment.fit_context import TimeIsUp, isolated
from fairtrial.experiment.fit_one import failure_of, watching_files
from fairtrial.experiment.fitting.train_test import take
from fairtrial.experiment.job import Job
from fairtrial.experiment.labelled_answers import in_row_order
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.model_output import as_items, output_of_rule
from fairtrial.experiment.split_data import SplitData


def apply_rule(split_data: SplitData, learner: Learner, jobs: Sequence[Job]) -> list[Fit] | Failure:
    assert learner.rule is not None
    dataset = split_data.dataset
    rows = np.unique(np.concatenate([job.split.test for job in jobs]))
    try:
        with (
            isolated(integer_seed(split_data.seed, learner.name), split_data.timeout),
            watching_files(split_data, learner) as files,
        ):
            start = time.perf_counter()
            asked = take(raw_columns(dataset.inputs, learner.input), rows)
            answer = in_row_order(learner.rule(asked.copy()), asked)
            seconds = (time.perf_counter() - start) / len(rows)
        items = split_data.decided(as_items(output_of_rule(answer, dataset), dataset, rows))
    except (Exception, SystemExit, TimeIsUp) as error:
        return failure_of(split_data, learner, 0, error)
    return [
        Fit(
            items.take(np.searchsorted(rows, job.split.test)),
            {"fit-time": 0.0, "predict-time": seconds * len(job.split.test)},
            files=files,
        )
        for job in jobs
    ]
