import itertools

import baycomp
import numpy as np
import pytest
import scipy.stats as peer
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from statsmodels.stats import contingency_tables, multitest, proportion, weightstats

from fairtrial import FairtrialError, stats

SIDES = st.sampled_from(["two-sided", "greater", "less"])


@st.composite
def paired(draw, most=60):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    return rng.normal([[0.3], [0]], [[1], [2]], (2, draw(st.integers(3, most))))


@given(paired(), SIDES)
def test_t_tests(samples, side):
    a, b = samples
    for ours, theirs in (
        (stats.paired_t(a, b, alternative=side), peer.ttest_rel(a, b, alternative=side)),
        (stats.welch_t(a, b[1:], alternative=side), peer.ttest_ind(a, b[1:], equal_var=False, alternative=side)),
    ):
        assert (ours.statistic, ours.p, ours.df, ours.low, ours.high) == pytest.approx(
            (theirs.statistic, theirs.pvalue, theirs.df, *theirs.confidence_interval())
        )
    assert stats.equivalence(a, b, margin=1).p == pytest.approx(weightstats.ttost_paired(a, b, -1, 1)[0])
    normal = stats.mean_interval(a, method="normal", alpha=0.1)
    assert (normal.low, normal.high) == pytest.approx(weightstats.DescrStatsW(a).zconfint_mean(0.1))


@given(paired(), SIDES)
def test_rank_tests_with_ties_and_zeros(samples, side):
    a, b = (2 * samples).round()
    if (a != b).any():
        expected = peer.binomtest(int((a > b).sum()), int((a != b).sum()), alternative=side).pvalue
        assert stats.sign_test(a, b, alternative=side).p == pytest.approx(expected)
    if len(a) > 13 or (len(a) < 8 and (a != b).any()):
        assert stats.wilcoxon(a / 10, b / 10, alternative=side).p == pytest.approx(
            peer.wilcoxon(a, b, "zsplit", alternative=side).pvalue
        )


@pytest.mark.slow
@given(paired(most=7), SIDES)
def test_exact_permutations(samples, side):
    a, b = samples
    exact = {"alternative": side, "n_resamples": np.inf}
    signs = peer.permutation_test((a - b,), np.mean, permutation_type="samples", **exact)
    deals = peer.permutation_test((a, b), lambda x, y, axis: x.mean(axis) - y.mean(axis), **exact)
    assert stats.permutation_test(a, b, alternative=side).p == pytest.approx(signs.pvalue)
    assert stats.permutation_test(a, b, paired=False, alternative=side).p == pytest.approx(deals.pvalue)


