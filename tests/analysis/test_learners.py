import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score
from statsmodels.stats.multitest import multipletests

import fairtrial
from tests.reading import metric, pair, scores, systems, warned


def run(table, learners="baseline,linear:C=1,knn:k=1", **options):
    return fairtrial.run(table, target="relapse", learners=learners, jobs=1, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("test", "strength"), [("corrected-t", 1), ("corrected-t:1.4", 1.4)])
def test_pairs_follow_nadeau_and_bengio_and_holm(visits, test, strength):
    result = run(visits, test=test)
    found, rows = systems(result), result.to_frame("predictions").query("repeat == 1")
    right = rows.assign(right=1.0 * (rows.truth == rows.prediction)).pivot(
        index="row", columns="learner", values="right"
    )
    for entry in metric(result)["pairs"]:
        gaps = np.subtract(found[entry["a"]]["split_scores"], found[entry["b"]]["split_scores"])
        variance = gaps.var(ddof=1) * (1 / 25 + strength / 4)
        if strength > 1:
            # The variance between classes, which stratified folds do not show.
            lead = right[entry["a"]] - right[entry["b"]]
            variance += lead.groupby(visits.relapse.to_numpy()).transform("mean").var(ddof=0) / 120
        posterior = stats.t(24, gaps.mean(), np.sqrt(variance))
        assert (entry["low"], entry["high"]) == pytest.approx(posterior.interval(0.95), rel=1e-4)
        assert entry["p"] == pytest.approx(2 * posterior.cdf(0), rel=1e-4)
    adjusted = multipletests([entry["p"] for entry in metric(result)["pairs"]], method="holm")[1]
    assert [entry["p_adjusted"] for entry in metric(result)["pairs"]] == pytest.approx(adjusted)
    assert [entry["verdict"] == "better" for entry in metric(result)["pairs"]] == list(adjusted < 0.05)


@pytest.mark.slow
def test_degrees_of_freedom_never_exceed_the_groups_less_one(visits):
    result = run(visits, group=np.arange(120) % 8, plan="5x4")
    assert pair(result)["df"] == 7
    assert "few-groups" in warned(result)


@pytest.mark.slow
def test_a_lower_error_is_better_and_is_not_negated(visits):
    result = run(visits.assign(relapse=visits.marker * 2 + visits.age / 50), "baseline,linear", baseline="linear")
    assert (pair(result)["a"], pair(result)["verdict"], metric(result)["best"]) == ("baseline", "worse", ["linear"])
    assert pair(result)["diff"] > 0


@pytest.mark.slow
def test_one_split_takes_its_uncertainty_from_the_test_rows_and_says_so(visits):
    result = run(visits, "linear,knn:k=1", plan="holdout:0.5")
    rows = result.to_frame("predictions")
    right = (rows.truth == rows.prediction).groupby(rows.learner).apply(np.array)
    only = int((right["linear"] & ~right["knn:k=1"]).sum()), int((~right["linear"] & right["knn:k=1"]).sum())
    assert pair(result)["p"] == pytest.approx(stats.binomtest(only[0], sum(only)).pvalue)
    wilson = stats.binomtest(int(right["linear"].sum()), 60).proportion_ci(method="wilson")
    assert (systems(result)["linear"]["low"], systems(result)["linear"]["high"]) == pytest.approx(wilson)
    assert "not of the methods" in " ".join(str(result).split())


def test_leave_one_out_uses_the_corrected_t_with_a_split_for_each_row(visits):
    table = visits.assign(relapse=visits.marker + visits.age / 20).head(30)
    result = run(table, "baseline,knn:k=3", plan="loo", metrics="mae")
    rows = result.to_frame("predictions")
    errors = (rows.truth - rows.prediction).abs().groupby(rows.learner).apply(np.array)
    gaps = errors["knn:k=3"] - errors["baseline"]
    assert pair(result)["se"] == pytest.approx(gaps.std(ddof=1) * np.sqrt(1 / 30 + 1 / 29))


@pytest.mark.slow
def test_leave_one_out_refuses_auc_and_a_verdict_against_the_majority_class():
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=40), "relapse": np.arange(40) % 2})
    result = run(table, "baseline,knn:k=1", plan="loo")
    assert scores(result)["baseline"] == 0
    assert (pair(result)["p"], pair(result)["verdict"]) == (None, "undecided")
    assert {"loo-baseline", "undefined-metric"} <= set(warned(result))
    with pytest.raises(fairtrial.FairtrialError, match="auc cannot be used"):
        run(table, plan="loo", metrics="auc")


