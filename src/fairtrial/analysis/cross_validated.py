"""Outputs that come from cross-validation, as the evidence that a `run` on the same folds would have."""

import numpy as np

from fairtrial.analysis.designs.on_fits import FitEvidence
from fairtrial.analysis.designs.on_folds import FoldEvidence, Folds
from fairtrial.analysis.designs.on_items import Statistics
from fairtrial.analysis.drafts import unscored
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.core.errors import InputError
from fairtrial.core.plan import Plan
from fairtrial.inputs.evaluation.folded import Folding
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.inputs.held_out_rows import PredictionRows, held_out_of
from fairtrial.metrics.metric import Measure, Metric, UndefinedScoreError


def fold_evidence(
    evaluation: Evaluation, scorable: Scorable, statistics: Statistics, rows: Ints
) -> FitEvidence | FoldEvidence:
    """Of some rows, whose `statistics` these are. Predicted labels and numbers show more than each fold's score."""
    folding, metric = evaluation.folding, scorable.metric
    assert folding is not None
    splits = folding.splits[rows]
    sampling = Sampling(evaluation.groups, evaluation.weights).take(rows)
    groups, weights = sampling.groups, sampling.weights
    if len(np.unique(splits)) < folding.count:
        raise InputError("--by has a level that some fold lacks, so the folds cannot be paired. Leave out --by.")
    if scorable.family is not None and folding.items is not None:
        systems = {name: runs[0].take(rows) for name, runs in scorable.systems.items()}
        found = PredictionRows(systems, folding.items[rows], splits, scorable.options.classes, groups, weights)
        return FitEvidence(metric, held_out_of(evaluation.first.name, found, _plan(folding)))

    if folding.of_scores and not metric.is_mean:
        raise InputError(f"Each fold has one score, so their means are compared. Leave out --metric {metric.name}.")
    scores, lacking = {}, []
    for name, runs in statistics.items():
        try:
            scores[name] = _split_scores(metric, runs, splits, weights)
        except UndefinedScoreError as why:
            lacking.append(unscored(name, metric.name, str(why)))
    count = None if groups is None else len(np.unique(groups))
    folds = Folds(folding.count // folding.folds, folding.folds, 1 / folding.folds, groups=count)
    return FoldEvidence(Measure.of(metric), scores, folds, lacking)


def _plan(folding: Folding) -> Plan:
    if folding.of_scores and folding.count == folding.folds:
        return Plan("loo")
    return Plan("folds", folding.count // folding.folds, folding.folds)


def _split_scores(metric: Metric, runs: list[Matrix] | str, splits: Ints, weights: Floats | None) -> Floats:
    if isinstance(runs, str):
        raise UndefinedScoreError(runs)
    scores = []
    for number in range(splits.max() + 1):
        part = np.flatnonzero(splits == number)
        try:
            scores.append(metric.score_rows(runs[0][part], None if weights is None else weights[part]))
        except UndefinedScoreError as why:
            raise UndefinedScoreError(f"on split {number + 1}, {why}") from None
    return np.array(scores)
