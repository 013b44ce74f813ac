"""What an experiment detects, by the test that gives its verdicts."""

import functools
import math
from collections.abc import Callable

from fairtrial.analysis.tests.entry import StatisticalTest
from fairtrial.core.arrays import Floats
from fairtrial.stats.detectable import by_simulation, by_t
from fairtrial.stats.inference import Inference

Detects = Callable[[float], float | None]
"""From the level that a pair's p-value must reach, to the difference; None if no difference could reach it."""


class Detection:
    """For all pairs on units of some sizes. `skewed` says that their intervals allow for skew."""

    def __init__(self, test: StatisticalTest, sizes: Floats, *, skewed: bool = False) -> None:
        sizes = sizes[sizes > 0]
        self._test, self._units = test, len(sizes)
        self._simulated = functools.cache(
            lambda level: by_simulation(sizes, level, flipped=test.discrete, skewed=skewed)
        )

    def of(self, estimate: Inference, sd: float | None = None) -> Detects:
        se, df = estimate.se or 0, estimate.df or math.inf

        def detects(level: float) -> float | None:
            if self._test.discrete and 2.0 ** (1 - self._units) >= level:
                return None
            multiple = self._simulated(level)
            gap = by_t(se, df, level, sd) if multiple is None else multiple * se
            return gap / math.sqrt(self._test.efficiency)

        return detects