@given(st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_binomial_intervals(counts):
    for ours, method in ((stats.wilson, "wilson"), (stats.exact_binomial, "beta")):
        found = ours(*counts)
        assert (found.low, found.high) == pytest.approx(proportion.proportion_confint(*counts, method=method), abs=1e-9)


def test_the_poisson_bound_mends_wilson_s_coverage_near_zero():
    def least_coverage(poisson_edge):
        ends = np.array(
            [(found.low, found.high) for found in (stats.wilson(k, 100, poisson_edge=poisson_edge) for k in range(101))]
        )
        return min(
            peer.binom.pmf(range(101), 100, p) @ ((ends[:, 0] <= p) & (p <= ends[:, 1]))
            for p in np.linspace(1e-4, 0.05, 400)
        )

    assert least_coverage(False) < 0.86
    assert least_coverage(True) > 0.92


@pytest.mark.slow
@given(st.integers(1, 900), st.integers(1, 900), st.integers(1, 50))
def test_mcnemar_and_tango(only_a, only_b, same):
    found = stats.mcnemar([1] * only_a + [0] * only_b + [1] * same, [0] * only_a + [1] * only_b + [1] * same)
    assert found.p == pytest.approx(
        contingency_tables.mcnemar([[same, only_a], [only_b, 0]]).pvalue, rel=1e-9, abs=1e-250
    )
    # At each end of Tango's interval, Pearson's statistic under the constrained maximum likelihood is z².
    counts = np.array([only_a, only_b, same])
    for gap in (found.low, found.high):

        def cells(q, gap=gap):
            return np.array([q + gap, q, 1 - 2 * q - gap])

        best = minimize_scalar(
            lambda q: -counts @ np.log(cells(q)), bounds=(max(0, -gap), (1 - gap) / 2), options={"xatol": 1e-12}
        ).x
        assert peer.chisquare(counts, cells(best) * counts.sum()).statistic == pytest.approx(
            peer.chi2.ppf(0.95, 1), rel=1e-3
        )


@pytest.mark.slow
@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_adjustments(p):
    for ours, theirs in {"holm": "holm", "bonferroni": "bonferroni", "bh": "fdr_bh", "by": "fdr_by"}.items():
        assert stats.adjust(p, ours) == pytest.approx(multitest.multipletests(p, method=theirs)[1])


def test_romano_wolf_on_independent_tests_is_holm_sidak():
    z = np.array([2.9, -2.2, 0.4, 1.9])
    p, null = 2 * peer.norm.sf(abs(z)), np.random.default_rng(0).normal(size=(4, 200_000))
    assert stats.adjust(p, "romano-wolf", statistics=z, null=null) == pytest.approx(
        multitest.multipletests(p, method="holm-sidak")[1], abs=0.003
    )


@given(st.integers(0, 10_000))
def test_friedman(seed):
    table = np.random.default_rng(seed).integers(0, 5, (12, 4))
    assert stats.friedman(table).chi2_ties == pytest.approx(peer.friedmanchisquare(*table.T).statistic)


@given(paired())
def test_bayesian_correlated_t(samples):
    a, b = np.tile(samples, 2) + np.random.default_rng(0).normal(size=(2, 2 * samples.shape[1]))
    found = stats.bayesian_correlated_t(a, b, test_share=2 / len(a), margin=0.2)
    assert (found.better, found.equivalent, found.worse) == pytest.approx(
        baycomp.two_on_single(a, b, rope=0.2, runs=2), abs=1e-9
    )


def test_five_by_two_follows_the_papers_formulas():
    gaps = np.random.default_rng(0).normal(0.5, 1, (5, 2))
    within = ((gaps - gaps.mean(axis=1, keepdims=True)) ** 2).sum()
    assert stats.five_by_two_t(gaps).p == pytest.approx(2 * peer.t.sf(abs(gaps[0, 0]) / np.sqrt(within / 5), 5))
    assert stats.five_by_two_f(gaps).p == pytest.approx(peer.f.sf((gaps**2).sum() / (2 * within), 10, 5))


@pytest.mark.slow
def test_the_bootstrap_agrees_with_all_resamples_and_bca_follows_the_skew():
    values = np.array([1, 2, 3, 5, 30.0])
    every = np.mean(list(itertools.product(values, repeat=5)), axis=1)
    plain, corrected = stats.bootstrap(values), stats.bootstrap(values, method="bca")
    assert (plain.se, plain.low, plain.high) == pytest.approx(
        (every.std(), *np.quantile(every, [0.025, 0.975])), rel=0.1
    )
    assert corrected.high > plain.high
    assert stats.bootstrap([2, 2, 2], method="bca") == stats.Interval(2, 0, 2, 2)


@pytest.mark.parametrize(
    "call",
    [
        lambda: stats.paired_t([1, 2], [1]),
        lambda: stats.paired_t([1, np.nan]),
        lambda: stats.wilson(3, 2),
        lambda: stats.mcnemar([1, 2], [0, 1]),
        lambda: stats.adjust([2]),
        lambda: stats.sign_test([1], alternative="more"),
        lambda: stats.five_by_two_f([1, 2]),
    ],
)
def test_bad_input_is_an_error_and_never_a_nan(call):
    with pytest.raises(FairtrialError):
        call()
