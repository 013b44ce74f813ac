"""Which way is better: a flag, else a declaration, else a trial, else the whole name, else nobody knows."""

import functools
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as scikit

import fairtrial
from tests.logs import harness_lines

RNG = np.random.default_rng(0)
SMALL = RNG.uniform(1, 2, 40)
LARGE = SMALL + RNG.uniform(0.5, 1, 40)
LOSSES = """
    rmse mape test_rmse cost val_loss MASE latency_ms meanSquaredError errors fit_time time_s false_positive_rate
    cross_entropy negative_log_likelihood cost_per_token mean_rank price_usd eval/loss neg_accuracy metrics.val_rmse
    classif.ce top5_error mse_loss output_tokens
""".split()  # noqa: SIM905
GAINS = """
    accuracy neg_mean_squared_error test_neg_log_loss tokens_per_second reciprocal_rank F1-score val/acc_mean mAP50
    ndcg@10 AUC_ROC Macro_F1 eval_return_mean win_rate rougeL tokens_per_min R²
""".split()  # noqa: SIM905
UNKNOWN = """
    hd95 mqm attack_success error_recovery pass_fail accuracy_loss time_to_accuracy detection_time error_detection_f1
    ERR@10 1-wer win_loss_ratio jailbreak_score std_acc survival_time Rank-1 rank@5 100-wer memory_score
""".split()  # noqa: SIM905


def codes(result):
    return [warning.code for warning in result.warnings]


def answer(result):
    return " ".join(str(result).partition("\n\n")[0].split())


def long_table(name, small=SMALL, large=LARGE):
    return pd.DataFrame({"model": ["small"] * 40 + ["large"] * 40, "id": [*range(40)] * 2, name: [*small, *large]})


def test_errors_by_fold(cases, command):
    file = cases / "meaning/errors-by-fold.csv"
    compared = command("compare", file, "--system", "model", "--id", "fold", "--value", "rmse", "--folds", 8)
    assert compared.words.startswith("good is better than bad")
    assert "Lower is better for rmse." in compared.out.partition("\n\n")[0]
    ranked = command("rank", file, "--system", "model", "--dataset", "fold", "--value", "rmse", "--json")
    (pair,) = ranked.json["metrics"][0]["pairs"]
    assert (pair["a"], pair["withheld"]) == ("good", ["folds-suspected"])


@pytest.mark.slow
@pytest.mark.parametrize("name", [*LOSSES, *GAINS])
def test_compare_and_rank_read_a_name_alike(name):
    table, lower = long_table(name), name in LOSSES
    for result in (
        fairtrial.compare(table, system="model", value=name, test="t"),
        fairtrial.rank(table, system="model", dataset="id", value=name),
    ):
        assert result.best == (("small",) if lower else ("large",))
        assert f"{'Lower' if lower else 'Higher'} is better for {name}" in answer(result)
        assert codes(result) == []


@pytest.mark.parametrize("name", UNKNOWN)
def test_a_word_inside_a_longer_name_says_nothing(name):
    for judge in (functools.partial(fairtrial.compare, test="t"), fairtrial.rank):
        result = judge(long_table(name), system="model", value=name)
        assert (result.best, result.metrics[0].higher_is_better, codes(result)) == ((), None, [])
        assert (result.pair("large", "small").verdict, result.pair("small", "large").verdict) == ("higher", "lower")
        assert answer(result).startswith(f"large scores higher than small on {name}")
        assert "*" not in str(result)
        with pytest.raises(fairtrial.InputError, match=r"(?s)higher=.*lower="):
            judge(long_table(name), system="model", value=name, claim="large > small")
        judge(long_table(name), system="model", value=name, claim="small > large", lower=name).require()


def test_a_result_without_a_direction_is_stored_reported_and_ranked_without_one(tmp_path):
    table = pd.concat([long_table("hd95"), long_table("hd95")[:40].assign(model="third", hd95=SMALL + LARGE)])
    for at in range(2):
        result = fairtrial.compare(
            table.assign(hd95=table.hd95 + at), baseline=[None, "small"][at], out=tmp_path / str(at)
        )
        assert str(fairtrial.load(tmp_path / str(at))) == str(result)
        assert not re.search(
            r"\b(is|are) (better than|worse|the best)", (tmp_path / str(at) / "report.html").read_text()
        )
    assert answer(result).startswith("third and large score higher than small on hd95.")
    assert fairtrial.rank([tmp_path / "0", tmp_path / "1"]).metrics[0].higher_is_better is None


@pytest.mark.parametrize(
    ("columns", "verdict"),
    [
        (("old_hd95", "new_hd95"), "higher"),
        (("hd95_old", "hd95_new"), "higher"),
        (("rmse.old", "rmse.new"), "worse"),
        (("low_rank", "full_rank"), "higher"),
        (("rank_8", "rank_16"), "better"),
        (("model_a", "model_b"), "better"),
        (("gpt-4", "gpt-4o"), "better"),
        (("claude-haiku", "claude-opus"), "better"),
        (("svm_mean", "rf_mean"), "better"),
    ],
)
def test_what_all_columns_share_is_the_metric_s_name_unless_it_names_a_family(columns, verdict):
    table = pd.DataFrame(dict(zip(columns, (SMALL, LARGE), strict=True)))
    for result in (fairtrial.compare(table, test="t"), fairtrial.rank(table)):
        assert result.pair(*columns[::-1]).verdict == verdict


