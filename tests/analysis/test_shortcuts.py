"""Each shortcut in the statistics against plain resampling, or against a peer."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import TER
from scipy import stats

import fairtrial
from fairtrial.analysis.designs import items
from fairtrial.analysis.resampling import many_items
from fairtrial.core import progress
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Sampling
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric
from fairtrial.metrics.text.edit_rate import edit_count
from fairtrial.stats.ranks import friedman, nemenyi_p, rank_se

N, RESAMPLES = 6000, 2000
RNG = np.random.default_rng(0)
TRUTH, NOISE = RNG.normal(size=N), RNG.normal(size=(2, N))
NEAR = {"a": TRUTH + NOISE[0], "b": TRUTH + 1.03 * NOISE[1] + 0.02}
CASES = {
    "median": (NEAR, {"metrics": "median"}),
    "median, far apart": (NEAR | {"b": NEAR["b"] + 1}, {"metrics": "median"}),
    "median, nearly the same": (NEAR | {"b": NEAR["a"] + NOISE[1] / 50}, {"metrics": "median"}),
    "median, tied": ({name: values.round(1) for name, values in NEAR.items()}, {"metrics": "median"}),
    "quantile": (NEAR, {"metrics": "quantile:0.95"}),
    "max": (NEAR, {"metrics": "max"}),
    "median error": (NEAR, {"metrics": "median-ae", "reference": TRUTH}),
    "spearman": (NEAR, {"metrics": "spearman", "reference": TRUTH}),
    "spearman, tied": (NEAR, {"metrics": "spearman", "reference": TRUTH.round()}),
    "average precision": (NEAR, {"metrics": "average-precision", "reference": TRUTH > 0.8}),
    "weighted auc": (NEAR, {"metrics": "auc", "reference": TRUTH > 0.8, "weight": RNG.uniform(1, 2, N)}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_many_items_give_what_plain_resampling_gives(case, monkeypatch):
    systems, options = CASES[case]
    kinds, units_of = [], many_items.units_of
    place = "fairtrial.analysis.designs.items.units_of"
    monkeypatch.setattr(place, lambda *given: kinds.append(units_of(*given)) or kinds[-1])
    fast = fairtrial.compare(systems, resamples=RESAMPLES, **options)
    monkeypatch.setattr(many_items, "MANY_UNITS", N)
    plain = fairtrial.compare(systems, resamples=RESAMPLES, **options)
    assert [type(units) is many_items.WeightedUnits for units in kinds] == [False, True]

    assert [fast.system(name).score for name in systems] == [plain.system(name).score for name in systems]
    for ours, theirs in ((fast.system("a"), plain.system("a")), (fast.pair("a", "b"), plain.pair("a", "b"))):
        # Each is about four times the Monte Carlo error of the gap between two such runs.
        assert ours.se == pytest.approx(theirs.se, rel=0.09)
        assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=0.35 * theirs.se)
    p = plain.pair("a", "b").p
    assert fast.pair("a", "b").p == pytest.approx(p, abs=0.002 + 4 * np.sqrt(2 * p * (2 - p) / RESAMPLES))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["median", "spearman"])
def test_many_items_of_which_few_or_none_differ(name):
    options = {"metrics": name} | ({"reference": TRUTH} if name == "spearman" else {})
    changed = NEAR["a"].copy()
    changed[np.argsort(changed)[-2:]] += [2, 1]
    same, few = (fairtrial.compare({"a": NEAR["a"], "b": other}, **options) for other in (NEAR["a"], changed))
    assert (same.pair("a", "b").p, few.pair("a", "b").p >= 0.5) == (1, True)
    assert ["identical-systems" in {one.code for one in found.warnings} for found in (same, few)] == [True, False]


@pytest.mark.parametrize(
    ("name", "family"), [("auc", "labels"), ("average-precision", "labels"), ("spearman", "numbers")]
)
def test_slopes_are_the_derivatives_of_the_score(name, family):
    rng = np.random.default_rng(1)
    truth, beliefs, weights = rng.integers(3, size=40), rng.dirichlet([1] * 3, 40).round(1), rng.uniform(0.5, 2, 40)
    metric = find_metric(name, family, MetricOptions(("x", "y", "z")))
    rows = metric.statistics(Items(truth, beliefs[:, 0], beliefs))
    up, down = (metric.weighted(rows)(weights + step * np.eye(40)) for step in (1e-5, -1e-5))
    assert metric.slopes(rows, weights) == pytest.approx((up - down) / 2e-5, abs=1e-8)


@pytest.mark.parametrize(
    ("cut", "sampling"),
    [
        (2, Sampling()),
        (1, Sampling(weights=np.exp(2.5 * NOISE[0]))),
        (1, Sampling(groups=np.where(TRUTH > 1, np.arange(N) % 4, 4 + np.arange(N)))),
    ],
    ids=["few positives", "uneven weights", "positives in four groups"],
)
def test_many_items_that_count_as_few_are_resampled(cut, sampling):
    metric = find_metric("average-precision", "labels", MetricOptions(("0", "1"), 1))
    rows = metric.statistics(Items((cut < TRUTH).astype(int), TRUTH, None, NEAR["a"]))
    assert type(many_items.units_of(metric, [rows], sampling)) is many_items.WeightedUnits


def test_a_trimmed_mean_allows_for_outliers_that_the_cut_only_just_removes():
    result = fairtrial.compare({"a": (np.arange(N) < 590) * 1.0}, metrics="trimmed-mean:0.1", resamples=200)
    assert result.system("a").high > 0.004


@pytest.mark.parametrize("lower", [False, True])
def test_all_pairs_of_right_or_wrong_equal_each_pair_alone(lower):
    from statsmodels.stats.contingency_tables import mcnemar

    rng = np.random.default_rng(0)
    systems = {f"s{at}": (rng.random(150) < share).astype(int) for at, share in enumerate([0, 0.02, 0.5, 0.6, 1])}
    result = fairtrial.compare(systems, lower_is_better=lower, adjust="romano-wolf")
    for a, b in itertools.combinations(systems, 2):
        pair, gaps = result.pair(a, b), systems[a] - systems[b]
        ahead, behind = int((gaps > 0).sum()), int((gaps < 0).sum())
        assert pair.p == pytest.approx(mcnemar([[0, ahead], [behind, 0]]).pvalue, rel=1e-9)
        assert (pair.diff, pair.se) == pytest.approx((gaps.mean(), stats.sem(gaps)))
        assert (pair.wins, pair.losses) == ((behind, ahead) if lower else (ahead, behind))
        alone = fairtrial.stats.mcnemar(systems[a], systems[b])
        assert (pair.low, pair.high) == pytest.approx((alone.low, alone.high))


@pytest.mark.slow
@pytest.mark.parametrize(("n", "places"), [(7, 0), (12, 9), (30, 1), (50, 9), (51, 9), (80, 0)])
def test_all_pairs_across_data_sets_equal_scipy_s(n, places):
    scores = pd.DataFrame(
        np.random.default_rng(n).normal(np.arange(5) / 3, 2, (n, 5)).round(places), columns=[*"abcde"]
    )
    for pair in fairtrial.rank(scores).metrics[0].pairs:
        gaps = (scores[pair.a] - scores[pair.b]).round(places)
        assert pair.p == pytest.approx(stats.wilcoxon(gaps, zero_method="zsplit").pvalue, rel=1e-9)
        assert (pair.low, pair.high) == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval())


@pytest.mark.parametrize("k", [2, 3, 10, 200])
def test_the_range_of_normals_equals_scipy_s(k):
    reach = friedman(np.random.default_rng(0).random((9, k))).critical_difference / rank_se(9, k)
    assert reach * 2**0.5 == pytest.approx(stats.studentized_range.ppf(0.95, k, np.inf), rel=1e-8)
    for z in (0.5, 3, 5):
        expected = stats.studentized_range.sf(z * 2**0.5, k, np.inf)
        assert nemenyi_p(z * rank_se(9, k), 9, k) == pytest.approx(expected, rel=1e-6)


WORDS = st.lists(st.sampled_from("abcdef"), max_size=25)


@given(WORDS, WORDS)
def test_edits_equal_sacrebleu_s(output, reference):
    assert edit_count(output, reference) == TER().sentence_score(" ".join(output), [" ".join(reference)]).num_edits


@pytest.mark.slow
@pytest.mark.parametrize("lengths", [(70, 70), (2, 130), (130, 2), (30, 110), (110, 45)])
@pytest.mark.parametrize("vocabulary", [4, 60])
def test_edits_equal_sacrebleu_s_where_its_beam_and_limits_bind(lengths, vocabulary):
    words = np.random.default_rng(vocabulary).integers(vocabulary, size=130).astype(str)
    output, reference = np.roll(words[: max(lengths)], 32)[: lengths[0]].tolist(), words[: lengths[1]].tolist()
    assert edit_count(output, reference) == TER().sentence_score(" ".join(output), [" ".join(reference)]).num_edits


def test_a_metric_of_one_item_is_called_once_for_each():
    calls = []

    @fairtrial.per_item
    def gap_error(truth, predicted):
        calls.append(truth)
        return abs(truth - predicted)

    systems, truth = {name: values[:50] for name, values in NEAR.items()}, TRUTH[:50]
    ours, built_in = (
        fairtrial.compare(systems, reference=truth, metrics=metric, lower=name)
        for metric, name in ((gap_error, "gap_error"), ("mae", "mae"))
    )
    assert len(calls) == 100
    assert ours.pair("a", "b") == built_in.pair("a", "b")


def test_a_metric_of_one_item_that_fails_names_the_item():
    with pytest.raises(fairtrial.InputError, match='failed on "a", item 3: ZeroDivisionError'):
        fairtrial.compare({"a": [1, 2, 0], "b": [1, 1, 1]}, metrics=fairtrial.per_item(lambda score: 1 / int(score)))


@pytest.mark.slow
def test_a_changed_metric_of_one_item_tunes_anew(visits, tmp_path):
    def chosen(sign):
        metric = fairtrial.per_item(lambda truth, predicted: sign * (truth == predicted))
        options = {
            "learners": "knn",
            "plan": 3,
            "jobs": 1,
            "out": tmp_path / "kept",
            "metrics": {"hit": metric},
            "higher": "hit",
        }
        return fairtrial.run(visits, target="relapse", **options).system("knn").chosen

    assert chosen(1) != chosen(-1)


@pytest.mark.slow
def test_a_slow_function_is_advised_to_be_per_item(monkeypatch, caplog):
    for name in ("_FIRST_LINE_AFTER", "_NEARLY_DONE", "_WORTH_ADVICE"):
        monkeypatch.setattr(progress, name, 0)
    with caplog.at_level("INFO", "fairtrial"):
        fairtrial.compare({name: values[:300] for name, values in NEAR.items()}, metrics=np.mean)
    assert "@fairtrial.per_item" in caplog.text
    assert "the intervals of mean: 5/1,000" in caplog.text


MEANS = {
    "near": (NEAR, {}),
    "far, with a margin": (NEAR | {"c": NEAR["b"] + 1}, {"margin": 0.1, "claim": "c >= a"}),
    "ratings, lower is better": ({name: own.round() for name, own in NEAR.items()}, {"lower_is_better": True}),
    "beside a skewed and an equal one": (NEAR | {"c": NEAR["a"] + np.exp(3 * NOISE[1]), "d": NEAR["a"]}, {}),
    "tiny": ({name: 1 + own / 1e6 for name, own in NEAR.items()}, {}),
    "in parts": (NEAR, {"by": np.arange(N) % 3}),
}


@pytest.mark.slow
@pytest.mark.parametrize(("systems", "options"), MEANS.values(), ids=MEANS)
def test_the_moments_of_many_gaps_give_what_the_jackknife_gives(systems, options, monkeypatch):
    def pairs():
        found = fairtrial.compare(systems, resamples=200, **options).to_dict()
        return [pair for part in (found, *found.get("by", ())) for pair in part["metrics"][0]["pairs"]], found

    def outcomes(found):
        return [one["established"] for one in found.get("claims", ())]

    made, quick = [], items.normal_contrasts
    monkeypatch.setattr(
        items, "normal_contrasts", lambda *given, **more: made.extend(found := [*quick(*given, **more)]) or found
    )
    fast, whole = pairs()
    monkeypatch.setattr(items, "normal_contrasts", lambda *_, **__: ())
    plain, plain_whole = pairs()
    assert made
    pd.testing.assert_frame_equal(pd.DataFrame(fast), pd.DataFrame(plain), rtol=1e-4, atol=0)
    assert whole["warnings"] == plain_whole["warnings"]
    assert outcomes(whole) == outcomes(plain_whole)


@pytest.mark.slow
@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("t", [1, 2, 3])
def test_past_a_thousand_items_the_normal_law_gives_the_p_of_drawn_swaps(t, rounded):
    gaps = NOISE[0, :1001] - NOISE[0, :1001].mean() + t / np.sqrt(1001)
    gaps = gaps.round() if rounded else gaps
    signs = np.random.default_rng(0).choice(np.int8([-1, 1]), (20_000, 1001))
    drawn = np.mean(np.abs(signs @ gaps) >= abs(gaps.sum()))
    found = fairtrial.compare({"a": TRUTH[:1001] + gaps, "b": TRUTH[:1001]})
    assert found.metrics[0].resamples is None
    assert found.pair("a", "b").p == pytest.approx(drawn, rel=0.1, abs=3 * np.sqrt(drawn / 20_000))


@pytest.mark.parametrize(("up", "down"), [(114, 86), (100, 100), (540, 460), (140, 80)])
def test_the_normal_law_allows_for_the_steps_of_ratings(up, down):
    old = np.arange(2000) % 3 + 2.0
    new = old + np.repeat([1, -1, 0], [up, down, 2000 - up - down])
    exact = stats.binomtest(up, up + down).pvalue
    assert fairtrial.compare({"new": new, "old": old}).pair("new", "old").p == pytest.approx(exact, rel=0.01, abs=2e-5)


def test_one_huge_score_among_many_gives_no_verdict():
    found = fairtrial.compare({"a": np.append(NEAR["a"][1:], 1e90), "b": NEAR["b"]}, resamples=200)
    assert found.pair("a", "b").verdict == "undecided"
