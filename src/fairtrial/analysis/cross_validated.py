"""Outputs that come from cross-validation, as the evidence that a `run` on the same folds would have."""

import dataclasses

import numpy as np

from fairtrial.analysis.designs.folds import FoldEvidence, Folds, scored_on_splits
from fairtrial.analysis.designs.on_fits import FitEvidence
from fairtrial.analysis.designs.on_items import Statistics
from fairtrial.analysis.designs.passes import copied_splits, passes_of
from fairtrial.analysis.drafts import unscored
from fairtrial.analysis.known_range import known_range
from fairtrial.analysis.one_class_folds import check_classes_of_folds
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.plan import Plan
from fairtrial.inputs.evaluation.folded import Folding
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.inputs.held_out_rows import PredictionRows, held_out_of
from fairtrial.stats.skew import effective_count


def fold_evidence(
    evaluation: Evaluation, scorable: Scorable, statistics: Statistics, rows: Ints, bounds: tuple[float, float] | None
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
        found = PredictionRows(
            systems,
            folding.items[rows],
            splits,
            scorable.options.classes,
            groups,
            weights,
            splits if folding.in_time else None,
        )
        held_out = held_out_of(evaluation.first.name, found, _plan(folding))
        check_classes_of_folds(metric, held_out)
        return FitEvidence(metric, held_out)

    if folding.of_scores and not metric.is_mean:
        raise InputError(f"Each fold has one score, so their means are compared. Leave out --metric {metric.name}.")
    count = None if groups is None else len(np.unique(groups))
    folds = Folds(folding.count // folding.folds, folding.folds, 1 / folding.folds, folding.in_time, count)
    parts = [np.flatnonzero(splits == number) for number in range(folding.count)]
    passes, span = None, None
    runs = {name: found for name, found in statistics.items() if not isinstance(found, str)}
    if folding.items is not None and not folding.of_scores:
        _, firsts, items = np.unique(folding.items[rows], return_index=True, return_inverse=True)
        once = sampling.take(firsts)
        tested = [items[part] for part in parts]
        folds = dataclasses.replace(folds, copies=copied_splits(tested, folds.repeats))
        passes = passes_of(metric, tested, folds.repeats, once.groups, once.weights)
        span = known_range(metric, runs, sampling, bounds)
        span = span and dataclasses.replace(span, units=effective_count(once.unit_sizes(len(firsts))))
    by_split = {name: [found[0][part] for part in parts] for name, found in runs.items()}
    evidence = scored_on_splits(metric, by_split, [sampling.take(part).weights for part in parts], folds, passes)
    lacking = [unscored(name, metric.name, why) for name, why in statistics.items() if isinstance(why, str)]
    return dataclasses.replace(evidence, unscored=[*evidence.unscored, *lacking], known_range=span)


def _plan(folding: Folding) -> Plan:
    if folding.of_scores and folding.count == folding.folds:
        return Plan("loo")
    return Plan("folds", folding.count // folding.folds, folding.folds)
