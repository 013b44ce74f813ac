"""Scores of different metrics, settings or lengths of training are never taken for one thing."""

import json

import numpy as np
import pandas as pd
import pytest

import fairtrial
from tests.inputs.test_reading_cases import grid, noise
from tests.reading import metric, pair, scores, systems, warned


@pytest.fixture
def melted():
    """B has the higher value on both metrics."""
    table = grid(dataset=list("stuvwxyz"), model=["A", "B"], metric=["rmse", "acc"])
    return table.assign(value=0.5 + noise(table) + 0.1 * (table.model == "B"))


@pytest.mark.parametrize("judge", [fairtrial.compare, fairtrial.rank])
def test_one_metric_that_is_left_keeps_its_name_and_direction(melted, judge):
    for result in (
        judge(melted, where="metric=rmse"),
        judge(melted.query("metric == 'rmse'").rename(columns={"metric": "x"})),
    ):
        assert (result.best, result.metrics[0].title) == (("A",), "rmse")


def test_so_does_the_one_metric_of_nested_lists(write, compare):
    nested = {name: {"val_loss": (level + np.arange(8) / 100).tolist()} for name, level in {"A": 0.3, "B": 0.5}.items()}
    assert metric(compare(write("t.json", json.dumps(nested))))["best"] == ["A"]


def test_files_on_different_metrics(melted, write, refused):
    parts = [part.drop(columns="metric").rename(columns={"value": name}) for name, part in melted.groupby("metric")]
    assert [(one.name, one.best) for one in fairtrial.rank(parts).metrics] == [("acc", ("B",)), ("rmse", ("A",))]
    files = [write(f"{at}.csv", part[part.model == "A"].drop(columns="model")) for at, part in enumerate(parts)]
    assert "on one metric" in refused("compare", *files)


def test_a_metric_of_some_data_sets_can_be_picked(melted):
    mixed = melted[(melted.metric == "rmse") == (melted.dataset < "w")]
    result = fairtrial.rank(mixed, metrics="rmse")
    assert (result.to_dict()["n"], result.pair("A", "B").wins) == (4, 4)


@pytest.mark.parametrize("pattern", ["{system}_{metric}", "{system}~{metric}", "{metric}.{system}"])
@pytest.mark.parametrize("metrics", [("obj", "time"), ("nodes", "iters")])
def test_a_grid_of_systems_by_metrics_that_we_do_not_know(pattern, metrics):
    rng = np.random.default_rng(0)
    columns = {
        (name, one): rng.uniform(1, 2, 12) * 30**at for name in ("cplex", "glpk") for at, one in enumerate(metrics)
    }
    result = fairtrial.compare(
        pd.DataFrame({pattern.format(system=a, metric=b): own for (a, b), own in columns.items()})
    )
    assert result.system("glpk", metric=metrics[1]).score == pytest.approx(columns["glpk", metrics[1]].mean())


def test_a_grid_of_systems_alone_stays_one():
    names = ["bert_small", "bert_large", "gpt_small", "gpt_large"]
    assert set(
        systems(fairtrial.rank(pd.DataFrame(np.random.default_rng(0).uniform(0.6, 0.9, (9, 4)), columns=names)))
    ) == set(names)


@pytest.mark.parametrize("gap", [lambda a, b: a - b, lambda a, b: 100 * (a - b) / b])
def test_the_gap_between_two_columns_is_no_system_under_any_name(gap):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"base": rng.uniform(50, 80, 10).round(1)}).assign(
        ours=lambda rows: rows.base + rng.uniform(1, 5, 10).round(1)
    )
    assert set(systems(fairtrial.rank(table.assign(Zuwachs=gap(table.ours, table.base).round(2))))) == {"base", "ours"}


def test_settings_that_the_systems_do_not_share(write, asked):
    table = pd.DataFrame(
        {"optimizer": np.repeat(["adam", "sgd"], 4), "lr": [1e-5, 3e-5, 1e-4, 3e-4, 0.01, 0.03, 0.1, 0.3]}
    )
    answers = asked(
        "compare", write("t.csv", table.assign(acc=0.8 + noise(table))), "--system", "optimizer", "--value", "acc"
    )
    assert len(systems(answers["--system lr"])) == 8
    assert not any("--where" in flags for flags in answers)


