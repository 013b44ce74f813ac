"""Tests of a mean difference against its standard error."""

from fairtrial.analysis.tests.entry import Difference, Finding, Situation, StatisticalTest, Variance
from fairtrial.core.plan import Plan
from fairtrial.stats.t_tests import five_by_two_f


def _five_by_two(difference: Difference) -> Finding:
    return Finding(five_by_two_f(difference.gaps()))


T = StatisticalTest(
    name="t",
    words="t-test",
    suits=(Situation.ITEMS, Situation.FOLDS, Situation.LEAVE_ONE_OUT, Situation.DATASETS),
    default_for=(Situation.RUNS, Situation.SAMPLES, Situation.BLOCKS_IN_TIME, Situation.ROWS_IN_TIME),
    variance=Variance.INDEPENDENT,
)
CORRECTED_T = StatisticalTest(
    name="corrected-t",
    words="corrected t-test",
    citation="corrected-t",
    default_for=(Situation.FOLDS, Situation.LEAVE_ONE_OUT),
    suits=(Situation.BLOCKS_IN_TIME,),
    variance=Variance.OVERLAP,
)
INSTABILITY = StatisticalTest(
    name="instability",
    words="t-test that allows for instability",
    citation="instability",
    default_for=(Situation.PASSES,),
    variance=Variance.INSTABILITY,
    needs=(
        "each row's result in two or more repeats with different folds, of a built-in metric such as accuracy, "
        "AUC or RMSE, at least 20 rows or groups, and folds that are not tiny"
    ),
)
CONSERVATIVE = StatisticalTest(
    name="conservative",
    words="t-test with its variance from disjoint halves",
    default_for=(Situation.HALVES,),
    variance=Variance.HALVES,
)
FIVE_BY_TWO = StatisticalTest(
    name="5x2",
    words="5x2 F-test",
    citation="5x2",
    suits=(Situation.FOLDS,),
    contrast=_five_by_two,
    statistic="F, with 10 and 5 degrees of freedom",
    turned=abs,
    plan=Plan("folds", repeats=5, folds=2),
)
DELONG = StatisticalTest(
    name="delong",
    words="DeLong test",
    citation="delong",
    default_for=(Situation.AUC,),
    statistic="z, the difference over its SE",
    variance=Variance.PLACEMENTS,
)
JACKKNIFE = StatisticalTest(
    name="jackknife",
    words="t-test with jackknife errors",
    variance=Variance.INDEPENDENT,
    needs="the battles of arena",
)
WIN_RATE = StatisticalTest(
    name="win-rate",
    words="test of the win rate against a half",
    statistic="",
    discrete=True,
    needs="the battles of arena",
)
PREDICTION_POWERED = StatisticalTest(
    name="prediction-powered",
    words="prediction-powered t-test",
    default_for=(Situation.LABELLED,),
    variance=Variance.INDEPENDENT,
    needs="--human",
)
BETTING = StatisticalTest(
    name="betting",
    words="sequential test by betting",
    citation="betting",
    default_for=(Situation.STREAM,),
    statistic="",
    variance=Variance.RANGE,
    needs="--sequential",
)
