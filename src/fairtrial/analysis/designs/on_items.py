"""Finished systems on one set of test items."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.cautions import reliability_notices
from fairtrial.analysis.designs.differences import on_differences, with_tally
from fairtrial.analysis.drafts import (
    Contrast,
    Draft,
    best_first,
    contrast,
    identical,
    pairs_of,
    scored,
    unscored,
    untested,
)
from fairtrial.analysis.resampling.intervals import Estimate, Spread
from fairtrial.analysis.resampling.permutation import permutation_p
from fairtrial.analysis.resampling.units import Sampling, panel_of
from fairtrial.core.arrays import Floats, Matrix
from fairtrial.core.judging import DEFAULT_RESAMPLES, Judging
from fairtrial.core.predictions import Items
from fairtrial.core.record import Comparison, Notice, System
from fairtrial.core.seeds import generator
from fairtrial.core.wording import listing
from fairtrial.metrics.metric import Metric, UndefinedScoreError
from fairtrial.stats.inference import Inference, student
from fairtrial.stats.proportions import mcnemar, paired_equivalence_p, wilson
from fairtrial.stats.roc import Placements, auc_difference, auc_interval, placements
from fairtrial.stats.samples import differences, variance

Evidence = Mapping[str, list[Matrix] | str]
"""For each system, the statistics of each of its runs, or why it has none."""

_FUNCTION_RESAMPLES = 1_000


def evidence_of(metric: Metric, systems: Mapping[str, Sequence[Items]]) -> Evidence:
    found: dict[str, list[Matrix] | str] = {}
    for name, runs in systems.items():
        try:
            found[name] = [metric.statistics(items) for items in runs]
        except UndefinedScoreError as why:
            found[name] = str(why)
    return found


def compare_items(metric: Metric, evidence: Evidence, sampling: Sampling, judging: Judging, parts: int = 1) -> Draft:
    """`parts` is how many such comparisons will be adjusted together."""
    runs, lacking = {}, {name: why for name, why in evidence.items() if isinstance(why, str)}
    for name, rows in evidence.items():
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
        return Draft(Comparison(metric.name, metric.higher_is_better, "none", tuple(systems), (), ()), [], notices)

    if next(iter(runs.values()))[0].shape[0] < 2:
        return _one_item(metric, runs, judging, systems, notices)
    with np.errstate(all="ignore"):
        trial = ItemComparison(metric, runs, sampling, judging, parts)
        ranked = best_first([*map(trial.system, runs), *systems], metric.higher_is_better)
        pairs = pairs_of(ranked, judging.baseline)
        contrasts = list(trial.contrasts(pairs))
        notices += trial.notices(pairs)
    return Draft(
        Comparison(metric.name, metric.higher_is_better, trial.test, ranked, (), (), *trial.methods()),
        contrasts,
        notices,
    )


def _one_item(
    metric: Metric, runs: Mapping[str, Sequence[Matrix]], judging: Judging, absent: list[System], notices: list[Notice]
) -> Draft:
    why = "one item shows no uncertainty"
    scores = {name: float(np.mean([metric.score_rows(rows) for rows in own])) for name, own in runs.items()}
    systems = best_first(
        [*(System(name, score, None, None, None, note=why) for name, score in scores.items()), *absent],
        metric.higher_is_better,
    )
    contrasts = [untested(a, b, scores[a] - scores[b], why) for a, b in pairs_of(systems, judging.baseline)]
    return Draft(Comparison(metric.name, metric.higher_is_better, "none", systems, (), ()), contrasts, notices)


class ItemComparison:
    """The test and the intervals that suit one metric on these items."""

    def __init__(
        self, metric: Metric, runs: Mapping[str, Sequence[Matrix]], sampling: Sampling, judging: Judging, parts: int = 1
    ) -> None:
        self._metric, self._runs, self._sampling, self._judging = metric, runs, sampling, judging
        self._owner = np.repeat(list(runs), list(map(len, runs.values())))
        every = [rows for own in runs.values() for rows in own]
        self._seeded = len(every) > len(runs)
        plain = sampling.groups is None and sampling.weights is None and sampling.overlap == 1 and not self._seeded
        self._binary = plain and metric.is_mean and all(((rows[:, 0] == 0) | (rows[:, 0] == 1)).all() for rows in every)
        curve = plain and metric.name == "auc" and not metric.costly and every[0].shape[1] == 2
        curve = curve and 2 <= int(every[0][:, 0].sum()) <= len(every[0]) - 2
        self.test = judging.test_among(
            *tests_for(metric, sampling, seeded=self._seeded, binary=self._binary, curve=curve)
        )

        pairs = parts * (math.comb(len(runs), 2) if judging.baseline is None else len(runs) - 1)
        self._asked, self._swaps = resamples_for(metric, judging, pairs)
        self._drew_swaps = False
        self._panel = panel_of(metric, every, sampling)
        self._placed: dict[str, Placements] = {}
        if self.test == "delong":
            self._placed = {name: placements(own[0][:, 0] == 1, own[0][:, 1]) for name, own in runs.items()}
        else:
            self._spread = Spread(self._panel, metric, sampling, self._asked, generator(judging.seed, "bootstrap"))

    def methods(self) -> tuple[str, int | None]:
        """The kind of interval, and the number of resamples if any were drawn."""
        if self.test == "delong":
            return "delong", None
        plain_mean = self._metric.is_mean and self._sampling.groups is None
        interval = "wilson" if self._binary else "t" if plain_mean else self._spread.method
        return (
            interval,
            self._swaps if self._drew_swaps else self._asked if interval == "bootstrap" else None,
        )

    def system(self, name: str) -> System:
        alpha, metric = self._judging.alpha, self._metric
        if self.test == "delong":
            return scored(name, auc_interval(self._placed[name], alpha), metric.bounds)
        own = self._spread.scores[self._owner == name]
        try:
            interval = self.estimate(name).interval
        except UndefinedScoreError as why:
            return System(name, float(own.mean()), None, None, None, note=f"no interval: {why}")
        if self._binary:
            outcomes = self._runs[name][0][:, 0]
            interval = dataclasses.replace(
                wilson(int(outcomes.sum()), len(outcomes), alpha=alpha, poisson_edge=True), se=interval.se
            )
        return dataclasses.replace(
            scored(name, interval, metric.bounds), run_scores=tuple(own.tolist()) if len(own) > 1 else ()
        )

    def estimate(self, a: str, b: str | None = None) -> Estimate:
        """Of a system's score, or of its lead over another. Runs are averaged, and add their own variance."""
        shares, seeds = np.zeros(len(self._owner)), []
        for name, sign in ((a, 1), (b, -1)):
            own = self._owner == name
            shares[own] = sign / max(own.sum(), 1)
            if own.sum() > 1:
                seeds.append((variance(self._spread.scores[own]) / own.sum(), own.sum() - 1.0))
        return self._spread.estimate(shares, self._judging.alpha, seeds)

    def contrasts(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        permuted: Sequence[float | None] = [None] * len(pairs)
        if self.test == "permutation" and self._binary:
            permuted = [mcnemar(self._values(a), self._values(b)).p for a, b in pairs]
        elif self.test == "permutation":
            places = [(self._place(a), self._place(b)) for a, b in pairs]
            permuted, self._drew_swaps = permutation_p(
                self._panel, self._spread.scores, places, self._swaps, generator(self._judging.seed, "swaps")
            )
        for (a, b), p in zip(pairs, permuted, strict=True):
            try:
                found = self._delong(a, b) if self.test == "delong" else self._contrast(a, b, p)
            except UndefinedScoreError as why:
                found = untested(
                    a,
                    b,
                    float(self._spread.scores[self._owner == a].mean() - self._spread.scores[self._owner == b].mean()),
                    str(why),
                )
            if self._metric.is_mean:
                found = with_tally(found, differences(self._values(a), self._values(b)), self._metric.higher_is_better)
            yield found

    def _contrast(self, a: str, b: str, permuted: float | None) -> Contrast:
        judging, found = self._judging, self.estimate(a, b)
        interval, direction = found.interval, None
        test = student(interval.estimate, interval.se, df=found.df, alpha=judging.alpha)
        spread = dataclasses.replace(test, low=interval.low, high=interval.high)
        if permuted is not None:
            test = Inference(interval.estimate, permuted)
        elif self.test in ("wilcoxon", "sign"):
            test, parts = on_differences(self.test, differences(self._unit_values(a), self._unit_values(b)), judging)
            direction = float(parts.sum())
        if not self._binary or self.test == "t":
            return contrast((a, b), spread, judging, test=test, direction=direction, influence=found.influence)

        exact = mcnemar(self._values(a), self._values(b), alpha=judging.alpha)
        paired = contrast(
            (a, b), exact, judging, test=None if self.test == "mcnemar" else test, influence=found.influence
        )
        if judging.margin is None:
            return paired
        gaps = self._values(a) - self._values(b)
        return paired.changed(
            p_equivalence=paired_equivalence_p(int((gaps > 0).sum()), int((gaps < 0).sum()), len(gaps), judging.margin)
        )

    def _delong(self, a: str, b: str) -> Contrast:
        first, second = self._placed[a], self._placed[b]
        gaps = [mine - theirs for mine, theirs in zip(first, second, strict=True)]
        influence = np.concatenate([(side - side.mean()) / len(side) for side in gaps])
        return contrast((a, b), auc_difference(first, second, self._judging.alpha), self._judging, influence=influence)

    def notices(self, pairs: Sequence[tuple[str, str]]) -> list[Notice]:
        found = [
            identical(a, b, self._sampling.unit)
            for a, b in pairs
            if not self._seeded and not len(self._panel.differing(self._place(a), self._place(b)))
        ]
        if self._seeded and (single := [name for name, own in self._runs.items() if len(own) == 1]):
            message = (
                f"With one run of {listing(single, 4)}, its variation from seed to seed is unknown and counts as none."
            )
            found.append(Notice("single-run", message))
        if two := [name for name, own in self._runs.items() if len(own) == 2]:
            message = (
                f"With two runs of {listing(two, 4)}, the interval of its own score may be too narrow. "
                "Three are enough."
            )
            found.append(Notice("few-runs", message))
        if self._judging.resamples and self._drew_swaps and self._swaps > self._asked:
            message = (
                f"--resamples {self._asked} could not reach a verdict on so many pairs; {self._swaps:,} were drawn."
            )
            found.append(Notice("more-resamples", message))
        values = {name: self._values(name) for name in self._runs} if self._metric.is_mean and not self._binary else {}
        return found + list(reliability_notices(self._metric, self._sampling, int(self._panel.counts.sum()), values))

    def _place(self, name: str) -> int:
        return int(np.argmax(self._owner == name))

    def _values(self, name: str) -> Floats:
        """Of a plain mean: each item's score, averaged over the runs."""
        values: Floats = np.mean([rows[:, 0] for rows in self._runs[name]], axis=0)
        return values

    def _unit_values(self, name: str) -> Floats:
        if self._sampling.groups is None:
            return self._values(name)
        group = np.unique(self._sampling.groups, return_inverse=True)[1]
        return np.bincount(group, self._values(name)) / np.bincount(group)


def tests_for(
    metric: Metric, sampling: Sampling, *, seeded: bool, binary: bool, curve: bool
) -> tuple[tuple[str, ...], str]:
    """The tests that are valid here, the default first, and the situation in words."""
    if seeded:
        return ("t",), "several runs of a system"
    tests = ("mcnemar",) * binary + ("delong",) * curve + ("permutation", "t")
    tests += ("wilcoxon", "sign") * (metric.is_mean and sampling.weights is None)
    kind = "grouped" if sampling.groups is not None else "weighted" if sampling.weights is not None else "these"
    return tests, f"{metric.name} on {kind} test {sampling.unit}s"


def resamples_for(metric: Metric, judging: Judging, pairs: int) -> tuple[int, int]:
    """For the bootstrap and for the permutation test, whose least p must survive the adjustment for all pairs."""
    asked = judging.resamples or (_FUNCTION_RESAMPLES if metric.costly else DEFAULT_RESAMPLES)
    return asked, max(asked, math.ceil(4 * (1 if judging.adjust == "none" else pairs) / judging.alpha))
