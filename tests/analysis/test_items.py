import functools
import itertools

import numpy as np
import pytest
import sacrebleu
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.multitest import multipletests

import fairtrial
from fairtrial.analysis.resampling import units
from fairtrial.analysis.resampling.permutation import permutation_p
from fairtrial.core import progress
from fairtrial.metrics import order_statistics
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric
from tests.reading import metric, pair, scores, systems, warned


def enumerated(score, a, b, groups):
    """The share of all swaps of whole groups whose gap is as wide as the observed one."""
    a, b = np.array(a, dtype=object), np.array(b, dtype=object)
    swaps = (np.array(flips)[groups] for flips in itertools.product([False, True], repeat=max(groups) + 1))
    gaps = [abs(score(list(np.where(swap, b, a))) - score(list(np.where(swap, a, b)))) for swap in swaps]
    return np.mean(np.array(gaps) >= gaps[0] - 1e-9)


def small_case(name, rng, n):
    if name == "bleu":
        truth, a, b = ([" ".join(rng.choice(list("abc"), 9)) for _ in range(n)] for _ in range(3))
        return truth, a, b, lambda outputs: sacrebleu.corpus_bleu(outputs, [truth]).score
    if name == "f1-macro":
        truth, a, b = (list(rng.permutation(np.arange(n) % 3)) for _ in range(3))
        return truth, a, b, functools.partial(sk.f1_score, truth, average="macro")
    truth, a, b = map(list, rng.integers(1, 9, (3, n)) / 10)
    if name == "rmse":
        return truth, a, b, functools.partial(sk.root_mean_squared_error, truth)
    return None, a, b, {"mean": np.mean, "median": np.median}[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mean", "median", "rmse", "f1-macro", "bleu"])
@pytest.mark.parametrize("groups", [list(range(7)), [0, 0, 0, 1, 2, 2, 3, 4, 4, 5, 5, 5]], ids=["items", "groups"])
@pytest.mark.parametrize("seed", [0, 1])
def test_small_p_values_equal_brute_force(name, groups, seed):
    truth, a, b, score = small_case(name, np.random.default_rng(seed), len(groups))
    result = fairtrial.compare(
        {"a": a, "b": b}, reference=truth, metrics=name, group=groups if len(groups) > 7 else None
    )
    exact = enumerated(score, a, b, groups)
    assert pair(result)["p"] == pytest.approx(exact) if exact >= 0.05 else pair(result)["p"] >= exact


def test_random_swaps_agree_with_scipy():
    a, b = np.random.default_rng(3).normal(size=(2, 40))
    peer = stats.permutation_test(
        (a, b), lambda x, y, axis: np.median(x, axis) - np.median(y, axis), permutation_type="samples", rng=0
    )
    medians = units.WeightedUnits(
        find_metric("median", "scores", MetricOptions()), [a[:, None], b[:, None]], units.Sampling()
    )
    (ours,) = permutation_p(medians, np.median([a, b], axis=1), [(0, 1)], 10_000, np.random.default_rng(0))
    assert ours.p == pytest.approx(peer.pvalue, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mean", "rmse"])
def test_many_swaps_in_one_pass_equal_one_swap_at_a_time(monkeypatch, name):
    truth, a, b, c = np.random.default_rng(0).normal(size=(4, 40_001))

    def pairs():
        reference = truth if name == "rmse" else None
        result = fairtrial.compare({"a": a, "b": b, "c": c}, reference=reference, metrics=name, resamples=300)
        return [found["p"] for found in result.to_dict()["metrics"][0]["pairs"]]

    fast = pairs()
    monkeypatch.setattr(units.SummedUnits, "_sums", lambda self, weights: [weights @ rows for rows in self._runs])
    monkeypatch.setattr(units, "_SWAPS_AT_ONCE", 1)
    assert fast == pairs()


@pytest.mark.parametrize("name", ["median", "quantile:0.9", "spearman", "average-precision"])
def test_order_statistics_are_the_same_one_resample_at_a_time(monkeypatch, name):
    truth, a, b = np.random.default_rng(0).normal(size=(3, 80)).round(1)
    reference = {"spearman": truth, "average-precision": (truth > 0) * 1}.get(name)

    def figures():
        result = fairtrial.compare({"a": a, "b": b}, reference=reference, metrics=name, resamples=300)
        return [pair(result)[key] for key in ("p", "se")] + list(scores(result).values())

    plain = figures()
    monkeypatch.setattr(order_statistics, "_MANY", 1)
    assert figures() == pytest.approx(plain, rel=1e-12)


@pytest.mark.slow
def test_long_resampling_shows_progress_and_changes_nothing(command, write, monkeypatch):
    rows = "".join(f"{a},{b}\n" for a, b in np.random.default_rng(0).normal(size=(300, 2)))
    arguments = ("compare", write("scores.csv", "a,b\n" + rows), "--metric", "median")
    quick = command(*arguments)
    for name in ("_FIRST_LINE_AFTER", "_NEARLY_DONE", "_WORTH_ADVICE"):
        monkeypatch.setattr(progress, name, 0)
    slow = command(*arguments)
    assert (quick.err, slow.out) == ("", quick.out)
    assert [slow.err.count(words) for words in ("intervals of median", "permutation test", "--resamples")] == [1, 1, 2]
    assert "scoring the systems on median: 1/2, about" in slow.err
    assert command(*arguments, "--quiet").err == ""


def labelled(n, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=n)
    return truth, {
        name: np.where(rng.random(n) < share, truth, rng.integers(3, size=n))
        for name, share in (("a", 0.7), ("b", 0.66))
    }


@pytest.mark.slow
def test_collapsing_equal_items_changes_only_the_random_draws(monkeypatch):
    truth, outputs = labelled(1500)
    fast = fairtrial.compare(outputs, reference=truth, metrics=["f1-macro", "accuracy"])
    monkeypatch.setattr(units, "_WORTH_COLLAPSING", 10**9)
    plain = fairtrial.compare(outputs, reference=truth, metrics=["f1-macro", "accuracy"])
    assert scores(fast) == pytest.approx(scores(plain))
    assert pair(fast)["se"] == pytest.approx(pair(plain)["se"], rel=0.04)
    assert pair(fast)["p"] == pytest.approx(pair(plain)["p"], abs=0.025)
    assert pair(fast, name="accuracy") == pytest.approx(pair(plain, name="accuracy"))


def test_the_paired_bootstrap_agrees_with_scipy():
    truth, a, b = np.random.default_rng(0).normal(size=(3, 150))

    def gap(truth, a, b, axis):
        return np.sqrt(((a - truth) ** 2).mean(axis)) - np.sqrt(((b - truth) ** 2).mean(axis))

    peer = stats.bootstrap((truth, a, b), gap, paired=True, method="percentile", rng=0)
    found = pair(fairtrial.compare({"a": a, "b": b}, reference=truth, metrics="rmse", baseline="b"))
    assert (found["se"], found["low"], found["high"]) == pytest.approx(
        (peer.standard_error, *peer.confidence_interval), abs=0.01
    )


def test_equal_groups_give_the_t_interval_of_their_means():
    values = np.random.default_rng(0).normal(size=(12, 1)) + np.random.default_rng(1).normal(size=(12, 5))
    found = systems(fairtrial.compare({"a": values.ravel()}, group=np.repeat(range(12), 5)))["a"]
    assert (found["low"], found["high"]) == pytest.approx(
        stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    )


def test_five_groups_can_decide_nothing_and_it_is_said():
    result = fairtrial.compare({"a": [1] * 50, "b": [0] * 50}, group=np.arange(50) % 5)
    assert (pair(result)["p"], metric(result)["test"]) == (0.0625, "permutation")
    assert "0.0625" in warned(result)["few-groups"]


def test_runs_add_their_variance_by_satterthwaite(command, write):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=(k, 200)) + rng.normal(0, 0.3, (k, 1)) for k in (3, 2))
    files = [
        f"{name}={write(f'{name}{at}.txt', list(run))}"
        for name, runs in (("a", a), ("b", b))
        for at, run in enumerate(runs)
    ]
    result = command("compare", *files, "--baseline", "b", "--json").json
    parts = np.array([(a.mean(0) - b.mean(0)).var(ddof=1) / 200, a.mean(1).var(ddof=1) / 3, b.mean(1).var(ddof=1) / 2])
    df = parts.sum() ** 2 / (parts**2 / [199, 2, 1]).sum()
    assert pair(result)["p"] == pytest.approx(2 * stats.t.sf(abs(a.mean() - b.mean()) / np.sqrt(parts.sum()), df))
    assert pair(fairtrial.compare({"a": a, "b": b}, baseline="b")) == pytest.approx(pair(result))


