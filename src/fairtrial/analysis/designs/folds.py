"""How splits relate to each other, and the scores of systems on them."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.class_shares import ShareEffects
from fairtrial.analysis.drafts import unscored
from fairtrial.analysis.resampling.units import item_parts
from fairtrial.analysis.score_ranges import KnownRange
from fairtrial.analysis.significance import Situation, StatisticalTest, Variance
from fairtrial.analysis.significance_tests import choose_test
from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.core.errors import InputError
from fairtrial.core.factor import distinct
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import System
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import Measure, Metric, UndefinedScoreError
from fairtrial.stats.inference import Inference, satterthwaite, student
from fairtrial.stats.instability import Spread, spread_over_repeats
from fairtrial.stats.samples import variance
from fairtrial.stats.t_tests import corrected_se, halves_se

MOST_BLOCKS, FEW_SPLITS = 10, 5
_STRENGTH, _FOR_ONE_PASS = "2", "1.4"
"""What the default multiplies the correction for overlap by where it cannot measure instability, and so must hold
for unstable learners. The scores of one pass over single rows show more of that noise, and few splits have so
few degrees of freedom that they need no more."""
_USUALLY = 1.8
"""The variance of a cross-validated score, as a multiple of that of one pass of independent folds."""
_FEWEST_UNITS = 20
"""With fewer rows or groups, the test of instability is too eager for 1-NN, and the corrected t is not."""


@dataclass(frozen=True)
class Folds:
    """How the splits relate to each other."""

    repeats: int
    folds: int
    test_share: float
    in_time: bool = False
    groups: int | None = None
    halves: bool = False
    copies: tuple[int, ...] | None = None
    """Where repeats share their folds, a number for each split that its copies share. Copies show only the seeds."""
    shared_past: Mapping[str, Mapping[str, float]] = dataclasses.field(default_factory=dict)
    """As held-out predictions in time have it."""

    @property
    def distinct_repeats(self) -> int:
        return self.repeats if self.copies is None else len(set(self.copies)) // self.folds

    def test(self, judging: Judging, *, by_rows: bool = False) -> StatisticalTest:
        """`by_rows` says that each row's part in the scores is known, in several passes."""
        if self.halves:
            return choose_test(judging, [Situation.HALVES], "folds within halves")
        if self.in_time:
            return choose_test(judging, [Situation.BLOCKS_IN_TIME], "a plan in time")
        if by_rows:
            test = choose_test(judging, [Situation.PASSES, Situation.FOLDS], "repeated folds")
        else:
            test = choose_test(judging, [Situation.FOLDS], "scores on folds")
        repeats = self.distinct_repeats
        if judging.test is None and not by_rows and repeats * self.folds > FEW_SPLITS:
            return dataclasses.replace(test, strength=_STRENGTH if repeats > 1 or self.groups else _FOR_ONE_PASS)
        if test.plan and (self.repeats, self.folds) != (test.plan.repeats, test.plan.folds):
            raise InputError(
                f"--test {test.name} needs {test.plan.repeats} repeats of {test.plan.folds} folds. "
                f"Use --plan {test.plan}, or another test."
            )
        return test

    def likely_se(self, values: Floats) -> float | None:
        """For a learner of middling stability, where the tests must hold for the least stable."""
        if self.in_time or self.halves:
            return None
        return math.sqrt(_USUALLY * max(self.test_share, 1 / len(values)) * variance(values))

    def unstable_share(self, a: str, b: str | None) -> float:
        """In time. Where nothing has measured it, the learners are taken to be as unstable as any."""
        return 1 if b is None else self.shared_past.get(min(a, b), {}).get(max(a, b), 1)

    def mean(
        self, values: Floats, alpha: float, test: StatisticalTest, hidden: float = 0, unstable: float = 1
    ) -> Inference:
        """With the corrected standard error, unless the test takes the splits as independent.

        `hidden` is a further variance, which the splits cannot show.
        """
        units = values if self.copies is None else np.bincount(self.copies, values) / np.bincount(self.copies)
        if self.in_time and len(values) > MOST_BLOCKS:
            # Short neighbouring blocks are too much alike to count as independent.
            units = np.array([block.mean() for block in np.array_split(values, MOST_BLOCKS)])
        share = 0 if test.variance is Variance.INDEPENDENT else self.test_share
        if self.in_time:
            # This test share multiplies the variance by 1 + `unstable`.
            share = unstable / (len(units) + unstable) if test.variance is Variance.OVERLAP else 0
        se, df = corrected_se(units, share, float(test.strength or 1)), len(units) - 1.0
        if self.copies is not None:
            of_seeds = variance(values.reshape(self.repeats, -1).mean(axis=1)) / self.repeats
            se, df = satterthwaite([(se**2, df), (of_seeds, self.repeats - 1.0)]) if of_seeds else (se, df)
        if self.halves:
            se, df = halves_se(values.reshape(self.repeats, 2, -1).mean(axis=2)), self.repeats
        return student(
            float(values.mean()),
            math.hypot(se, math.sqrt(hidden)),
            df=min(df, (self.groups or math.inf) - 1),
            alpha=alpha,
        )