@pytest.mark.slow
@pytest.mark.parametrize(("plan", "blocks"), [(None, 6), ("holdout:0.4", 8), ("loo", 10), ("19", 10)])
def test_time_is_tested_over_blocks_and_not_over_rows(visits, plan, blocks):
    table = visits.assign(relapse=visits.marker + visits.age / 20, day=np.arange(120))
    result = run(table, "baseline,knn:k=3", time="day", plan=plan, metrics="mae")
    assert (metric(result)["test"], pair(result)["df"]) == (
        "t" if plan in ("holdout:0.4", "loo") else "corrected-t",
        pytest.approx(blocks - 1),
    )
    if plan == "holdout:0.4":
        rows = result.to_frame("predictions")
        means = (rows.truth - rows.prediction).abs().groupby([(rows.row - 1) // 6, rows.learner]).mean().unstack()
        assert pair(result)["p"] == pytest.approx(stats.ttest_rel(means["baseline"], means["knn:k=3"]).pvalue)


def test_a_perfect_learner_beats_the_baseline_though_no_split_differs():
    table = pd.DataFrame({"x": np.repeat([0.1, 0.9], 50), "relapse": np.repeat(["no", "yes"], 50)})
    result = run(table, "baseline,tree:leaf=1", plan=5, accept="target-leak")
    assert (pair(result)["verdict"], pair(result)["p"]) == ("better", pytest.approx(2 * 0.5**50))
    assert systems(result)["tree:leaf=1"]["low"] == pytest.approx(
        stats.binomtest(100, 100).proportion_ci(method="wilson").low
    )


@pytest.mark.slow
def test_a_margin_can_establish_equivalence(visits):
    options = {"learners": {"a": "linear:C=1", "b": "linear:C=3"}, "claim": "a ~ b"}
    wide, narrow = (run(visits, margin=margin, **options) for margin in (0.1, 0.001))
    assert (pair(wide)["verdict"], wide.to_dict()["claims"][0]["established"]) == ("equivalent", True)
    assert (pair(narrow)["verdict"], narrow.to_dict()["claims"][0]["established"]) == ("undecided", False)
    assert pair(narrow)["detectable"] > 0


def test_weights_count_in_each_split_score(visits):
    weights = np.random.default_rng(0).uniform(0, 2, 120)
    result = run(visits.assign(w=weights), "knn:k=1", weight="w", plan=3)
    expected = [
        accuracy_score(part.truth, part.prediction, sample_weight=weights[part.row - 1])
        for _, part in result.to_frame("predictions").groupby("split")
    ]
    assert systems(result)["knn:k=1"]["split_scores"] == pytest.approx(expected)
    assert "w" not in result.to_dict()["data"]["features"]


def test_the_positive_class_is_the_rarer_unless_named(visits):
    usual, named = (run(visits, "baseline", metrics="recall", positive=positive) for positive in (None, "no"))
    assert (usual.to_dict()["data"]["positive"], scores(usual)["baseline"], scores(named)["baseline"]) == ("yes", 0, 1)


def test_a_metric_function_gets_labels_or_probabilities_and_keeps_its_direction(visits):
    result = run(visits, metrics=[accuracy_score, roc_auc_score, "accuracy", "auc"], plan=3)
    assert scores(result, "accuracy_score") == pytest.approx(scores(result, "accuracy"))
    assert scores(result, "roc_auc_score") == pytest.approx(scores(result, "auc"))
    doubled = visits.assign(relapse=visits.marker * 2)
    numbers = run(doubled, "baseline,linear", metrics=mean_absolute_error, plan=3, accept="target-leak")
    assert metric(numbers)["best"] == ["linear"]


@pytest.mark.slow
@pytest.mark.parametrize("plan", ["3", "holdout:0.3"])
def test_resources_are_metrics_too(visits, plan):
    result = run(
        visits, "baseline,forest:trees=60:leaf=1", metrics=["model-size", "fit-time", "predict-time"], plan=plan
    )
    assert [entry["systems"][0]["name"] for entry in result.to_dict()["metrics"]] == ["baseline"] * 3


@pytest.mark.slow
@pytest.mark.parametrize("test", ["t", "5x2", "wilcoxon"])
def test_an_eager_test_runs_and_says_so(visits, test):
    result = run(visits, test=test)
    assert metric(result)["test"] == test
    assert "eager-test" in warned(result)


@pytest.mark.parametrize("rows", [150, 151])
def test_one_more_right_answer_in_each_of_three_folds_decides_nothing(rows):
    table = pd.DataFrame({"x": np.linspace(0, 1, rows), "relapse": np.arange(rows) % 2})
    firsts = run(table, "baseline", plan=3).to_frame("predictions").groupby("split").row.first() - 1
    rules = {"a": lambda part: part.index % 2, "b": lambda part: (part.index + part.index.isin(firsts)) % 2}
    found = pair(run(table, rules, plan=3, metrics="accuracy"))
    assert (found["wins"], found["verdict"]) == (3, "undecided")
    assert found["p"] > 0.2
