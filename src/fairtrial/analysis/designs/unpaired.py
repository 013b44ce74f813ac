"""Systems that were each tested on a sample of their own."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.designs.item_comparison import ItemComparison, resamples_for
from fairtrial.analysis.designs.on_items import ItemEvidence
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, pairs_of
from fairtrial.analysis.known_range import right_or_wrong
from fairtrial.analysis.tests.entry import Difference, Permuted, Situation
from fairtrial.analysis.tests.on_means import T
from fairtrial.analysis.tests.registry import choose_test
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Comparison
from fairtrial.metrics.metric import Measure, UndefinedScoreError
from fairtrial.stats.detectable import by_t
from fairtrial.stats.inference import satterthwaite, student
from fairtrial.stats.permutations import few_deals, permutation_test
from fairtrial.stats.samples import differences
from fairtrial.stats.tails import two_share_tails


@dataclass(frozen=True, eq=False)
class SampleEvidence:
    samples: Mapping[str, ItemEvidence]
    """Each holds one system."""
    sizes: Mapping[str, int]

    @property
    def measure(self) -> Measure:
        return next(iter(self.samples.values())).measure


def compare_unpaired(evidence: SampleEvidence, judging: Judging) -> Draft:
    metric = next(iter(evidence.samples.values())).metric
    alone, estimates, values, shares = {}, {}, {}, set[str]()
    for name, sample in evidence.samples.items():
        runs, sampling = sample.statistics[name], sample.sampling
        try:
            if isinstance(runs, str) or runs[0].shape[0] < 2:
                raise UndefinedScoreError(runs if isinstance(runs, str) else "it has one item")
            sample.metric.score_rows(runs[0], sampling.weights)
            with np.errstate(all="ignore"):
                by_error = dataclasses.replace(judging, test=T.name, baseline=None)
                alone[name] = ItemComparison(sample.metric, {name: runs}, sampling, by_error)
                estimates[name] = alone[name].estimate(name)
        except UndefinedScoreError as why:
            raise InputError(
                f"{name} has no {metric.name} with an interval: {why}. Give it more items, or choose another --metric."
            ) from None
        if metric.is_mean and len(runs) == 1 and sampling.groups is None and sampling.weights is None:
            values[name] = runs[0][:, 0]
            if right_or_wrong(runs[0]):
                shares.add(name)

    situations = [Situation.SAMPLES_OF_SCORES] if len(values) == len(alone) else []
    test = choose_test(judging, [*situations, Situation.SAMPLES], f"{metric.name} on independent samples")
    systems = best_first(
        (dataclasses.replace(items.system(name), n=evidence.sizes[name]) for name, items in alone.items()),
        metric.higher_is_better,
    )
    pairs = pairs_of(systems, judging.baseline)
    resamples = resamples_for(metric, judging, len(pairs))[1]

    def pair(a: str, b: str) -> Contrast:
        se, df = satterthwaite([(estimates[name].interval.se ** 2, estimates[name].df) for name in (a, b)])
        gap = differences([estimates[a].interval.estimate], [estimates[b].interval.estimate])
        estimate = student(float(gap[0]), se, df=df, alpha=judging.alpha)
        sizes = evidence.sizes[a], evidence.sizes[b]
        tails, null_se = None, se
        if {a, b} <= shares:
            # A small sample that is all right has no spread, though its share is uncertain.
            tails = two_share_tails(int(values[a].sum()), len(values[a]), int(values[b].sum()), len(values[b]))
            pooled = np.concatenate([values[a], values[b]])
            null_se = max(se, math.sqrt(pooled.var() * (1 / len(values[a]) + 1 / len(values[b]))))

        def permuted() -> Permuted:
            p = permutation_test(values[a], values[b], paired=False, resamples=resamples, seed=judging.seed).p
            return Permuted(p, None if few_deals(len(values[a]), len(values[b])) else resamples)

        def detects(level: float) -> float | None:
            too_few = test.discrete and few_deals(*sizes) and _least_p(*sizes) >= level
            return None if too_few else by_t(null_se, df, level)

        # The permuted statistic is studentised, so the interval need only not hold 0.
        interval_p = estimate.p if se and estimate.p >= judging.alpha else 0
        difference = Difference(estimate, judging, lambda: gap, permuted, interval_p=interval_p)
        return contrast((a, b), estimate, test.contrast(difference), judging, detects, tails=tails)

    drawn = test.resamples and not all(few_deals(len(values[a]), len(values[b])) for a, b in pairs)
    interval = next(iter(alone.values())).interval
    comparison = Comparison(
        metric.name, metric.higher_is_better, test.label, systems, (), (), interval, resamples if drawn else None
    )
    notices = [notice for items in alone.values() for notice in items.notices([])]
    tails = {name: found for name, items in alone.items() if judging.claims and (found := items.score_tails(name))}
    return Draft(comparison, [pair(a, b) for a, b in pairs], notices, tails)


def _least_p(first: int, second: int) -> float:
    """Samples of one size can also be dealt the other way round."""
    return (2 if first == second else 1) / math.comb(first + second, first)
