"""Tests on the signs or ranks of differences."""

import math

import numpy as np

from fairtrial.analysis.tests.entry import Difference, Finding, Situation, StatisticalTest
from fairtrial.core.arrays import Floats
from fairtrial.stats.inference import Inference
from fairtrial.stats.ranks import nemenyi_p, rank_se, sign_test, signed_ranks, wilcoxon_of_rows
from fairtrial.stats.samples import differences

_ON_GAPS = (Situation.ITEM_SCORES, Situation.FOLDS, Situation.BLOCKS_IN_TIME)


def _wilcoxon(difference: Difference) -> Finding:
    return _wilcoxon_on_rows(differences(difference.gaps())[None])[0]


def _wilcoxon_on_rows(gaps: Floats) -> list[Finding]:
    ranks = signed_ranks(gaps)
    return list(map(Finding, wilcoxon_of_rows(gaps), ranks.sum(axis=1).tolist(), ranks))


def _sign(difference: Difference) -> Finding:
    gaps = difference.gaps()
    return Finding(sign_test(gaps), float(np.sign(gaps).sum()), np.sign(gaps))


def _nemenyi(difference: Difference) -> Finding:
    assert difference.ranks is not None
    lead, size = difference.ranks.lead, (difference.ranks.datasets, difference.ranks.systems)
    return Finding(Inference(lead, nemenyi_p(lead, *size), statistic=abs(lead) / rank_se(*size)), lead)


WILCOXON = StatisticalTest(
    name="wilcoxon",
    words="Wilcoxon signed-rank test",
    citation="wilcoxon",
    default_for=(Situation.DATASETS,),
    suits=_ON_GAPS,
    contrast=_wilcoxon,
    on_rows=_wilcoxon_on_rows,
    statistic="the sum of the ranks of the positive differences",
    turned=lambda _: None,
    on_ranks=True,
    efficiency=3 / math.pi,
    discrete=True,
)
SIGN = StatisticalTest(
    name="sign",
    words="sign test",
    suits=(*_ON_GAPS, Situation.DATASETS),
    contrast=_sign,
    statistic="the number of positive differences",
    turned=lambda _: None,
    on_ranks=True,
    efficiency=2 / math.pi,
    discrete=True,
    scale_free=True,
)
NEMENYI = StatisticalTest(
    name="nemenyi",
    words="Nemenyi test",
    suits=(Situation.DATASETS,),
    contrast=_nemenyi,
    statistic="the gap in mean rank over the SE of that gap",
    turned=abs,
    on_ranks=True,
    efficiency=2 / math.pi,
    scale_free=True,
    adjusted=True,
)
