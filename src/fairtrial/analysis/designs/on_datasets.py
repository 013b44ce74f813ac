"""Systems scored on many data sets (Demšar 2006)."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.pair_facts import with_posterior, with_tally
from fairtrial.analysis.detection import Detection
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, identical, pairs_of, scored
from fairtrial.analysis.tests.entry import Difference, Finding, RankLead, Situation, StatisticalTest, Variance
from fairtrial.analysis.tests.registry import choose_test, stored_test
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.progress_log import reported
from fairtrial.core.results.comparison import Comparison, Omnibus, Pair
from fairtrial.core.results.judged import Judged
from fairtrial.core.score_table import ScoreTable
from fairtrial.metrics.metric import Measure
from fairtrial.stats.bayes import POSTERIOR_DRAWS, bayesian_signed_rank
from fairtrial.stats.inference import Inference
from fairtrial.stats.many_datasets import friedman
from fairtrial.stats.resampling import block_ranges
from fairtrial.stats.samples import exact_gaps
from fairtrial.stats.signs import wilcoxon
from fairtrial.stats.t_tests import mean_interval, paired_t_of_rows
from fairtrial.stats.tails import Sides, Tails, t_tails


@dataclass(frozen=True, eq=False)
class DatasetEvidence:
    measure: Measure
    table: ScoreTable


def compare_on_datasets(evidence: DatasetEvidence, judging: Judging) -> Draft:
    measure, table = evidence.measure, evidence.table
    test = choose_test(judging, [Situation.DATASETS], "scores on many data sets")
    n, k = table.scores.shape
    overall = friedman(table.scores, lower_is_better=not measure.higher_is_better, alpha=judging.alpha)
    scores = dict(zip(table.systems, table.scores.T, strict=True))
    ranks = dict(zip(table.systems, overall.mean_ranks, strict=True))
    each = (
        dataclasses.replace(scored(name, mean_interval(column, alpha=judging.alpha), measure.bounds), rank=ranks[name])
        for name, column in scores.items()
    )
    systems = best_first(each, measure.higher_is_better)
    pairs = pairs_of(systems, judging.baseline)
    needed = _fewest_datasets(test, n, k, len(pairs), overall.critical_difference, judging)
    detection = Detection(test, np.ones(n))

    def pair(a: str, b: str, gaps: Floats, mean: Inference, finding: Finding | None) -> Contrast:
        if finding is None:
            lead = ranks[b] - ranks[a] if measure.higher_is_better else ranks[a] - ranks[b]
            finding = test.contrast(Difference(mean, judging, lambda: gaps, ranks=RankLead(lead, n, k)))
        differ = mean.se or mean.estimate
        tails = _signed_rank_tails(gaps) if differ and test.variance is not Variance.INDEPENDENT else None
        parts = gaps if finding.parts is None else finding.parts
        detects = detection.of(mean) if n >= needed else lambda _: None
        found = contrast((a, b), mean, finding, judging, detects, parts, tails)
        found = with_tally(found, gaps, measure.higher_is_better)
        if judging.margin is None:
            return found
        found = with_posterior(
            found,
            bayesian_signed_rank(
                gaps, margin=judging.margin, resamples=judging.resamples or POSTERIOR_DRAWS, seed=judging.seed
            ),
            measure.higher_is_better,
        )
        if tails is None:
            return found
        return found.changed(
            p_equivalence=max(_beyond(gaps, -judging.margin, "greater"), _beyond(gaps, judging.margin, "less"))
        )

    omnibus = Omnibus(overall.chi2, overall.chi2_ties, overall.f, overall.p, overall.critical_difference)
    comparison = Comparison(measure.name, measure.higher_is_better, test.label, systems, (), (), "t", omnibus=omnibus)
    tested = reported(_in_blocks(scores, pairs, test, judging.alpha), len(pairs), f"the pairs on {measure.name}")
    contrasts = [pair(*each) for each in tested]
    notices = [identical(one.pair.a, one.pair.b, "data set") for one in contrasts if one.pair.ties == n]
    notices += [*table.notices, *_too_few(n, needed), *_mixed_scales(measure, table, test)]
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


def _beyond(gaps: Floats, value: float, side: str) -> float:
    return wilcoxon(gaps, np.full(len(gaps), value), alternative=side).p


def _signed_rank_tails(gaps: Floats) -> Tails:
    return lambda value: Sides(_beyond(gaps, value, "greater"), _beyond(gaps, value, "less"))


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


def _mixed_scales(measure: Measure, table: ScoreTable, test: StatisticalTest) -> Iterator[Notice]:
    sizes = np.abs(table.scores).max(axis=1)
    if not test.scale_free and sizes.min() > 0 and sizes.max() > 200 * sizes.min():
        message = (
            f"{measure.name} is on very different scales across the data sets, so the largest decide. "
            "Use --test sign, or a metric with no unit."
        )
        yield Notice("mixed-scales", message)


def with_cliques(record: Judged) -> Judged:
    """The bars of a critical-difference diagram: longest runs of neighbours with no decided pair."""

    def cliques(metric: Comparison) -> tuple[tuple[str, ...], ...]:
        names = [system.name for system in metric.systems]
        open_pairs = {frozenset((pair.a, pair.b)) for pair in metric.pairs if pair.verdict not in ("better", "worse")}
        found, reached = [], 0
        for start in range(len(names)):
            end = start + 1
            while end < len(names) and all(frozenset((name, names[end])) in open_pairs for name in names[start:end]):
                end += 1
            if end > max(reached, start + 1):
                found.append(tuple(names[start:end]))
            reached = max(reached, end)
        return tuple(found)

    def finished(metric: Comparison) -> Comparison:
        on_ranks = stored_test(metric.test).on_ranks
        pairs = tuple(map(_on_ranks, metric.pairs)) if on_ranks else metric.pairs
        return dataclasses.replace(metric, pairs=pairs, cliques=cliques(metric))

    return dataclasses.replace(record, metrics=tuple(map(finished, record.metrics)))


def _on_ranks(pair: Pair) -> Pair:
    """The interval is of the mean difference, which tests on ranks are not about."""
    if not pair.borderline:
        return pair
    apart = pair.verdict in ("better", "worse")
    note = "the verdict is about the ranks, and the mean difference alone would not give it" if apart else pair.note
    return dataclasses.replace(pair, borderline=None, note=note)
