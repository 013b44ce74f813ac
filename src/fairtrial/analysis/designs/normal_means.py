"""Pairs of plain means whose difference is spread over so many items that their swaps follow a normal law.

A few moments of the items' gaps then give all that the permutation test and the jackknife would.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.cautions import is_skewed
from fairtrial.analysis.drafts import Contrast, Detection
from fairtrial.analysis.resampling.units import by_normal_law
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Pair
from fairtrial.stats.inference import student, two_one_sided
from fairtrial.stats.samples import NOISE, dot
from fairtrial.stats.skew import skewed_tails

_TINY = 1e-150
"""The cubes of smaller gaps, or of their inverses, would leave the range of floats."""


def normal_contrasts(
    values: Mapping[str, Floats],
    scores: Mapping[str, float],
    pairs: Sequence[tuple[str, str]],
    judging: Judging,
    detection: Detection,
    *,
    higher_is_better: bool,
) -> Iterator[Contrast]:
    """Only of the pairs for which that holds, and whose gaps are not skewed. The others need the plain way."""
    slack = {name: NOISE * np.abs(own) for name, own in values.items()}
    for a, b in pairs:
        gaps, size = values[a] - values[b], max(abs(scores[a]), abs(scores[b]))
        n, lead = len(gaps), scores[a] - scores[b]
        centred = gaps - lead
        squares = centred * centred
        second, third = float(squares.sum()), dot(squares, centred)
        if not (_TINY < second < 1 / _TINY and math.sqrt(second / n) / n > NOISE * size):
            continue
        p, skew = by_normal_law(lead * n, gaps), third / second**1.5
        if p is None or is_skewed(skew, n):
            continue
        se, diff = math.sqrt(second / (n * (n - 1))), lead if abs(lead) > NOISE * size else 0.0
        estimate = student(diff, se, df=n - 1, alpha=judging.alpha)
        room = np.maximum(slack[a], slack[b], out=squares)
        above, below = int(np.count_nonzero(gaps > room)), int(np.count_nonzero(gaps < -room))
        pair = Pair(
            a,
            b,
            diff,
            estimate.low,
            estimate.high,
            p if estimate.p < judging.alpha else max(p, estimate.p),
            None,
            "undecided",
            se=se,
            df=estimate.df,
            p_equivalence=None if judging.margin is None else two_one_sided(diff, se, n - 1, judging.margin),
            wins=above if higher_is_better else below,
            ties=n - above - below,
            losses=below if higher_is_better else above,
        )
        yield Contrast(pair, diff, None, skewed_tails(diff, se, n - 1, skew), detection.of(estimate), skew=skew)
