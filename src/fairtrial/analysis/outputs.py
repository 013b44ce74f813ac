"""Finished systems' outputs as evidence: for the whole, within each level of `--by`, and on independent samples."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from fairtrial.analysis.cross_validated import fold_evidence
from fairtrial.analysis.designs.folds import FoldEvidence, Folds
from fairtrial.analysis.designs.on_items import ItemEvidence, Statistics, statistics_of
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.designs.unpaired import SampleEvidence
from fairtrial.analysis.drafts import Draft
from fairtrial.analysis.few_carry import few_carry_in_levels
from fairtrial.analysis.followups.class_scores import type_scores
from fairtrial.analysis.followups.figure_data import item_differences, prediction_details
from fairtrial.analysis.followups.oracles import best_output_per_item, oracle
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.analysis.verdicts import judge
from fairtrial.core.arrays import Bools, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.details import Details
from fairtrial.core.results.judged import Oracle, Part
from fairtrial.core.wording import listing
from fairtrial.files.values.groups import group_codes
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.metric import Measure


class OutputComparison:
    """One metric. Its per-item statistics are computed once, for the whole and for every level."""

    def __init__(
        self, evaluation: Evaluation, scorable: Scorable, judging: Judging, folds: int | None, *, by_task: bool
    ) -> None:
        metric = scorable.metric
        if by_task and not metric.is_mean:
            raise InputError(
                f"--average task suits a mean of per-item scores, and {metric.name} is none. Use --by to see each task."
            )
        self._metric, self._judging, self._folds = metric, judging, folds
        self._evaluation, self._scorable, self._systems = evaluation, scorable, scorable.systems
        self._positive = scorable.options.positive
        self._classes = scorable.options.classes
        self._rows, self._sampling = _scored_items(evaluation, scorable)
        self._statistics = statistics_of(metric, scorable.systems)
        if folds is not None and evaluation.folding is None:
            plain = evaluation.groups is None and evaluation.weights is None and not evaluation.references
            if not (plain and metric.is_mean and all(len(runs) == 1 for runs in scorable.systems.values())):
                raise InputError(
                    "--folds takes one score for each fold and system, and compares their means. "
                    "Leave out --ref, --group, --weight and --metric; or name the column of folds with --fold."
                )

    def whole(self) -> Draft:
        return self._draft(self._statistics, self._sampling, self._rows, 1)

    def oracles(self, judged: Comparison) -> list[Oracle]:
        every = [items for runs in self._systems.values() for items in runs]
        found = oracle("best-per-item", None, judged, best_output_per_item(self._metric, every, self._sampling.weights))
        if not found:
            raise InputError(
                "--oracles needs two or more systems, and a metric by which one item's outputs can be "
                f"ranked, which {judged.name} may not be. Leave it out."
            )
        return found

    def details(self, judged: Comparison) -> Details:
        firsts = {system.name: self._systems[system.name][0] for system in judged.systems if system.score is not None}
        found = prediction_details(firsts, self._classes, self._positive, self._sampling.weights)
        found |= type_scores(self._metric, firsts, self._sampling.weights)
        if judged.pairs and self._folds is None and self._evaluation.folding is None:
            a, b = (self._statistics[name][0] for name in (judged.pairs[0].a, judged.pairs[0].b))
            found |= item_differences(self._metric, judged.pairs[0], a, b, self._evaluation, self._rows)
        return found

    def within(self, levels: Mapping[str, Bools]) -> tuple[list[Comparison | None], list[Notice]]:
        """Adjusted across all the levels. A level of one item has only scores, and one of a single group nothing."""
        drafts = {}
        for at, level in levels.items():
            rows = np.flatnonzero(level[self._rows])
            sampling = self._sampling.take(rows)
            if sampling.weights is not None and not np.ptp(sampling.weights if len(rows) else 0):
                sampling = dataclasses.replace(sampling, weights=None)
            if len(rows) == 1 or len(rows if sampling.groups is None else np.unique(sampling.groups)) > 1:
                statistics = {
                    name: runs if isinstance(runs, str) else [run[rows] for run in runs]
                    for name, runs in self._statistics.items()
                }
                drafts[at] = self._draft(statistics, sampling, self._rows[rows], len(levels))
        judged = dict(zip(drafts, judge(list(drafts.values()), self._judging), strict=True))
        return [judged.get(at) for at in levels], list(few_carry_in_levels(drafts, judged))

    def _draft(self, statistics: Statistics, sampling: Sampling, rows: Ints, parts: int) -> Draft:
        if self._evaluation.folding is not None:
            evidence = fold_evidence(self._evaluation, self._scorable, statistics, rows, self._judging.bounds)
            return draft_of(evidence, self._judging)
        n = len(rows)
        if self._folds is None:
            return draft_of(ItemEvidence(self._metric, statistics, sampling, parts), self._judging)
        if n % self._folds:
            raise InputError(
                f"There are {n} scores for each system, which is no multiple of --folds {self._folds}. "
                "Give a row for each fold of each repeat."
            )
        scores = {name: runs[0][:, 0] for name, runs in statistics.items() if not isinstance(runs, str)}
        folds = Folds(n // self._folds, self._folds, 1 / self._folds)
        return draft_of(FoldEvidence(Measure.of(self._metric), scores, folds), self._judging)


def by_level(evaluation: Evaluation, comparisons: Sequence[OutputComparison]) -> tuple[tuple[Part, ...], list[Notice]]:
    if evaluation.levels is None:
        return (), []
    names, codes = list(dict.fromkeys(evaluation.levels)), group_codes(evaluation.levels)
    if len(names) > max(len(codes) / 2, 2):
        raise InputError(
            f"--by has {len(names):,} different values for {len(codes):,} items. Name a column of domains or tasks."
        )
    levels = {name: codes == code for code, name in enumerate(names)}
    by_metric = [comparison.within(levels) for comparison in comparisons]
    found = zip(*(judged for judged, _ in by_metric), strict=True)
    parts = [
        Part(
            name,
            int(level.sum()),
            None if evaluation.groups is None else len(np.unique(evaluation.groups[level])),
            tuple(filter(None, metrics)),
        )
        for (name, level), metrics in zip(levels.items(), found, strict=True)
    ]
    notices = [notice for _, remarks in by_metric for notice in remarks]
    if small := [f'"{part.name}"' for part in parts if not part.metrics or part.n == 1]:
        message = (
            f"--by has no comparison for {listing(small)}: one item or group shows no uncertainty. "
            "It still counts in the whole."
        )
        notices.append(Notice("small-level", message))
    return tuple(sorted((part for part in parts if part.metrics), key=lambda part: part.name)), notices


def unpaired_draft(samples: Mapping[str, tuple[Evaluation, Scorable]], judging: Judging) -> Draft:
    each = {}
    for name, (evaluation, scorable) in samples.items():
        statistics = statistics_of(scorable.metric, scorable.systems)
        each[name] = ItemEvidence(scorable.metric, statistics, _scored_items(evaluation, scorable)[1])
    return draft_of(SampleEvidence(each, {name: len(evaluation) for name, (evaluation, _) in samples.items()}), judging)


def _scored_items(evaluation: Evaluation, scorable: Scorable) -> tuple[Ints, Sampling]:
    rows = np.arange(len(evaluation)) if scorable.rows is None else scorable.rows
    return rows, Sampling(evaluation.groups, evaluation.weights, evaluation.tasks).take(rows)
