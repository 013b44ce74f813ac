"""Scores or predictions that were cross-validated elsewhere, judged as a `run` on the same folds would be."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from fairtrial.analysis.designs.design import Analysis
from fairtrial.analysis.designs.folds import Folds, SplitScores, copied_splits, passes_of, scored_on_splits
from fairtrial.analysis.designs.held_out import HeldOutPredictions, held_out_within, unjudged_levels
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.analysis.designs.split_scores import OnSplitScores
from fairtrial.analysis.drafts import unscored
from fairtrial.analysis.run_metrics import ONE_CLASS, often_one_class
from fairtrial.analysis.score_ranges import known_range
from fairtrial.core.errors import InputError
from fairtrial.core.factor import count_distinct, determines, first_rows
from fairtrial.core.held_out import HeldOut
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import Part
from fairtrial.inputs.folds import Folding, held_out_in
from fairtrial.inputs.panel import Level, Panel, Sampling
from fairtrial.metrics.metric import Metric
from fairtrial.stats.skew import effective_count


class CrossValidation(PairedItems):
    flags = ("--fold", "--folds")
    refuses: ClassVar = {
        "--oracles": "the best system for each item is an upper bound on one test set, and folds are several",
        "--average benchmark": "each data set has folds of its own, and `rank` compares across data sets",
    }

    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        if panel.held_out is None:
            return OnSplitScores(_split_scores(panel, judging.bounds), judging)
        if panel.folding is not None:
            _check_classes(panel.metric, panel.held_out)
        return HeldOutPredictions().analysis(panel, judging)

    def within(self, panel: Panel, level: Level) -> Panel | None:
        folding = panel.folding
        assert folding is not None
        items = None if folding.of_scores else folding.items
        # A level of items, as in a run, may lie in few folds or in one. A level of whole repeats is none of items.
        of_items = items is not None and determines(items, level.among)
        in_every_fold = folding.take(np.flatnonzero(level.rows)).is_complete
        held_out = panel.held_out or (None if in_every_fold else _as_predictions(panel, folding))
        if items is not None and of_items and held_out is not None:
            firsts = first_rows(items)
            return held_out_within(Panel.of_fits(panel.metric, held_out), level.rows[firsts], level.among[firsts])
        if items is not None and not of_items:
            folding = dataclasses.replace(folding, items=None)
        part = super().within(
            dataclasses.replace(panel, scored=panel.statistics, folding=folding, held_out=None), level
        )
        if part is None or part.folding is None:
            return None
        part.folding.check_whole_passes(part.size)
        return part if _folds(part.folding, part.size, None) else None

    def about_levels(
        self, levels: Sequence[Level], parts: Sequence[Part], lacking: Sequence[tuple[Panel, list[str]]]
    ) -> Iterator[Notice]:
        alone = [level for level in levels if 1 in (level.n, level.groups)]
        yield from super().about_levels(alone, parts, lacking)
        said = {level.name for level in alone}
        yield from unjudged_levels([(panel, [name for name in names if name not in said]) for panel, names in lacking])

    def part(self, level: Level, panels: Sequence[Panel], metrics: tuple[Comparison, ...]) -> Part:
        in_one_fold = any(panel.held_out is not None and not panel.held_out.about_method for panel in panels)
        return Part(level.name, level.n, level.groups, metrics, about="models" if in_one_fold else None)


def _check_classes(metric: Metric, held_out: HeldOut) -> None:
    parts = [split.test for split in held_out.schedule.splits]
    if metric.averages_classes and not held_out.schedule.leaves_one_out and often_one_class(held_out.truth, parts):
        raise InputError(f"{metric.name} cannot be used: in some folds, {ONE_CLASS}. Use another --metric.")


def _as_predictions(panel: Panel, folding: Folding) -> HeldOut | None:
    """The items' scores in the form of held-out predictions, for a level that some folds lack."""
    runs = {name: runs[0] for name, runs in panel.outputs.items()}
    if not all(items.truth is None and isinstance(items.predicted, np.ndarray) for items in runs.values()):
        return None
    systems = {name: Items(items.predicted, items.predicted) for name, items in runs.items()}
    return held_out_in("", systems, folding, panel.sampling.groups, panel.sampling.weights, ())


def _folds(folding: Folding, rows: int, groups: int | None) -> Folds | None:
    """How the splits that are left relate. None if no pass has two of them."""
    if folding.splits is None or folding.is_complete:
        splits = rows if folding.splits is None else folding.count
        return Folds(splits // folding.folds, folding.folds, folding.test_share, folding.in_time, groups)
    splits, passes = count_distinct(folding.splits), count_distinct(folding.splits // folding.folds)
    if splits == passes:
        return None
    # Fewer folds to a pass may hold a larger share of the rows each, so they are taken to overlap that much.
    repeats, folds = (1, splits) if passes == 1 else (splits, 1)
    return Folds(repeats, folds, passes / splits, folding.in_time, groups)


def _split_scores(panel: Panel, bounds: tuple[float, float] | None) -> SplitScores:
    folding, metric = panel.folding, panel.metric
    assert folding is not None
    sampling = Sampling(panel.sampling.groups, panel.sampling.weights)
    folds = _folds(folding, panel.size, None if sampling.groups is None else count_distinct(sampling.groups))
    if folds is None:
        raise InputError(
            "Only one fold is left that all systems have, so nothing shows how folds vary. Score the rest."
        )
    if folding.splits is None:
        return SplitScores(panel.measure, panel.scores(), folds)
    if folding.of_scores and not metric.is_mean:
        raise InputError(f"Each fold has one score, so their means are compared. Leave out --metric {metric.name}.")
    parts = [np.flatnonzero(folding.splits == number) for number in np.unique(folding.splits)]
    runs = {name: found for name, found in panel.statistics.items() if not isinstance(found, str)}
    passes, span = None, None
    if folding.items is not None and not folding.of_scores and folding.is_complete:
        _, firsts, items = np.unique(folding.items, return_index=True, return_inverse=True)
        once, tested = sampling.take(firsts), [items[part] for part in parts]
        folds = dataclasses.replace(folds, copies=copied_splits(tested, folds.repeats))
        passes = passes_of(metric, tested, folds.repeats, once.groups, once.weights)
        span = known_range(metric, runs, sampling, bounds)
        span = span and dataclasses.replace(span, units=effective_count(once.unit_sizes(len(firsts))))
    by_split = {name: [found[0][part] for part in parts] for name, found in runs.items()}
    found = scored_on_splits(metric, by_split, [sampling.take(part).weights for part in parts], folds, passes)
    lacking = [unscored(name, metric.name, why) for name, why in panel.statistics.items() if isinstance(why, str)]
    return dataclasses.replace(found, unscored=[*found.unscored, *lacking], known_range=span)
