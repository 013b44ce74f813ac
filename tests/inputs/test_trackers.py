"""Tables as experiment trackers and tuning libraries export them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, RepeatedKFold
from sklearn.tree import DecisionTreeClassifier

import fairtrial
from tests.api.test_independence import corrected_p
from tests.inputs.test_reading_cases import grid, noise, roles
from tests.reading import metric, pair, scores, systems


def test_the_runs_of_weights_and_biases(cases, asked):
    file = cases / "reading/wandb.csv"
    flags, result = next(iter(asked("compare", file).items()))
    wide = pd.read_csv(file).pivot(index="seed", columns="arch", values="val/acc")
    assert (flags, pair(result)["verdict"]) == ("--system arch --value val/acc", "better")
    assert pair(result)["p"] == pytest.approx(stats.ttest_rel(wide.vit, wide.resnet).pvalue)


@pytest.fixture
def runs():
    table = grid(encoder=["bert", "lstm"], n=range(5))[:9]
    table = table.assign(
        Name=[f"misty-wave-{at}" for at in range(9)], State="finished", ID=[f"x{at}k" for at in range(9)]
    )
    return table.assign(**{"eval/f1": 0.8 + noise(table) - 0.1 * (table.encoder == "lstm")}).drop(columns="n")


def test_runs_without_seeds_are_independent_samples(runs):
    result = fairtrial.compare(runs, system="encoder")
    each = [part["eval/f1"] for _, part in runs.groupby("encoder")]
    assert result.pair("bert", "lstm").p == pytest.approx(stats.ttest_ind(*each, equal_var=False).pvalue)


def test_a_run_that_crashed_is_a_question(runs, write, asked):
    runs.loc[2, ["State", "eval/f1"]] = "crashed", 0.1
    answers = asked("compare", write("t.csv", runs), "--system", "encoder")
    assert (list(answers), pair(answers["--where State=finished"])["verdict"]) == (
        ["--where State=finished", "--ignore State"],
        "better",
    )


def test_a_chart_of_weights_and_biases(write, asked):
    steps = np.arange(30)
    columns = {"Step": steps}
    for name, values in {"adam": 1 / (1 + steps), "sgd": np.where(steps < 20, 2 / (1 + steps), np.nan)}.items():
        columns |= {f"{name} - loss{end}": values for end in ("", "__MIN", "__MAX")}
    result = asked("compare", write("t.csv", pd.DataFrame(columns)))["--step Step"]
    assert scores(result) == pytest.approx({"adam - loss": 1 / 30, "sgd - loss": 2 / 20})
    assert (metric(result)["higher_is_better"], metric(result)["test"]) == (False, "none")


def test_the_runs_of_mlflow(cases, compare):
    file = cases / "reading/mlflow.csv"
    for flags in ((), ("--system", "params.model", "--value", "metrics.val_rmse", "--run", "params.seed")):
        result = compare(file, *flags)
        assert (metric(result)["best"], result["n"], roles(result)["run_id"]) == (["a"], 5, "unused")


def test_a_parameter_that_varies_among_them_and_a_parent_run(cases, write, asked):
    table = pd.read_csv(cases / "reading/mlflow.csv").assign(**{"params.depth": [3, 3, 3, 3, 9] * 2})
    parent = pd.DataFrame({"run_id": ["0"], "status": "FINISHED"})
    answers = asked("compare", write("t.csv", pd.concat([parent, table])), "--value", "metrics.val_rmse")
    assert answers["--where 'params.model!=' --where params.depth=3"]["n"] == 4


def test_the_curves_of_tensorboard(write, compare):
    rng, files, last = np.random.default_rng(0), [], {"a": [], "b": []}
    for name, seed in grid(name=list(last), seed=range(3)).itertuples(index=False):
        values = 1 / np.arange(1, 21) + (name == "b") + rng.normal(0, 0.01, 20)
        table = pd.DataFrame(
            {"Wall time": 1.7e9 + rng.random(20).cumsum(), "Step": np.arange(20) * 50, "Value": values}
        )
        files.append(f"{name}={write(f'run-{name}{seed}-tag-val_loss.csv', table)}")
        last[name].append(values[-1])
    result = compare(*files)
    assert (metric(result)["best"], len(result["details"]["steps"]["a"]["step"])) == (["a"], 20)
    assert pair(result)["p"] == pytest.approx(stats.ttest_ind(*last.values(), equal_var=False).pvalue)
    # Without its tag, nothing says what the scalar is.
    assert metric(compare(write("x.csv", table), write("y.csv", table)))["higher_is_better"] is None


@pytest.mark.parametrize(
    "options", [{}, {"scoring": ["accuracy", "f1_macro"], "refit": False, "return_train_score": True}]
)
def test_the_results_of_a_search_give_the_verdict_of_the_fitted_one(write, compare, options):
    settings = {"max_depth": [1, 2, None], "criterion": ["gini"], "ccp_alpha": np.array([0.0])}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), settings, **options).fit(*load_iris(return_X_y=True))
    fitted, frame = fairtrial.compare(search).to_dict(), pd.DataFrame(search.cv_results_)
    for saved in (compare(write("t.csv", frame.to_csv())), fairtrial.compare(frame).to_dict()):
        for one, other in zip(saved["metrics"], fitted["metrics"], strict=True):
            assert (one["best"], one["test"]) == (other["best"], other["test"])
            assert [found["p"] for found in one["pairs"]] == pytest.approx([found["p"] for found in other["pairs"]])


def test_many_folds_may_be_repeats(write, asked):
    cv = RepeatedKFold(n_splits=5, n_repeats=3, random_state=0)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [2, 3]}, cv=cv).fit(
        *load_iris(return_X_y=True)
    )
    answers = asked("compare", write("t.csv", pd.DataFrame(search.cv_results_)))
    assert pair(answers["--folds 5"])["p"] == pytest.approx(pair(fairtrial.compare(search))["p"])


@pytest.mark.parametrize(("stem", "test"), [("Fold {}", "corrected-t"), ("cv{}", "corrected-t"), ("acc_seed{}", "t")])
def test_numbered_columns_beside_their_mean(stem, test):
    cells = np.random.default_rng(0).random((3, 5))
    table = pd.DataFrame(cells, columns=map(stem.format, range(1, 6))).assign(mean=cells.mean(axis=1), net=list("pqr"))
    result = fairtrial.compare(table)
    assert (scores(result), metric(result)["test"]) == (
        pytest.approx(dict(zip("pqr", table["mean"], strict=True))),
        test,
    )


def test_the_metrics_of_tidymodels(write, compare):
    table = grid(
        wflow_id=["rec_lm", "rec_rf"],
        id=["Repeat1", "Repeat2"],
        id2=[f"Fold{at}" for at in range(1, 6)],
        m=["rmse", "rsq"],
    )
    table = table.rename(columns={"m": ".metric"}).assign(model=table.wflow_id.str[4:], preproc="recipe")
    table = table.assign(
        **{".estimator": "standard", ".estimate": 0.5 + noise(table), ".config": "Preprocessor1_Model1"}
    )
    result, rmse = compare(write("t.csv", table)), table[table[".metric"] == "rmse"][".estimate"].to_numpy()
    assert [(one["name"], one["higher_is_better"]) for one in result["metrics"]] == [("rmse", False), ("rsq", True)]
    assert pair(result)["p"] == pytest.approx(corrected_p(rmse[:10] - rmse[10:], 5, 2))
    assert {"column": ".estimate", "role": "value", "source": "declared"} in result["roles"]


def test_the_benchmark_of_mlr3(write, command, asked):
    table = grid(task_id=list("stuvwxyz"), learner_id=["classif.rpart", "classif.ranger"], iteration=range(1, 6))
    table = table.assign(nr=table.index // 5 + 1, resampling_id="cv")
    table["classif.ce"] = 0.2 + noise(table) + 0.05 * (table.learner_id == "classif.rpart")
    file = write("t.csv", table)
    ranked = command("rank", file, "--json").json
    assert (metric(ranked)["best"], ranked["n"]) == (["classif.ranger"], 8)
    one, errors = asked("compare", file)["--where task_id=s"], table["classif.ce"].to_numpy()
    assert (len(systems(one)), pair(one)["p"]) == (2, pytest.approx(corrected_p(errors[:5] - errors[5:10], 5, 1)))
