"""Which way people's scores and a judge's run, and the range of people's."""

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.judging import outside_bounds
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions, mentioned
from fairtrial.inputs.evaluation.human_labels import HUMAN, labels_of
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.direction import Subject, all_negative, directions_of
from fairtrial.metrics.metric import UNBOUNDED, UNIT, Measure


def human_measure(
    evaluation: Evaluation, judge: Scorable, options: CompareOptions
) -> tuple[Measure, bool, tuple[Notice, ...]]:
    """The estimates are on people's scale. Also gives whether the judge's is said to run the other way."""
    every = np.concatenate(list(map(labels_of, evaluation.runs)))
    given, bounds = every[~np.isnan(every)], options.judging.bounds
    if bounds is not None:
        _check_within(evaluation, bounds)
    name = (*mentioned(options.outputs.roles.human), "human")[0]
    of_people = Subject((name, judge.metric.name), negative=all_negative([given]))
    of_judge = Subject((evaluation.first.measure or "judge",), judge.metric.higher_is_better)
    people, model = directions_of([of_people, of_judge], options.scoring.directions)
    measure = Measure(judge.metric.name, True, bounds or (UNIT if np.isin(given, (0, 1)).all() else UNBOUNDED))
    return people.of(measure), people.higher_is_better != model.higher_is_better, people.notices


def _check_within(evaluation: Evaluation, bounds: tuple[float, float]) -> None:
    for name, (run,) in evaluation.systems.items():
        labels = labels_of(run)
        if len(rows := np.flatnonzero((labels < bounds[0]) | (labels > bounds[1]))):
            raise InputError(f"{run.columns[HUMAN]().place(rows[0])}: {outside_bounds(name, labels[rows[0]], bounds)}")
