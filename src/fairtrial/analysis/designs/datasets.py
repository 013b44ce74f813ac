"""Systems scored on many data sets (Demšar 2006)."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.designs.design import Analysis, Design
from fairtrial.analysis.drafts import (
    Contrast,
    Detection,
    Detects,
    Draft,
    contrast,
    identical,
    scored,
    with_posterior,
    with_tally,
    within_margin,
)
from fairtrial.analysis.significance import Difference, Finding, RankLead, Situation, StatisticalTest, Variance
from fairtrial.analysis.significance_tests import choose_test, stored_test
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.progress import reported
from fairtrial.core.results.comparison import Comparison, Omnibus, Pair, System
from fairtrial.core.results.judged import Part
from fairtrial.inputs.panel import Level, Panel
from fairtrial.metrics.metric import Measure
from fairtrial.stats.bayes import POSTERIOR_DRAWS, bayesian_signed_rank
from fairtrial.stats.inference import Inference
from fairtrial.stats.ranks import friedman, wilcoxon
from fairtrial.stats.resampling import block_ranges
from fairtrial.stats.samples import exact_gaps
from fairtrial.stats.skew import skew_of, skewed_tails
from fairtrial.stats.t_tests import mean_interval, paired_t_of_rows
from fairtrial.stats.tails import Sides, Tails, t_tails, weakest


class ManyDatasets(Design[Panel]):
    too_small = "it takes two data sets on which all systems have a score"
    scores_carry_over = False
    passed_on = ("few-datasets",)

    def analysis(self, panel: Panel, judging: Judging, parts: int = 1) -> Analysis:
        return OnDatasets(panel, judging)

    def within(self, panel: Panel, level: Level) -> Panel | None:
        part = panel.take(level.rows)
        return part if len(table_of(part)) > 1 else None

    def part(self, level: Level, panels: Sequence[Panel], metrics: tuple[Comparison, ...]) -> Part:
        return Part(level.name, len(table_of(panels[0])), None, tuple(map(with_cliques, metrics)))


def table_of(panel: Panel) -> Floats:
    """The mean scores, with a column for each system and a row for each data set that all of them have."""
    totals = np.array([runs[0] for runs in panel.statistics.values()])
    if (datasets := panel.sampling.groups) is not None:
        totals = np.stack([totals[:, datasets == code].sum(axis=1) for code in np.unique(datasets)], axis=1)
    sums, counts = totals[:, (totals[..., 1] > 0).all(axis=0)].T
    return np.ascontiguousarray(sums / counts)


class OnDatasets(Analysis):
    def __init__(self, panel: Panel, judging: Judging) -> None:
        super().__init__(panel.measure, judging, panel.systems)
        self._test = choose_test(judging, [Situation.DATASETS], "scores on many data sets")
        self._table, self._notices = table_of(panel), panel.notices
        self._overall = friedman(self._table, lower_is_better=not self.measure.higher_is_better, alpha=judging.alpha)
        self._scores = dict(zip(self.names, self._table.T, strict=True))
        self._ranks = dict(zip(self.names, self._overall.mean_ranks, strict=True))

    def score(self, name: str) -> System:
        found = scored(name, mean_interval(self._scores[name], alpha=self.judging.alpha), self.measure.bounds)
        return dataclasses.replace(found, rank=self._ranks[name])

    def _needed(self, pairs: int) -> int:
        n, k = self._table.shape
        return _fewest_datasets(self._test, n, k, pairs, self._overall.critical_difference, self.judging)

    def leads(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Contrast]:
        n = len(self._table)
        detection = Detection(self._test, np.ones(n)) if n >= self._needed(len(pairs)) else None
        tested = _in_blocks(self._scores, pairs, self._test, self.judging.alpha)
        for a, b, gaps, mean, finding in reported(tested, len(pairs), f"the pairs on {self.measure.name}"):
            yield self._lead((a, b), gaps, mean, finding, detection.of(mean) if detection else lambda _: None)

    def _lead(
        self, pair: tuple[str, str], gaps: Floats, mean: Inference, finding: Finding | None, detects: Detects
    ) -> Contrast:
        judging, higher, (a, b) = self.judging, self.measure.higher_is_better, pair
        if finding is None:
            lead = self._ranks[b] - self._ranks[a] if higher else self._ranks[a] - self._ranks[b]
            n, k = self._table.shape
            finding = self._test.contrast(Difference(mean, judging, lambda: gaps, ranks=RankLead(lead, n, k)))
        differ = mean.se or mean.estimate
        tails = None
        if differ and self._test.variance is not Variance.INDEPENDENT:
            # A margin is in the metric's units, and ranks alone would overlook a few large losses.
            tails = _signed_rank_tails(gaps)
            if mean.se:
                tails = weakest(tails, skewed_tails(mean.estimate, mean.se, len(gaps) - 1, skew_of(gaps - gaps.mean())))
        parts = gaps if finding.parts is None else finding.parts
        found = with_tally(contrast(pair, mean, finding, judging, detects, parts, tails), gaps, higher)
        if judging.margin is None:
            return found
        draws = judging.resamples or POSTERIOR_DRAWS
        posterior = bayesian_signed_rank(gaps, margin=judging.margin, resamples=draws, seed=judging.seed)
        found = with_posterior(found, posterior, higher)
        return found.changed(p_equivalence=within_margin(tails, judging.margin)) if tails else found

    def draft(self, systems: tuple[System, ...], contrasts: list[Contrast]) -> Draft:
        overall, n = self._overall, len(self._table)
        omnibus = Omnibus(overall.chi2, overall.chi2_ties, overall.f, overall.p, overall.critical_difference)
        comparison = dataclasses.replace(self.comparison(systems, self._test.label, "t"), omnibus=omnibus)
        notices = [identical(one.pair.a, one.pair.b, "data set") for one in contrasts if one.pair.ties == n]
        notices += [*self._notices, *_too_few(n, self._needed(len(contrasts)))]
        notices += _mixed_scales(self.measure, self._table, self._test)
        own = {system.name: t_tails(system.score or 0, system.se, n - 1) for system in systems if system.se}
        return Draft(comparison, contrasts, notices, own)


def _in_blocks(
    scores: Mapping[str, Floats], pairs: Sequence[tuple[str, str]], test: StatisticalTest, alpha: float
) -> Iterator[tuple[str, str, Floats, Inference, Finding | None]]:
    """Each pair with its gaps, its t-test, and its finding if the test takes many pairs at once."""
    for block in block_ranges(len(pairs), len(next(iter(scores.values())))):
        some = pairs[block.start : block.stop]
        gaps = exact_gaps(*(np.array([scores[name] for name in side]) for side in zip(*some, strict=True)))
        findings = test.on_rows(gaps) if test.on_rows else [None] * len(some)
        for (a, b), row, mean, finding in zip(some, gaps, paired_t_of_rows(gaps, alpha), findings, strict=True):
            yield a, b, row, mean, finding


def _signed_rank_tails(gaps: Floats) -> Tails:
    return lambda value: Sides(
        *(wilcoxon(gaps, np.full(len(gaps), value), alternative=side).p for side in ("greater", "less"))
    )


def _fewest_datasets(
    test: StatisticalTest, n: int, k: int, pairs: int, critical_difference: float, judging: Judging
) -> int:
    """With fewer, not even a win on every one could reach a verdict."""
    needed = 2
    if test.adjusted:
        needed = math.floor(n * (critical_difference / (k - 1)) ** 2) + 1
    elif test.discrete:
        # Benjamini and Hochberg's rule costs nothing when every pair is as clear as it can be.
        factor = {"none": 1, "bh": 1, "by": sum(1 / place for place in range(1, pairs + 1))}.get(judging.adjust, pairs)
        needed = math.floor(math.log2(factor / judging.alpha)) + 2
    return needed


def _too_few(n: int, needed: int) -> Iterator[Notice]:
    if n < needed:
        yield Notice(
            "few-datasets",
            f"{n} data sets cannot give any verdict here, even if one system wins on all. "
            f"That takes at least {needed}.",
        )


def _mixed_scales(measure: Measure, table: Floats, test: StatisticalTest) -> Iterator[Notice]:
    sizes = np.abs(table).max(axis=1)
    if not test.scale_free and sizes.min() > 0 and sizes.max() > 200 * sizes.min():
        message = (
            f"{measure.name} is on very different scales across the data sets, so the largest decide. "
            "Use --test sign, or a metric with no unit."
        )
        yield Notice("mixed-scales", message)


def with_cliques(metric: Comparison) -> Comparison:
    """With the bars of a critical-difference diagram: longest runs of neighbours with no decided pair."""
    names = [system.name for system in metric.systems]
    open_pairs = {frozenset((pair.a, pair.b)) for pair in metric.pairs if not pair.differs}
    cliques, reached = [], 0
    for start in range(len(names)):
        end = start + 1
        while end < len(names) and all(frozenset((name, names[end])) in open_pairs for name in names[start:end]):
            end += 1
        if end > max(reached, start + 1):
            cliques.append(tuple(names[start:end]))
        reached = max(reached, end)
    pairs = tuple(map(_on_ranks, metric.pairs)) if stored_test(metric.test).on_ranks else metric.pairs
    return dataclasses.replace(metric, pairs=pairs, cliques=tuple(cliques))


def _on_ranks(pair: Pair) -> Pair:
    """The interval is of the mean difference, which tests on ranks are not about."""
    if not pair.borderline:
        return pair
    note = (
        "the verdict is about the ranks, and the mean difference alone would not give it" if pair.differs else pair.note
    )
    return dataclasses.replace(pair, borderline=None, note=note)