def test_independent_samples_may_differ_in_size():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 3, 25), rng.normal(0, 1, 60)
    found, peer = (
        pair(fairtrial.compare({"a": a, "b": b}, unpaired=True, test="t", baseline="b")),
        stats.ttest_ind(a, b, equal_var=False),
    )
    assert (found["p"], found["low"], found["high"]) == pytest.approx((peer.pvalue, *peer.confidence_interval()))


@pytest.mark.parametrize("test", ["t", "wilcoxon", "sign"])
def test_classical_tests_by_name(test):
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    peers = {
        "t": stats.ttest_rel(a, b),
        "wilcoxon": stats.wilcoxon(a, b),
        "sign": stats.binomtest(int((a > b).sum()), 30),
    }
    assert pair(fairtrial.compare({"a": a, "b": b}, test=test))["p"] == pytest.approx(peers[test].pvalue)


def test_levels_are_adjusted_together():
    a, b = np.random.default_rng(0).random((2, 300)) < [[0.7], [0.5]]
    parts = fairtrial.compare({"a": a, "b": b}, by=np.arange(300) % 3).to_dict()["by"]
    for at, part in enumerate(parts):
        assert pair(part)["p"] == pair(fairtrial.compare({"a": a[at::3], "b": b[at::3]}))["p"]
    assert [pair(part)["p_adjusted"] for part in parts] == pytest.approx(
        multipletests([pair(part)["p"] for part in parts], method="holm")[1]
    )


