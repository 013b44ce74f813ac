"""Finished systems on one set of test items."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.item_comparison import ItemComparison
from fairtrial.analysis.drafts import (
    Draft,
    best_first,
    pairs_of,
    unscored,
    untested,
)
from fairtrial.analysis.few_carry import few_carry_notices
from fairtrial.analysis.known_range import deciding_items, known_range
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.analysis.tests.registry import NO_TEST
from fairtrial.core.arrays import Matrix
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.progress_log import reported
from fairtrial.core.results.comparison import Comparison, System
from fairtrial.metrics.metric import Measure, Metric, UndefinedScoreError

Statistics = Mapping[str, list[Matrix] | str]
"""For each system, the statistics of each of its runs, or why it has none."""


@dataclass(frozen=True, eq=False)
class ItemEvidence:
    metric: Metric
    statistics: Statistics
    sampling: Sampling
    parts: int = 1
    """How many such comparisons will be adjusted together."""

    @property
    def measure(self) -> Measure:
        return Measure.of(self.metric)


def statistics_of(metric: Metric, systems: Mapping[str, Sequence[Items]]) -> Statistics:
    found: dict[str, list[Matrix] | str] = {}
    for name, runs in reported(systems.items(), len(systems), f"scoring the systems on {metric.name}"):
        try:
            found[name] = [metric.statistics(items) for items in runs]
        except UndefinedScoreError as why:
            found[name] = str(why)
    return found


def compare_items(evidence: ItemEvidence, judging: Judging) -> Draft:
    metric, sampling = evidence.metric, evidence.sampling
    runs, lacking = {}, {name: why for name, why in evidence.statistics.items() if isinstance(why, str)}
    for name, rows in evidence.statistics.items():
        try:
            if not isinstance(rows, str):
                for run in rows:
                    metric.score_rows(run, sampling.weights)
                runs[name] = rows
        except UndefinedScoreError as why:
            lacking[name] = str(why)
    absent = [unscored(name, metric.name, why) for name, why in lacking.items()]
    systems, notices = [system for system, _ in absent], [notice for _, notice in absent]
    if not runs:
        return Draft(
            Comparison(metric.name, metric.higher_is_better, NO_TEST.label, tuple(systems), (), ()), [], notices
        )
    if next(iter(runs.values()))[0].shape[0] < 2:
        return _one_item(metric, runs, judging, systems, notices)

    with np.errstate(all="ignore"):
        items = ItemComparison(metric, runs, sampling, judging, evidence.parts)
        ranked = best_first([*map(items.system, runs), *systems], metric.higher_is_better)
        pairs = pairs_of(ranked, judging.baseline)
        contrasts = list(items.contrasts(pairs))
        notices += items.notices(contrasts)
        tails = {name: found for name in runs if judging.claims and (found := items.score_tails(name))}
    comparison = Comparison(
        metric.name, metric.higher_is_better, items.test.label, ranked, (), (), items.interval, items.resamples
    )
    counts = {name: min(map(metric.rests_on, rows)) for name, rows in runs.items()} if metric.rests_on else {}
    groups = len(np.unique(sampling.groups)) if counts and sampling.groups is not None else None
    draft = Draft(
        comparison,
        contrasts,
        notices,
        tails,
        known_range(metric, runs, sampling, judging.bounds),
        deciding_items(counts, metric.bounds, groups),
        takes_bounds=metric.is_mean and sampling.unit == "item",
    )
    with np.errstate(all="ignore"):
        carried = list(few_carry_notices(draft, items.unit_parts, counts, sampling, judging.alpha))
    return dataclasses.replace(draft, notices=[*notices, *carried])


def _one_item(
    metric: Metric, runs: Mapping[str, Sequence[Matrix]], judging: Judging, absent: list[System], notices: list[Notice]
) -> Draft:
    why = "one item shows no uncertainty"
    scores = {
        name: float(np.mean([metric.score_rows(rows) for rows in system_runs])) for name, system_runs in runs.items()
    }
    systems = best_first(
        [*(System(name, score, None, None, None, note=why) for name, score in scores.items()), *absent],
        metric.higher_is_better,
    )
    contrasts = [untested(a, b, scores[a] - scores[b], why) for a, b in pairs_of(systems, judging.baseline)]
    return Draft(Comparison(metric.name, metric.higher_is_better, NO_TEST.label, systems, (), ()), contrasts, notices)