def test_a_setting_that_only_some_rows_have(write, asked):
    table = grid(model=["p", "q"], task=range(9), tuned=[0, 1]).query("tuned == 0 or task < 3")
    assert "--where tuned=0" in asked("compare", write("t.csv", table.assign(acc=0.8 + noise(table))), "--value", "acc")


def test_a_flag_that_says_what_the_rows_are_leaves_no_question():
    table = grid(model=["p", "q"], patient=range(12), visit=range(3)).assign(score=noise)
    assert fairtrial.compare(table, group="patient").to_dict()["groups"] == 12
    assert fairtrial.compare(table, id="patient", samples=True).to_dict()["n"] == 12


def test_votes_on_several_criteria(write, asked):
    table = grid(item=range(30), criterion=["fluent", "true"]).assign(model_a="p", model_b="q")
    table["winner"] = np.where((table.criterion == "fluent") == (table.item > 2), "p", "q")
    answers = asked("arena", write("t.csv", table), "--accept", "fixed-sides")
    assert [metric(answers[f"--where criterion={name}"])["best"] for name in ("fluent", "true")] == [["p"], ["q"]]


@pytest.fixture
def history():
    table = grid(model=["A", "B"], seed=range(5), epoch=range(10))
    return table.assign(acc=1 - 0.8**table.epoch + noise(table))


def test_runs_that_end_early_are_a_question(history, write, asked):
    answers = asked("compare", write("t.csv", history.query("model == 'A' or epoch < 5")))
    assert "uneven-steps" in warned(answers["--step epoch"])
    assert pair(answers["--where epoch=4"])["verdict"] == "undecided"


def test_a_run_that_diverged_has_no_score(history, write, asked):
    history.loc[(history.model == "B") & (history.seed == 0) & (history.epoch > 7), "acc"] = np.nan
    assert asked("compare", write("t.csv", history.to_csv(index=False, na_rep="NaN")))["--missing drop"]["n"] == 4


def test_each_metric_has_its_own_last_step(history):
    result = fairtrial.compare(history.assign(f1=history.acc.where(history.epoch % 4 == 0)), value=["acc", "f1"])
    assert scores(result, "f1") == pytest.approx(dict(history.query("epoch == 8").groupby("model").acc.mean()))


@pytest.fixture
def failing():
    return pd.DataFrame(
        {"dataset": list("qrstuvwxyz"), "A": np.linspace(0.8, 0.9, 10), "B": ["OOM"] * 6 + ["0.95"] * 4}
    )


def test_a_word_among_scores_is_a_failure(failing, write, asked):
    assert pair(asked("rank", write("t.csv", failing))["--failed-last"])["wins"] == 6


@pytest.mark.parametrize("flags", [{"margin": 0.01, "claim": "B >= A"}, {"claim": "B > 0.7"}, {"test": "t"}])
def test_a_failure_has_no_size(failing, flags):
    with pytest.raises(fairtrial.InputError, match="a failure has no score"):
        fairtrial.rank(failing, failed_last=True, **flags)


def test_a_level_that_a_system_lacks_is_not_passed_over():
    table = grid(dataset=list("stuvwxyz"), model=["A", "B"], kind=["clean", "noisy"]).assign(acc=noise)
    with pytest.raises(fairtrial.InputError, match='lacks a score for "B"'):
        fairtrial.rank(table.drop(index=3), by="kind")


def test_nested_data_sets_are_not_ranked_as_systems(write, asked):
    nested = {
        name: {model: {"acc": level + at / 99} for at, model in enumerate("pqrst")}
        for name, level in {"a": 0.5, "b": 0.7, "c": 0.9}.items()
    }
    assert set(systems(asked("rank", write("t.json", json.dumps(nested)))["--system 'inner key'"])) == set("pqrst")