@dataclass(frozen=True, eq=False)
class Passes:
    repeats: int
    tested: Sequence[Ints]
    """The rows of each split, pass by pass."""
    sampling: Sampling

    @functools.cached_property
    def sizes(self) -> Floats:
        return self.sampling.unit_sizes(sum(map(len, self.tested)) // self.repeats)

    def parts(self, metric: Metric, statistics: Sequence[Matrix], scores: Floats) -> Floats | None:
        """A row for each pass and a column for each row of the table. None where some fold is too small to tell."""
        folds = len(self.tested) // self.repeats
        parts = np.empty((self.repeats, sum(map(len, self.tested[:folds]))))
        for split, (rows, values) in enumerate(zip(self.tested, statistics, strict=True)):
            weights = self.sampling.take(rows).weights
            parts[split // folds, rows] = item_parts(metric, values, weights, float(scores.mean())) / folds
        return parts if np.isfinite(parts).all() else None

    def spread(self, scores: Floats, parts: Floats) -> Spread:
        return spread_over_repeats(scores, parts, self.tested, self.sampling.groups, self.sizes)


def passes_of(
    metric: Metric, tested: Sequence[Ints], repeats: int, groups: Ints | None, weights: Floats | None
) -> Passes | None:
    """None unless instability can be measured. `groups` and `weights` are indexed as the rows in `tested` are."""
    if repeats < 2 or not metric.has_parts or len(tested) % repeats or len(tested) < 2 * repeats:
        return None
    if copied_splits(tested, repeats):
        return None
    folds = len(tested) // repeats
    rows = distinct(np.concatenate(tested[:folds]))
    for start in range(0, len(tested), folds):
        if not np.array_equal(np.sort(np.concatenate(tested[start : start + folds])), rows):
            return None
    codes = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    if (len(rows) if codes is None else codes.max() + 1) < _FEWEST_UNITS:
        return None
    sampling = Sampling(codes, None if weights is None else weights[rows], unit="row")
    return Passes(repeats, [np.searchsorted(rows, part) for part in tested], sampling)


def copied_splits(tested: Sequence[Ints], repeats: int) -> tuple[int, ...] | None:
    """If repeats deal the rows alike, as when only a seed changes: a number for each split that its copies share."""
    folds = len(tested) // repeats
    parts = [np.sort(rows).tobytes() for rows in tested]
    deals = [frozenset(parts[start : start + folds]) for start in range(0, len(parts), folds)]
    if len(set(deals)) == len(deals):
        return None
    numbers: dict[object, int] = {}
    return tuple(numbers.setdefault((deals[at // folds], part), len(numbers)) for at, part in enumerate(parts))


@dataclass(frozen=True, eq=False)
class SplitScores:
    measure: Measure
    scores: Mapping[str, Floats]
    folds: Folds
    unscored: Sequence[tuple[System, Notice]] = ()
    shares: Mapping[str, ShareEffects] | None = None
    """For each system, what other class shares would do."""
    passes: Passes | None = None
    parts: Mapping[str, Floats] = dataclasses.field(default_factory=dict)
    """With `passes`, each row's part in each system's scores."""
    rests_on: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """Where some rows alone decide a score, how many of them a pass has."""
    known_range: KnownRange | None = None

    def test(self, judging: Judging) -> StatisticalTest:
        return self.folds.test(judging, by_rows=self.passes is not None)


def scored_on_splits(
    metric: Metric,
    statistics: Mapping[str, Iterable[Matrix]],
    weights: Sequence[Floats | None],
    folds: Folds,
    passes: Passes | None,
) -> SplitScores:
    """`weights` and each system's `statistics` have an entry for each split."""
    scores, parts, rests_on, absent = {}, {}, {}, []
    for name, by_split in statistics.items():
        found, rows = list[float](), []
        try:
            for values, row_weights in zip(by_split, weights, strict=True):
                found.append(metric.score_rows(values, row_weights))
                rows.append(values)
        except UndefinedScoreError as why:
            absent.append(unscored(name, metric.name, f"on split {len(found) + 1}, {why}" if found else str(why)))
            continue
        scores[name] = np.array(found)
        if metric.rests_on and folds.folds > 1:
            rests_on[name] = sum(map(metric.rests_on, rows)) // folds.repeats
        if passes and (by_row := passes.parts(metric, rows, scores[name])) is not None:
            parts[name] = by_row
    known = len(parts) == len(scores)
    return SplitScores(Measure.of(metric), scores, folds, absent, None, passes if known else None, parts, rests_on)
