"""Verdicts are about scores: their intervals agree with them, and what no test can know is said."""

import numpy as np
import pytest
from scipy import special, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

import fairtrial
from fairtrial.stats.adjustments import next_level
from fairtrial.stats.power import POWER, by_mcnemar, by_simulation
from fairtrial.stats.skew import skewed_t, skewed_tails
from tests.reading import metric, pair, warned

CARRY = "skewed-differences"


def words(result):
    return " ".join(str(result).split())


def ladder(count, step=1.0, n=60):
    noise = np.random.default_rng(0).normal(size=(count, n))
    return {f"s{at}": noise[at] - noise[at].mean() - step * at for at in range(count)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"test": "sign"},
        {"test": "wilcoxon"},
        {"metrics": "median"},
        {"metrics": "median", "test": "t"},
        {"metrics": "geometric-mean"},
        {"group": np.repeat(np.arange(8), [1, 1, 1, 2, 2, 3, 5, 9])},
        {"unpaired": True},
    ],
)
def test_no_verdict_stands_beside_an_interval_that_holds_0(options):
    decided = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        systems = {"a": rng.lognormal(0.7, 1.5, 24), "b": rng.lognormal(0, 0.2, 24)}
        found = fairtrial.compare(systems, resamples=500, **options).pair("a", "b")
        decided += found.verdict == "better"
        assert found.verdict == "undecided" or found.low > 0 or found.high < 0
        if "test" not in options:
            assert (found.outcome != "undecided") == (found.p_adjusted < 0.05)
    assert 0 < decided < 40