@pytest.mark.parametrize("name", ["accuracy", "error", "closeness"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_function_with_a_reference_is_tried_whatever_it_is_called(name, sign):
    metrics = {name: lambda truth, predicted: sign * np.abs(truth - predicted).mean()}
    result = fairtrial.compare({"near": SMALL + 0.01, "far": LARGE}, reference=SMALL, metrics=metrics, resamples=50)
    assert (result.best, result.metrics[0].higher_is_better) == (("near",), sign < 0)


def test_a_function_that_no_trial_can_orient_cannot_tune_a_learner(visits):
    def spread(truth, predicted):
        return float(np.unique(predicted).size)

    with pytest.raises(fairtrial.InputError, match='higher="spread"'):
        fairtrial.run(visits, target="age", learners="ridge", plan=3, jobs=1, metrics=spread)


@pytest.mark.parametrize(
    "systems",
    [
        pd.DataFrame({"small_rmse": SMALL, "large_rmse": LARGE}),
        {"small_rmse": pd.Series(SMALL, name="mae"), "large_rmse": pd.Series(LARGE, name="mae")},
    ],
)
def test_the_name_may_stand_in_each_column(systems):
    assert fairtrial.compare(systems, test="t").best == ("small_rmse",)
    assert fairtrial.rank(pd.DataFrame(systems)).best == ("small_rmse",)


def test_systems_may_be_called_after_their_training_loss():
    assert fairtrial.compare({"ce_loss": SMALL, "focal_loss": LARGE}, test="t").best == ("focal_loss",)


def test_a_loss_that_is_never_positive_was_negated_by_scikit_learn():
    result = fairtrial.compare(long_table("test_rmse", -SMALL, -LARGE), system="model", value="test_rmse", test="t")
    assert (result.best, codes(result)) == (("small",), ["direction-guessed"])


def test_flags_overrule_a_name_and_need_no_remark():
    cost = fairtrial.compare(long_table("cost"), system="model", value="cost", higher="cost", test="t")
    judge = fairtrial.rank(long_table("judge"), system="model", dataset="id", value="judge", lower="Judge")
    assert (cost.best, judge.best) == (("large",), ("small",))
    assert codes(cost) == codes(judge) == []
    assert "is better for" not in answer(cost) + answer(judge)


def test_all_summaries_of_the_same_scores_go_one_way():
    systems = {"small": SMALL, "large": LARGE}
    for name in ("mean", "seconds"):
        result = fairtrial.compare(systems, metrics=["mean", "median"], lower=name, resamples=200)
        assert [metric.best for metric in result.metrics] == [("small",), ("small",)]
    assert "Higher is better, unless" in answer(fairtrial.compare(systems, test="t"))


def test_a_flag_that_names_no_metric_is_refused():
    with pytest.raises(fairtrial.InputError, match='Did you mean "judge"'):
        fairtrial.compare(long_table("judge"), system="model", value="judge", lower="jugde")
    with pytest.raises(fairtrial.InputError, match="both name"):
        fairtrial.compare(long_table("judge"), system="model", value="judge", lower="judge", higher="judge")


def rmse(truth, predicted):
    return float(np.sqrt(np.mean((truth - predicted) ** 2)))


def penalty(truth, predicted):
    return rmse(truth, predicted)


@pytest.mark.parametrize("asked", [{"metrics": rmse}, {"metrics": penalty, "lower": "penalty"}])
def test_a_function_that_is_a_loss_is_minimised_in_tuning_too(visits, asked):
    table = visits.assign(y=3 * visits.marker + RNG.normal(0, 0.5, 120))[["marker", "y"]]
    learners = {"ridge": fairtrial.Tuned("ridge", {"lambda": [1e4, 0.01]}), "baseline": "baseline"}
    result = fairtrial.run(table, target="y", learners=learners, plan=3, jobs=1, **asked)
    assert result.best == ("ridge",)
    assert result.system("ridge").chosen == ({"lambda": 0.01},) * 3


@pytest.mark.slow
def test_scikit_learn_s_scores_are_gains_whatever_their_words():
    systems = {"near": SMALL + 0.01, "far": LARGE}
    result = fairtrial.compare(systems, reference=SMALL, metrics=scikit.d2_absolute_error_score, resamples=50)
    assert result.best == ("near",)


def test_a_declared_direction_decides_the_claim(cases, command):
    logs = [cases / "logs/lm-eval-toxicity" / name for name in ("toxic", "clean")]
    assert command("compare", *logs, "--claim", "toxic > clean").status == 1
    assert command("compare", *logs, "--claim", "clean > toxic").status == 0
    assert command("compare", *logs, "--claim", "toxic > clean", "--higher", "score").status == 0


def test_a_declaration_outranks_the_name_and_must_be_the_same_everywhere(write, tmp_path):
    for name, scores in (("small", SMALL), ("large", LARGE)):
        write(f"{name}/samples_quiz_2025-01-02T03-04-05.6.jsonl", harness_lines([scores.tolist()], metric="errors"))
        for stamp, higher in (("2025-01-02T03-04-05.6", True), ("2026-01-01T00-00-00.0", False)):
            write(f"{name}/results_{stamp}.json", json.dumps({"higher_is_better": {"quiz": {"errors": higher}}}))
    result = fairtrial.compare([tmp_path / "small", tmp_path / "large"], test="t")
    assert (result.best, set(codes(result))) == (("large",), {"skipped-files"})
    (tmp_path / "small/results_2025-01-02T03-04-05.6.json").unlink()
    with pytest.raises(fairtrial.InputError, match="declare both"):
        fairtrial.compare([tmp_path / "small", tmp_path / "large"])


def test_results_of_cross_validate_go_by_their_names():
    def scored(values):
        return {"fit_time": np.ones(5), "test_rmse": values[:5], "test_mae": -values[:5], "test_score": -values[:5]}

    result = fairtrial.compare({"small": scored(SMALL), "large": scored(LARGE)}, folds=5)
    assert [metric.best for metric in result.metrics] == [("small",)] * 3