def test_romano_wolf_charges_less_for_pairs_that_move_together():
    rng = np.random.default_rng(0)
    base, new = rng.normal(size=(2, 100))
    near = {f"s{at}": new - new.mean() + base.mean() + 0.33 + rng.normal(0, 1e-4, 100) for at in range(5)}
    holm, joint = (
        pair(fairtrial.compare(near | {"base": base}, baseline="base", test="t", adjust=way))
        for way in ("holm", "romano-wolf")
    )
    assert joint["p_adjusted"] == pytest.approx(joint["p"], abs=0.004)
    assert holm["p_adjusted"] == pytest.approx(5 * holm["p"], rel=0.01)


def test_resamples_rise_until_an_adjusted_p_can_pass():
    values = np.random.default_rng(0).normal(size=(8, 40)) + 5 * np.arange(8)[:, None]
    result = fairtrial.compare(dict(zip("abcdefgh", values, strict=True)), resamples=100)
    assert metric(result)["best"] == ["h"]
    assert [system["tier"] for system in metric(result)["systems"]] == list(range(1, 9))
    assert "more-resamples" in warned(result)


@pytest.mark.parametrize(("n", "verdict"), [(20, "undecided"), (2000, "equivalent")])
def test_no_disagreement_is_equivalence_only_on_enough_items(n, verdict):
    outcomes = np.arange(n) % 2
    assert pair(fairtrial.compare({"a": outcomes, "b": outcomes}, margin=0.02))["verdict"] == verdict


def test_an_extreme_is_warned_of_and_a_median_is_not():
    values = {"a": np.random.default_rng(0).random(80)}
    assert "skewed-scores" in warned(fairtrial.compare(values, metrics="max"))
    assert not warned(fairtrial.compare(values, metrics="median"))


def test_a_function_is_recomputed_on_each_resample():
    truth, outputs = labelled(60)

    def share_right(truth, predicted):
        return np.mean(truth == predicted)

    result = fairtrial.compare(outputs, reference=truth, metrics=[share_right, "accuracy"])
    assert scores(result) == pytest.approx(scores(result, "accuracy"))
    assert pair(result)["se"] == pytest.approx(pair(result, name="accuracy")["se"], rel=0.1)
    assert pair(result)["p"] == pytest.approx(pair(result, name="accuracy")["p"], abs=0.05)
    lengths = fairtrial.compare(
        {"a": ["x y", "z"]},
        reference=["x", "z"],
        metrics={"ratio": lambda refs, outs: len(" ".join(outs)) / len(" ".join(refs))},
    )
    assert scores(lengths) == {"a": pytest.approx(5 / 3)}


def test_a_probability_is_of_class_one_even_where_that_is_the_commoner():
    rng = np.random.default_rng(0)
    truth = (rng.random(200) < 0.8).astype(int)
    belief = (0.3 * truth + 0.7 * rng.random(200)).round(3)
    result = fairtrial.compare({"a": belief}, reference=truth, metrics="auc,log-loss,brier,average-precision,accuracy")
    expected = [
        peer(truth, belief) for peer in (sk.roc_auc_score, sk.log_loss, sk.brier_score_loss, sk.average_precision_score)
    ]
    assert [entry["systems"][0]["score"] for entry in result.to_dict()["metrics"]] == pytest.approx(
        [*expected, sk.accuracy_score(truth, belief > 0.5)]
    )
