"""Systems that were each tested on a sample of their own."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from fairtrial.analysis.designs.on_items import ItemComparison, evidence_of, resamples_for
from fairtrial.analysis.drafts import Contrast, Draft, best_first, contrast, pairs_of
from fairtrial.analysis.resampling.units import Sampling
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.record import Comparison
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.metric import UndefinedScoreError
from fairtrial.stats.inference import satterthwaite, student
from fairtrial.stats.permutations import few_deals, permutation_test
from fairtrial.stats.samples import differences


def compare_unpaired(samples: Mapping[str, tuple[Evaluation, Scorable]], judging: Judging) -> Draft:
    metric = next(iter(samples.values()))[1].metric
    alone, values, estimates = {}, {}, {}
    for name, (evaluation, scorable) in samples.items():
        rows = np.arange(len(evaluation)) if scorable.rows is None else scorable.rows
        sampling = Sampling(evaluation.groups, evaluation.weights, evaluation.tasks).take(rows)
        runs = evidence_of(scorable.metric, scorable.systems)[name]
        try:
            if isinstance(runs, str) or len(rows) < 2:
                raise UndefinedScoreError(runs if isinstance(runs, str) else "it has one item")
            scorable.metric.score_rows(runs[0], sampling.weights)
            with np.errstate(all="ignore"):
                alone[name] = ItemComparison(
                    scorable.metric, {name: runs}, sampling, dataclasses.replace(judging, test="t", baseline=None)
                )
                estimates[name] = alone[name].estimate(name)
        except UndefinedScoreError as why:
            raise InputError(
                f"{name} has no {metric.name} with an interval: {why}. Give it more items, or choose another --metric."
            ) from None
        if metric.is_mean and len(runs) == 1 and sampling.groups is None and sampling.weights is None:
            values[name] = runs[0][:, 0]

    test = judging.test_among(
        ("permutation", "t") if len(values) == len(samples) else ("t",), f"{metric.name} on independent samples"
    )
    systems = best_first(
        (dataclasses.replace(own.system(name), n=len(samples[name][0])) for name, own in alone.items()),
        metric.higher_is_better,
    )
    pairs = pairs_of(systems, judging.baseline)
    resamples = resamples_for(metric, judging, len(pairs))[1]

    def pair(a: str, b: str) -> Contrast:
        se, df = satterthwaite([(estimates[name].interval.se ** 2, estimates[name].df) for name in (a, b)])
        gap = float(differences([estimates[a].interval.estimate], [estimates[b].interval.estimate])[0])
        permuted = (
            permutation_test(values[a], values[b], paired=False, resamples=resamples, seed=judging.seed)
            if test == "permutation"
            else None
        )
        return contrast((a, b), student(gap, se, df=df, alpha=judging.alpha), judging, test=permuted)

    interval = next(iter(alone.values())).methods()[0]
    test == "permutation" and not all(few_deals(len(values[a]), len(values[b])) for a, b in pairs)
    drawn = test == "permutation" and not all(few_deals(len(values[a]), len(values[b])) for a, b in pairs)
    comparison = Comparison(
        metric.name,
        metric.higher_is_better,
        test,
        systems,
        (),
        (),
        interval,
        resamples if drawn else None,
    )
    return Draft(
        comparison, [pair(a, b) for a, b in pairs], [notice for own in alone.values() for notice in own.notices([])]
    )
