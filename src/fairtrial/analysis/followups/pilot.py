"""How the uncertainty of one pair of a result would shrink with more data."""

import math

import numpy as np

from fairtrial.analysis.tests.entry import Variance
from fairtrial.analysis.tests.registry import stored_test
from fairtrial.core.results.comparison import Comparison, Pair
from fairtrial.core.results.judged import CompareRecord, Fitted, RunRecord
from fairtrial.core.results.record import JudgedRecord
from fairtrial.stats.inference import satterthwaite

_LONG_PAST_THE_FLOOR = 60
_ITEMS = {"run": "row", "rank": "data set", "arena": "battle"}


class Pilot:
    """Its `units` are the groups, if there are any, and else its `n` items."""

    def __init__(self, record: JudgedRecord, metric: Comparison, pair: Pair) -> None:
        # With one split, only the test rows bear on the verdict.
        tested = record.plan["tested"] if isinstance(record, Fitted) and record.about == "models" else None
        self.n, self.groups = tested or (record.n, record.groups)
        self.units = self.groups or self.n
        self.item = "test row" if tested else _ITEMS.get(record.kind, "item")
        self.test = stored_test(metric.test)
        self.of_folds = isinstance(record, CompareRecord) and record.about == "method"
        self.disagreement = ((pair.wins or 0) + (pair.losses or 0)) / self.n
        counted = (pair.wins or 0) + (pair.ties or 0) + (pair.losses or 0)
        self.differing = 1 - (pair.ties or 0) / counted if counted == self.units else 1.0
        """The share of the units on which the two differ, or 1 where that is not known."""

        runs = [system.run_scores for system in metric.systems if system.name in (pair.a, pair.b) and system.run_scores]
        self.has_runs = bool(runs)
        # More items do nothing for the variation between runs.
        self._between = [(float(np.var(scores, ddof=1)) / len(scores), len(scores) - 1.0) for scores in runs]
        within = (pair.se or 0) ** 2 - sum(variance for variance, _ in self._between)
        self._within = max(within, 0) / self.test.efficiency
        self._df = pair.df
        self._of_a_few = record.kind == "arena" or (isinstance(record, CompareRecord) and record.judge is not None)
        """A pair rests on some of the units alone: its own battles, or the labelled items."""
        self._by_splits = self.of_folds or (
            isinstance(record, RunRecord)
            and (
                (record.plan["kind"] != "loo" and record.plan["splits"] > 1)
                or "time" in record.data
                or "in_time" in record.plan
            )
        )

    def can_reach(self, size: int, level: float) -> bool:
        """Whether any p-value on so many units could fall below the level."""
        return not self.test.discrete or size >= _LONG_PAST_THE_FLOOR or 2.0 ** (1 - size) < level

    def spread(self, size: int) -> tuple[float, float]:
        """The standard error of the difference on so many units, and its degrees of freedom."""
        df = size - 1.0
        of_groups = self.groups and not self._by_splits and not self.has_runs
        if self._df and (self.test.variance is Variance.INSTABILITY or of_groups or self._of_a_few):
            # Unequal groups and long tails cost the same share of the degrees of freedom at any size.
            df = max((self._df + 1) * size / self.units - 1, 1)
        elif self._by_splits:
            df = min(self._df or math.inf, df)
        return satterthwaite([(self._within * self.units / size, df), *self._between])
