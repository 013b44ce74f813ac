"""The variance of cross-validation that is taken from the rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import fairtrial
from fairtrial.analysis.resampling.units import item_parts
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric
from tests.reading import metric, pair


def in_folds(columns, *, repeats=4, folds=5, group_size=1):
    """A column with a row for each repeat changes between repeats; any other is that of a perfectly stable learner."""
    n, rng = np.shape(columns["a"])[-1], np.random.default_rng(0)
    each = {name: np.broadcast_to(values, (repeats, n)).ravel() for name, values in columns.items()}
    dealt = [np.repeat(rng.permutation(n // group_size) % folds, group_size) for _ in range(repeats)]
    places = {"id": np.tile(np.arange(n), repeats), "repeat": np.repeat(np.arange(repeats), n)}
    return pd.DataFrame(places | {"fold": np.concatenate(dealt)} | each)


def compared(table, **options):
    return fairtrial.compare(table, id="id", fold="fold", repeat="repeat", **options)


def test_stable_learners_get_the_standard_error_of_the_paired_t_over_rows():
    a, b = np.random.default_rng(1).normal(size=(2, 200))
    result = compared(in_folds({"a": a, "b": b}))
    assert metric(result)["test"] == "instability"
    assert (result.pair("a", "b").se, result.system("a").se) == pytest.approx((stats.sem(a - b), stats.sem(a)))
    assert result.pair("a", "b").p == pytest.approx(stats.ttest_rel(a, b).pvalue, abs=0.005)


def test_groups_count_as_the_rows_do():
    a, b = np.random.default_rng(2).normal(size=(2, 200))
    result = compared(in_folds({"a": a, "b": b, "site": np.arange(200) // 5}, group_size=5), group="site")
    assert result.pair("a", "b").se == pytest.approx(stats.sem((a - b).reshape(40, 5).mean(axis=1)))
    assert result.pair("a", "b").df <= 39


def test_the_auc_of_stable_learners_gets_about_delong_s_standard_error():
    rng = np.random.default_rng(3)
    truth = np.arange(2000) % 4 == 0
    a, b = 1 / (1 + np.exp(-rng.normal(truth, 1, (2, 2000))))
    result = compared(in_folds({"y": truth * 1, "a": a, "b": b}), reference="y", metrics="auc")
    assert result.pair("a", "b").se == pytest.approx(fairtrial.stats.delong(truth, a, b).se, rel=0.06)


@pytest.mark.parametrize(("noise", "capped"), [(0.3, False), (2, True)])
def test_results_that_change_between_repeats_add_their_variance(noise, capped):
    rng = np.random.default_rng(4)
    table = in_folds({"a": rng.normal(size=1000) + rng.normal(0, noise, (5, 1000)), "b": np.zeros(1000)}, repeats=5)
    rows = table.groupby("id").a
    between, within = rows.mean().var(), rows.var().mean()
    variance = 2 * between if capped else between + 4 * within
    assert compared(table).pair("a", "b").se == pytest.approx(np.sqrt(variance / 1000), rel=0.03)


@pytest.mark.slow
def test_the_standard_error_of_ridge_near_interpolation_is_about_its_spread_between_tables():
    from sklearn.linear_model import ridge_regression

    rng, gaps, errors = np.random.default_rng(6), [], []
    for _ in range(40):
        y, sets = rng.normal(size=60), rng.normal(size=(2, 60, 55))
        table = in_folds({"a": np.zeros(60), "b": np.zeros(60)}, repeats=5)
        losses = np.zeros((2, len(table)))
        for tested in table.groupby(["repeat", "fold"]).indices.values():
            test = tested % 60
            train = np.delete(np.arange(60), test)
            for own, x in zip(losses, sets, strict=True):
                own[tested] = (x[test] @ ridge_regression(x[train], y[train], 1.0, check_input=False) - y[test]) ** 2
        found = compared(table.assign(a=losses[0], b=losses[1])).pair("a", "b")
        gaps.append(found.diff)
        errors.append(found.se)
    assert np.mean(np.square(errors)) == pytest.approx(np.mean(np.square(gaps)), rel=0.4)


def test_more_rows_do_not_average_out_a_lucky_seed():
    rng = np.random.default_rng(5)
    table = in_folds({"a": rng.normal(0, 0.1, 5000), "b": np.zeros(5000)})
    luck = rng.normal(0, 0.3, 20)
    table["a"] += luck[5 * table.repeat + table.fold]
    assert compared(table).pair("a", "b").se == pytest.approx(stats.sem(luck), rel=0.25)


@pytest.mark.parametrize(
    ("name", "peer"),
    [("balanced-accuracy", sk.balanced_accuracy_score), ("f1", sk.f1_score), ("mcc", sk.matthews_corrcoef)],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_row_s_part_is_what_leaving_it_out_changes(name, peer, weighted):
    rng = np.random.default_rng(6)
    truth, predicted = rng.integers(2, size=(2, 50))
    weights = rng.uniform(1, 3, 50) if weighted else np.ones(50)
    ours = find_metric(name, "labels", MetricOptions(("0", "1"), 1))
    score = peer(truth, predicted, sample_weight=weights)
    without = [peer(truth, predicted, sample_weight=weights * (np.arange(50) != row)) for row in range(12)]
    parts = item_parts(ours, ours.statistics(Items(truth, predicted)), weights if weighted else None, score)
    assert parts[:12] == pytest.approx((1 - weights / weights.sum())[:12] * (score - np.array(without)))


def test_a_row_s_part_in_a_weighted_auc_is_the_slope_in_its_weight():
    rng = np.random.default_rng(7)
    truth, scores, weights = np.arange(20) % 2, rng.integers(6, size=20) * 1.0, rng.uniform(1, 3, 20)
    auc = find_metric("auc", "labels", MetricOptions(("0", "1"), 1))
    score = sk.roc_auc_score(truth, scores, sample_weight=weights)
    nudged = [sk.roc_auc_score(truth, scores, sample_weight=weights * (1 + 1e-6 * row)) for row in np.eye(20)]
    parts = item_parts(auc, auc.statistics(Items(truth, truth, None, scores)), weights, score)
    assert parts == pytest.approx((np.array(nudged) - score) / 1e-6, abs=1e-7)


def test_identical_learners_are_never_told_apart():
    a = np.random.default_rng(8).random((4, 100))
    assert compared(in_folds({"a": a, "b": a})).pair("a", "b").p == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "test"),
    [
        ({"plan": "2x3"}, "instability"),
        ({"plan": "2x3", "metrics": "average-precision"}, "corrected-t:2"),
        ({"plan": "subsample:6:0.2"}, "corrected-t:2"),
        ({"plan": "2x3", "group": np.arange(120) % 19}, "corrected-t:2"),
        ({"plan": "6"}, "corrected-t:1.4"),
        ({"plan": "5"}, "corrected-t"),
    ],
)
def test_the_corrected_t_stays_where_rows_cannot_show_instability(visits, options, test):
    def run(**more):
        return fairtrial.run(visits, target="relapse", learners="linear:C=1,knn:k=3", jobs=1, **options, **more)

    assert metric(run())["test"] == test
    if test != "instability":
        with pytest.raises(fairtrial.InputError, match="does not suit"):
            run(test="instability")


@pytest.mark.slow
def test_no_name_of_a_metric_changes_a_test_or_an_interval(visits):
    named = {name: lambda truth, said: np.mean(truth == said) for name in ("accuracy", "auc", "hits")}
    result = fairtrial.run(visits, target="relapse", learners="baseline,knn:k=3", metrics=named, plan="2x3", jobs=1)
    assert len({(one.test, one.systems[0].low, one.systems[1].low, one.pairs[0].p) for one in result.metrics}) == 1


@pytest.mark.slow
def test_logistic_regression_beats_the_majority_class_on_german_credit(data):
    file = data / "tables/credit-g/credit-g.arff"
    result = fairtrial.run(file, target="class", learners="baseline,linear:C=0.1", metrics="accuracy", jobs=1)
    assert (pair(result)["b"], pair(result)["verdict"]) == ("baseline", "better")
    assert pair(result)["p"] < 0.05 / 6


@pytest.mark.parametrize("predictions", [False, True])
def test_repeats_on_the_same_folds_count_as_one_pass(predictions):
    a, b, y = np.random.default_rng(9).normal(size=(3, 100))
    once = in_folds({"a": a, "b": b} | ({"y": y} if predictions else {}), repeats=1)
    thrice = pd.concat([once.assign(repeat=repeat, fold=(once.fold + repeat) % 5) for repeat in range(3)])
    options = {"reference": "y"} if predictions else {}
    assert metric(compared(thrice, **options))["test"] == "corrected-t"
    assert pair(compared(thrice, **options))["p"] == pytest.approx(pair(compared(once, **options))["p"])


def test_a_seed_that_all_fits_of_a_repeat_share_counts_once_for_each_repeat():
    rng = np.random.default_rng(10)
    table = in_folds({"a": rng.normal(0, 0.1, 1000), "b": np.zeros(1000)})
    luck = rng.normal(0, 0.3, 4)
    table["a"] += luck[table.repeat]
    found = compared(table).pair("a", "b")
    assert (found.se, found.df) == pytest.approx((stats.sem(luck), 3), rel=0.02)