@pytest.mark.parametrize(
    "flags", [("--step", "acc", "--value", "acc"), ("--step", "shape"), ("--value", "shape"), ("--keep", "epoch")]
)
@pytest.mark.parametrize("name", ["compare", "rank"])
def test_a_flag_that_cannot_apply_to_its_column(history, write, refused, name, flags):
    table = history.assign(shape=[[1, 2]] * len(history), dataset=history.seed).drop(
        columns="seed" if name == "rank" else "dataset"
    )
    assert flags[1] in refused(name, write("t.jsonl", table.to_json(orient="records", lines=True)), *flags)


@pytest.mark.parametrize(
    "names",
    [("faithfulness", "answer_relevancy"), ("Coherence", "fluency_score"), ("validity", "diversity", "qed")],
)
def test_columns_that_are_named_for_properties_are_no_systems(names, write, refused):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(40), **{name: rng.integers(1, 6, 40) for name in names}})
    message = refused("compare", write("t.csv", table.to_csv(index=False)))
    assert "not all one quantity" in message
    assert f"--value {names[0]}" in message
    assert "--system" not in message


def test_one_system_may_be_named_like_a_property():
    scores = np.random.default_rng(0).uniform(size=(40, 3))
    names = ["persistence", "attention", "regression"]
    assert {one.name for one in fairtrial.compare(pd.DataFrame(scores, columns=names)).metrics[0].systems} == set(names)


def test_beside_a_random_one_they_are_strategies():
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(40, 3)), columns=["random", "uncertainty", "diversity"])
    assert len(fairtrial.compare(table).metrics[0].systems) == 3


@pytest.mark.parametrize("column", ["params_lr", "config/dropout", "is_hard", "has_image"])
def test_settings_and_switches_are_no_systems(column):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 2, (60, 3)), columns=[column, "gpt", "claude"])
    assert {one.name for one in fairtrial.compare(table).metrics[0].systems} == {"gpt", "claude"}


def test_a_share_beside_amounts_is_another_quantity():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"case": range(40), "hd95": rng.gamma(4, 2, 40), "nsd": rng.uniform(0.6, 1, 40)})
    with pytest.raises(fairtrial.InputError, match="not all one quantity"):
        fairtrial.compare(table)


@pytest.mark.parametrize(
    ("column", "spelling"),
    [
        ("id", "Bootstrap{:03}"),
        ("Resample", "Resample{:02}"),
        ("boot_iter", "{}"),
        ("n_bootstrap", "{}.0"),
        ("bootstrap_seed", "{0}{0}7"),
    ],
)
@pytest.mark.parametrize("long", [False, True])
def test_more_resamples_of_the_same_rows_are_no_more_evidence(column, spelling, long):
    rng = np.random.default_rng(0)
    a, b = rng.normal([[0.8], [0.81]], 0.02, (2, 200))
    table = pd.DataFrame({column: map(spelling.format, range(200)), "a": a, "b": b})
    found = fairtrial.compare(table.melt(column, var_name="model", value_name="auc") if long else table).pair("a", "b")
    assert found.verdict == "undecided"
    assert 1 < found.se / np.std(a - b, ddof=1) < 1.1


def test_a_switch_called_bootstrap_is_a_setting():
    table = grid(model=["a", "b"], bootstrap=[True, False], seed=range(5))
    with pytest.raises(fairtrial.InputError, match='differ in "bootstrap"'):
        fairtrial.compare(table.assign(acc=0.8 + noise(table)))


def test_an_empty_column_of_names_is_no_system(write, refused):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(8, 2)).round(3), columns=["svm", "rf"])
    assert fairtrial.rank(write("t.csv", table.assign(dataset="").to_csv(index=False))).to_dict()["n"] == 8
    spoilt = table.astype(str).assign(rf=lambda own: own.rf.mask(own.index == 2, "0.8x7"))
    assert 'line 4, column "rf" has "0.8x7"' in refused("rank", write("u.csv", spoilt.to_csv(index=False)))
