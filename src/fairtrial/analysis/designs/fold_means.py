"""The mean of scores on folds, with its variance from the rows or from the splits."""

from dataclasses import dataclass
from typing import NamedTuple

from fairtrial.analysis.designs.folds import FoldEvidence
from fairtrial.analysis.designs.passes import Passes
from fairtrial.analysis.tests.entry import StatisticalTest
from fairtrial.analysis.tests.on_means import CORRECTED_T
from fairtrial.core.arrays import Floats
from fairtrial.stats.inference import Inference
from fairtrial.stats.skew import skew_of, skewed_t, skewed_tails, unevenness
from fairtrial.stats.tails import Tails, t_tails


class Mean(NamedTuple):
    estimate: Inference
    tails: Tails | None
    sd: float | None = None
    """How much the estimate is thought to vary, where its standard error is larger to be safe."""
    parts: Floats | None = None
    """Of each row or group."""


@dataclass(frozen=True)
class ByRows:
    """The mean of a system's scores, or of its leads over another."""

    evidence: FoldEvidence
    passes: Passes
    alpha: float

    def __call__(self, values: Floats, a: str, b: str | None = None) -> Mean:
        parts = self.evidence.parts
        spread = self.passes.spread(values, parts[a] if b is None else parts[a] - parts[b])
        mean, skew = float(values.mean()), skew_of(spread.parts)
        widened = skew * unevenness(self.passes.sizes) if self.passes.sampling.is_uneven else 0
        estimate = skewed_t(mean, spread.se, df=spread.df, skew=widened, alpha=self.alpha)
        return Mean(estimate, skewed_tails(mean, spread.se, spread.df, skew) if spread.se else None, None, spread.parts)


@dataclass(frozen=True)
class BySplits:
    """Likewise, where the scores of the splits must show their own variance."""

    evidence: FoldEvidence
    test: StatisticalTest
    alpha: float

    def __call__(self, values: Floats, a: str, b: str | None = None) -> Mean:
        folds, hidden = self.evidence.folds, self.evidence.hidden
        unseen: Floats | float = 0
        if hidden:
            unseen = hidden[a] if b is None else hidden[a] - hidden[b]
        test = self.test if b is not None or self.test.allows_for_overlap or folds.in_time else CORRECTED_T
        found = folds.mean(values, self.alpha, test, unseen)
        tails = t_tails(found.estimate, found.se, found.df or 1) if found.se else None
        return Mean(found, tails, folds.mean(values, self.alpha, CORRECTED_T, unseen).se if test.strength else None)