@pytest.mark.parametrize("options", [{}, {"metrics": "median"}, {"group": np.arange(40) // 3 % 11}])
def test_identical_systems_have_a_p_of_1(options):
    a = np.random.default_rng(1).random(40)
    assert pair(fairtrial.compare({"a": a, "b": a}, **options))["p"] == 1


def test_the_p_value_of_a_bootstrap_is_the_level_at_which_its_interval_reaches_0():
    rng = np.random.default_rng(11)
    systems = {"a": rng.lognormal(0.15, 1, 200), "b": rng.lognormal(0, 0.2, 200)}
    p = fairtrial.compare(systems, metrics="median", resamples=2000).pair("a", "b").p
    narrow, wide = (
        fairtrial.compare(systems, metrics="median", resamples=2000, alpha=p * factor).pair("a", "b")
        for factor in (1.05, 0.95)
    )
    assert wide.low <= 0 < narrow.low


@pytest.mark.parametrize("skew", [-0.6, -0.1, 0.3])
def test_a_skewed_interval_widens_on_the_side_of_its_tail_and_agrees_with_its_test(skew):
    found, plain = skewed_t(1.0, 0.4, df=12, skew=skew, alpha=0.05), stats.t.interval(0.95, 12, 1.0, 0.4)
    assert (found.low < plain[0] - 1e-6, found.high > plain[1] + 1e-6) == (skew < 0, skew > 0)
    tails = skewed_tails(1.0, 0.4, 12, skew)
    assert (tails(found.low).above, tails(found.high).below) == pytest.approx((0.025, 0.025))


def rare_failures(n, failures):
    rng = np.random.default_rng(2)
    a = rng.uniform(0.4, 0.9, n)
    return {"a": a, "b": np.where(np.arange(n) < failures, 0, a + rng.normal(0.02, 0.02, n))}


@pytest.mark.parametrize(("failures", "warns"), [(0, False), (1, True), (3, True)])
def test_a_few_items_that_carry_the_difference_are_warned_of(failures, warns):
    assert (CARRY in warned(fairtrial.compare(rare_failures(100, failures), resamples=200))) == warns


def test_a_few_groups_are_too_and_a_gap_out_of_their_reach_is_not():
    systems = rare_failures(200, 5)
    assert "A few groups carry" in warned(fairtrial.compare(systems, group=np.arange(200) // 5, resamples=200))[CARRY]
    assert CARRY not in warned(fairtrial.compare(systems | {"b": systems["b"] + 2}, resamples=200))


def test_a_level_whose_verdict_rests_on_a_few_items_is_named():
    systems = rare_failures(600, 1)
    result = fairtrial.compare(systems, by=np.where(np.arange(600) < 200, "news", "chat"), resamples=200)
    assert 'withheld (skewed-differences): Within "news": A few items' in words(result)
    assert {part["name"]: part["metrics"][0]["pairs"][0].get("withheld") for part in result.to_dict()["by"]} == {
        "chat": None,
        "news": [CARRY],
    }


@pytest.mark.parametrize("name", ["auc", "average-precision", "recall"])
@pytest.mark.parametrize(("positives", "warns"), [(7, True), (100, False)])
def test_few_positives_are_warned_of(name, positives, warns):
    truth = np.arange(400) < positives
    a, b = special.expit(np.random.default_rng(3).normal(1.5 * truth - [[0.5], [2.2]], 1, (2, 400)))
    systems = {"a": a, "b": b} if name != "recall" else {"a": (a > 0.5) * 1, "b": (b > 0.5) * 1}
    result = fairtrial.compare(systems, reference=truth * 1, metrics=name, positive=1, resamples=100)
    assert ("rests on 7 items" in warned(result).get(CARRY, "")) == (CARRY in warned(result)) == warns


@pytest.mark.parametrize(("behind", "n", "level"), [(0, 50, 0.05), (3, 100, 0.05), (10, 500, 0.002), (60, 900, 0.05)])
def test_mcnemar_s_test_has_the_promised_power_at_the_figure(behind, n, level):
    gap = by_mcnemar(behind, behind, n, level)
    shares = [behind / n + gap, behind / n, 1 - 2 * behind / n - gap]
    wins, losses, _ = np.random.default_rng(0).multinomial(n, shares, 20_000).T
    assert np.mean(2 * stats.binom.cdf(losses, wins + losses, 0.5) < level) == pytest.approx(POWER, abs=0.015)


def test_the_figure_of_a_mean_is_that_of_the_t_test():
    a, b = np.random.default_rng(4).normal(size=(2, 40))
    effect = TTestPower().solve_power(nobs=40, alpha=0.05, power=POWER)
    assert pair(fairtrial.compare({"a": a, "b": b}))["detectable"] == pytest.approx(
        effect * np.std(a - b, ddof=1), 0.01
    )


def test_six_units_detect_the_gap_at_which_all_six_agree():
    # All six normal differences are positive at ndtri(POWER ** (1 / 6)) standard deviations.
    typical_se = np.sqrt(stats.chi2.median(5) / 5 / 6)
    found = by_simulation(np.ones(6), 0.05, flipped=True, skewed=False)
    assert found == pytest.approx(special.ndtri(POWER ** (1 / 6)) / typical_se, rel=0.05)


@pytest.mark.parametrize(
    ("systems", "options"),
    [(ladder(3), {"group": np.arange(60) // 10}), ({"a": [1, 1, 0, 1, 1], "b": [0, 1, 0, 0, 1]}, {})],
)
def test_an_experiment_that_can_detect_nothing_says_so(systems, options):
    result = fairtrial.compare(systems, **options)
    assert all("detectable" not in found for found in metric(result)["pairs"])
    assert "too small to detect any difference" in words(result)


@pytest.mark.parametrize(
    ("method", "peer"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("bh", "fdr_bh"), ("by", "fdr_by")]
)
def test_the_level_of_the_figure_is_the_one_that_the_adjustment_leaves(method, peer):
    level, others = next_level(method, 0.05, 6, 3), [1e-6, 1e-6, 1e-6, 0.6, 0.9]
    assert [multipletests([level * factor, *others], 0.05, peer)[0][0] for factor in (0.99, 1.01)] == [True, False]


def test_the_floor_of_the_resampling_is_printed_as_a_bound(tmp_path):
    result = fairtrial.compare(ladder(4, 5), resamples=999)
    assert (pair(result)["p_adjusted"], pair(result)["p_is_bound"]) == (pytest.approx(0.006), True)
    assert "p<0.007" in words(result)
    assert "p =" not in words(result)
    assert "0.006" not in fairtrial.report(result, out=tmp_path / "r.md").read_text()


def test_an_exact_p_value_is_no_bound():
    result = fairtrial.compare(ladder(2, 9, n=8))
    assert "p_is_bound" not in pair(result)
    assert "p=0.008" in words(result)


def test_ranks_run_from_the_places_that_are_shown_taken_to_those_shown_behind():
    systems = ladder(5, 0.01) | {"top": ladder(6)["s5"] + 9, "last": ladder(7)["s6"]}
    result = fairtrial.compare(systems, test="t")
    ranks = {system.name: (system.rank_low, system.rank_high) for system in result.metrics[0].systems}
    assert ranks == {"top": (1, 1), "last": (7, 7)} | {f"s{at}": (2, 6) for at in range(5)}
    assert "2 to 6" in str(result)


def test_with_a_baseline_nobody_is_starred_for_pairs_that_were_not_tested(tmp_path):
    result = fairtrial.compare(ladder(3, 2), baseline="s2", test="t")
    assert result.best == ("s0",)
    assert [(system.rank_low, system.rank_high) for system in result.metrics[0].systems] == [(1, 2), (1, 2), (3, 3)]
    assert "*" not in str(result)
    assert "Only the pairs with s2 were tested" in words(result)
    assert "textbf" not in fairtrial.report(result, out=tmp_path / "r.tex").read_text()


def test_with_a_baseline_each_level_shows_who_beats_it():
    shown = str(fairtrial.compare(ladder(3, 2), baseline="s1", by=np.arange(60) % 2, test="t"))
    assert "+ Better than s1" in " ".join(shown.split())
    assert (shown.count(" +  "), shown.count(" -\n")) == (2, 2)


def test_a_group_without_weight_is_no_obstacle():
    result = fairtrial.compare(ladder(2, 0.1), group=np.arange(60) // 6, weight=(np.arange(60) >= 6) * 1.0)
    assert 0.1 < pair(result)["detectable"] < 2


def test_a_verdict_on_ranks_says_where_the_mean_disagrees():
    old = np.linspace(0.5, 0.9, 20)
    result = fairtrial.rank({"old": old, "new": old + np.r_[np.linspace(0.01, 0.02, 18), -0.3, -0.4]})
    assert result.pair("new", "old").verdict == "better"
    assert "the mean difference alone would not give it" in words(result)
