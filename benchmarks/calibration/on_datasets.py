"""Cells for `rank`."""

import functools

from benchmarks.calibration.cells import ALPHA, CAUTIONS, DEFAULT, Cell, decided, verdicts
from fairtrial.analysis.designs.datasets import ManyDatasets
from fairtrial.core.judging import Judging
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import Measure


def rank_trial(datasets, systems, margin, rng):
    """Data sets differ in difficulty and in noise, and scores are printed to three decimals."""
    scores = rng.uniform(0.6, 0.9, (datasets, 1)) + rng.normal(size=(datasets, systems)) * rng.lognormal(
        -4, 0.5, (datasets, 1)
    )
    scores[:, 0] += margin or 0
    panel = Panel.of_scores(Measure("score", True), {str(at): own for at, own in enumerate(scores.round(3).T)})
    found = verdicts(panel, ManyDatasets(), Judging(margin=margin, resamples=100))
    (comparison,) = found.metrics
    if margin:
        return {(DEFAULT, "false alarms"): comparison.pairs[0].p_equivalence < ALPHA}
    first = next(system for system in comparison.systems if system.name == "0")
    pair = next(pair for pair in comparison.pairs if {pair.a, pair.b} == {"0", "1"})
    return {
        (DEFAULT, "false alarms"): any(map(decided, comparison.pairs)),
        (DEFAULT, "score covered"): (first.low, first.high, 0.75),
        (DEFAULT, "difference covered"): (pair.low, pair.high, 0),
        (DEFAULT, "warned"): bool(CAUTIONS & {notice.code for notice in found.warnings}),
        ("Friedman with Iman-Davenport", "false alarms"): comparison.omnibus.p < ALPHA,
    }


CELLS = [
    *(
        Cell("rank", f"{datasets} data sets, {systems} systems", functools.partial(rank_trial, datasets, systems, None))
        for datasets, systems in [(5, 2), (10, 2), (12, 4), (30, 5), (100, 2)]
    ),
    Cell("equivalence", "30 data sets, margin 0.02", functools.partial(rank_trial, 30, 2, 0.02)),
]
