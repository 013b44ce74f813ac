import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import SGDClassifier

import fairtrial
from fairtrial.core.plan import Layout
from fairtrial.experiment.execution import job_queue
from fairtrial.splits.outer_inner import growth_order
from fairtrial.stats.power_law import fit_power_laws
from tests.reading import metric, scores, systems

QUICK = {"target": "y", "jobs": 1}
RIDGE = "ridge:lambda=0.1"


def table(kind="gaussian", **options):
    return fairtrial.synth(kind, **options).to_frame("rows")


def points(result, at=0):
    return result.to_dict()["curves"][at]["points"]


@pytest.mark.slow
def test_a_linear_curve_approaches_the_stated_floor(command, tmp_path):
    file = tmp_path / "toy.csv"
    floor = command("synth", "gaussian", "--rows", 4000, "--irrelevant", 15, "--out", file, "--json").json["truth"][
        "best"
    ]["accuracy"]
    run = ("curve", file, "--target", "y", "--learners", RIDGE, "--plan", 5)
    result = command(*run, "--json", "--plot", tmp_path / "curve.svg").json
    curve = result["curves"][0]["points"]
    assert curve[0]["high"] < floor
    assert curve[-1]["low"] < floor == result["truth"]["best"]["accuracy"] < curve[-1]["high"]
    assert curve[0]["train_score"] > floor
    assert "best possible" in (tmp_path / "curve.svg").read_text()
    file.write_text(file.read_text().replace("\n", "\n\n", 1))
    assert "truth" not in command(*run, "--json").json


@pytest.mark.slow
def test_the_interval_for_the_rows_needed_holds_the_true_number():
    """Least squares on 20 inputs has an expected squared error of 1.05 at 440 rows."""
    inside = 0
    for seed in range(20):
        rows = table("linear", rows=3000, features=20, seed=seed)
        options = QUICK | {"learners": "ridge:lambda=1e-6", "metrics": "mse", "plan": "2x5", "seed": seed}
        needed = fairtrial.curve(rows, sizes=[50, 65, 85, 110], goal=1.05, **options).to_dict()["curves"][0]["needed"]
        assert needed["extrapolated"]
        inside += (needed["low"] or np.inf) <= 440 <= (needed["high"] or np.inf)
    assert inside >= 16


@pytest.mark.slow
def test_on_gaussian_data_a_run_at_the_predicted_size_reaches_the_goal():
    reached = 0
    for seed in range(20):
        rows = table(rows=4000, irrelevant=35, seed=seed)
        options = QUICK | {"learners": "ridge:lambda=1", "metrics": "accuracy", "plan": "2x5", "seed": seed}
        needed = fairtrial.curve(rows, sizes=[20, 30, 45, 70, 100], goal=0.815, **options).to_dict()["curves"][0][
            "needed"
        ]
        if needed["reachable"]:
            (there,) = points(fairtrial.curve(rows, sizes=[min(needed["size"], 3200)], **options))
            reached += there["low"] <= 0.815 <= there["high"]
    assert reached > 10


def test_an_exact_power_law_is_recovered():
    sizes = np.array([10, 30, 100, 300.0])
    law = fit_power_laws(sizes, (0.1 + 2 * sizes**-0.5)[None], np.ones(4), 0)
    assert (law.size_for(0.15)[0], law.size_for(0.09)[0]) == (pytest.approx(1600), np.inf)


@pytest.mark.slow
def test_a_goal_beyond_the_plateau_is_not_reachable():
    result = fairtrial.curve(table(rows=2000), learners=RIDGE, goal=0.99, plan=5, **QUICK)
    assert result.to_dict()["curves"][0]["needed"]["size"] is None
    assert "not reachable" in " ".join(str(result).split())


@pytest.mark.slow
def test_a_file_sorted_by_label_gives_the_same_curve():
    rows = table(rows=600)
    shuffled, ordered = (
        points(fairtrial.curve(table, learners=RIDGE, sizes=[10, 40, 400], **QUICK))
        for table in (rows, rows.sort_values("y"))
    )
    assert all(
        first["low"] <= second["score"] <= first["high"] for first, second in zip(shuffled, ordered, strict=True)
    )


def test_subsets_are_stratified_and_take_groups_in_turn():
    rows = np.arange(200)
    order = growth_order(rows, Layout(rows, (rows < 40).astype(int)), 0, 0)
    assert [int((order[:size] < 40).sum()) for size in (10, 50, 100)] == [2, 10, 20]
    grouped = growth_order(rows, Layout(rows, rows // 10 % 2, groups=rows // 10), 0, 0)
    assert np.count_nonzero(np.diff(grouped // 10)) == 19


@pytest.mark.slow
def test_the_whole_training_part_gives_the_score_of_run():
    rows, options = table(rows=200), QUICK | {"learners": "knn", "plan": "2x5"}
    assert (
        points(fairtrial.curve(rows, sizes=[20, 160], **options))[-1]["score"]
        == scores(fairtrial.run(rows, **options))["knn"]
    )


@pytest.mark.slow
def test_crossings_leads_and_efficiency():
    rows = table("network", rows=2500, features=2, noise=0.1, seed=1)
    result = fairtrial.curve(
        rows, learners={"line": RIDGE, "near": "knn:k=15"}, sizes=[16, 60, 250, 2000], plan="2x5", **QUICK
    )
    found = result.to_dict()["relations"]
    (crossing,), (efficiency,) = found["crossings"], found["efficiency"]
    assert (crossing["a"], crossing["established"]) == ("near", True)
    leads = {lead["a"]: lead["sizes"] for lead in found["leads"]}
    assert max(leads["line"]) < crossing["size"] < min(leads["near"])
    assert (efficiency["a"], efficiency["ratio"] < 0.5) == ("near", True)


@pytest.mark.slow
def test_steps_equal_fits_of_that_many_rounds():
    rows, options = table("linear", rows=200), QUICK | {"plan": 3}
    stepped = points(
        fairtrial.curve(rows, learners=HistGradientBoostingRegressor(), over="steps", sizes=[2, 7], **options)
    )
    whole = [
        scores(fairtrial.run(rows, learners={"it": HistGradientBoostingRegressor(max_iter=rounds)}, **options))["it"]
        for rounds in (2, 7)
    ]
    assert [point["score"] for point in stepped] == pytest.approx(whole)
    assert stepped[0]["fit_time"] < stepped[1]["fit_time"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "learner"),
    [
        ("linear", "mlp:alpha=0.1"),
        ("gaussian", SGDClassifier(learning_rate="constant", eta0=1e-4, fit_intercept=False)),
    ],
)
def test_anything_with_partial_fit_learns_by_steps(kind, learner):
    name = "rmse" if kind == "linear" else "auc"
    first, last = points(
        fairtrial.curve(
            table(kind, rows=300), learners=learner, over="steps", sizes=[1, 40], metrics=name, plan=3, **QUICK
        )
    )
    assert last["score"] < 0.7 * first["score"] if kind == "linear" else last["score"] > 0.85


@pytest.mark.slow
def test_a_sweep_equals_runs_at_each_setting_and_shows_the_optimism():
    rows, options = table(rows=300), QUICK | {"plan": "2x5"}
    result = fairtrial.sweep(rows, learner="knn", vary="k=1,15,240", **options)
    (curve,) = result.to_dict()["curves"]
    separate = scores(fairtrial.run(rows, learners="knn:k=1,knn:k=15,knn:k=240", **options))
    assert [point["score"] for point in curve["points"]] == pytest.approx(
        [separate[f"knn:k={k}"] for k in (1, 15, 240)]
    )
    assert (curve["best_params"], 240 in curve["robust"]["k"]) == ({"k": 15}, False)
    assert curve["optimism"] == pytest.approx(separate["knn:k=15"] - scores(result)["knn"])


@pytest.mark.slow
def test_two_settings_and_a_log_range(tmp_path):
    result = fairtrial.sweep(
        table("linear", rows=100),
        learner="ridge",
        vary=["lambda=1e-2..1e2:3", "degree=1,2"],
        plan=3,
        plot=tmp_path / "map.png",
        **QUICK,
    )
    assert {tuple(point["params"].values()) for point in points(result)} == {
        (penalty, degree) for penalty in (0.01, 1, 100) for degree in (1, 2)
    }
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("curve --sizes 50,5000", "trains on 96"),
        ("curve --sizes 1", "--sizes"),
        ("curve --sizes ten", "--sizes"),
        ("curve --goal 85", "0 to 1"),
        ("curve --over steps --learners knn", "does not train in steps"),
        ("sweep --learner knn --vary kk=1,2", 'Did you mean "k"?'),
        ("sweep --learner knn --vary k=1,500", "trains on 96"),
        ("sweep --learner ridge --vary lambda=0..10", "is no range"),
        ("sweep --learner ridge --vary lambda=1", "two or more"),
        ("sweep --vary k=1,2", "--learner"),
        ("curve --plot out.gif", ".svg"),
        ("run --oracle-input age", "PREDICTED=GOLD"),
    ],
)
def test_bad_sizes_and_ranges_are_refused_before_any_fit(refused, write, visits, monkeypatch, flags, message):
    monkeypatch.setattr(job_queue.JobQueue, "__init__", lambda *_: pytest.fail("fitting began"))
    assert message in refused(*flags.split(), write("t.csv", visits), "--target", "relapse")


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "name", "sign"), [("gaussian", "accuracy", 1), ("linear", "rmse", -1)])
def test_oracles_bound_the_nested_score_and_change_no_verdict(kind, name, sign):
    rows, options = table(kind, rows=150), QUICK | {"learners": "ridge,knn", "plan": "2x3"}
    result = fairtrial.run(rows, oracles=True, **options)
    found = {(entry["oracle"], entry["name"]): entry for entry in result.to_dict()["oracles"]}
    assert result.to_dict()["metrics"] == fairtrial.run(rows, **options).to_dict()["metrics"]
    for learner in ("ridge", "knn"):
        nested = np.array(systems(result)[learner]["split_scores"])
        assert (sign * (found["tuned-on-test", learner]["split_scores"] - nested) >= 0).all()
        assert (sign * (found["best-per-item", None]["split_scores"] - nested) >= 0).all()
    assert found["trained-on-test", "knn"]["score"] == pytest.approx(float(name == "accuracy"), abs=1e-6)
    assert found["tuned-on-test", "knn"]["gain"] > 0


@pytest.mark.slow
def test_gold_inputs_are_only_the_oracle_s():
    rows = table("linear", rows=200, features=1, noise=0.1)
    rows["guess"] = rows.x1 + np.random.default_rng(0).normal(size=200)
    result = fairtrial.run(rows, learners=RIDGE, oracle_input="guess=x1", **QUICK)
    assert scores(result) == scores(fairtrial.run(rows, learners=RIDGE, ignore="x1", **QUICK))
    assert result.to_dict()["oracles"][0]["score"] == pytest.approx(
        scores(fairtrial.run(rows, learners=RIDGE, ignore="guess", **QUICK))[RIDGE]
    )


def test_the_best_system_for_each_item():
    scored = fairtrial.compare({"a": [1, 0, 0, 0.5], "b": [0, 1, 0, 0.25]}, oracles=True)
    spoken = fairtrial.compare(
        {"a": ["a b", "x y z"], "b": ["x", "c d x"]}, reference=["a b", "c d e"], metrics="wer", oracles=True
    )
    assert [result.to_dict()["oracles"][0]["score"] for result in (scored, spoken)] == [2.5 / 4, 1 / 5]
    assert len(metric(scored)["systems"]) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("gaussian", {"imbalance": 0.2, "noise": 1.5, "groups": 2000}),
        ("null", {"imbalance": 0.3}),
        ("linear", {"noise": 2}),
        ("polynomial", {"features": 2, "noise": 0.5}),
    ],
)
def test_the_stated_best_score_is_what_a_fitting_model_reaches(kind, options):
    made = fairtrial.synth(kind, rows=20_000, **options)
    rows, best = made.to_frame("rows").drop(columns="group", errors="ignore"), made.to_dict()["truth"]["best"]
    learner = {"linear": "ridge:lambda=1e-6", "polynomial": "ridge:lambda=1e-6:degree=3"}.get(kind, "linear:C=1")
    names = [name for name in best if name != "balanced-accuracy"]
    result = fairtrial.run(rows, learners={"it": learner}, metrics=names, plan=2, **QUICK)
    assert [scores(result, name)["it"] for name in names] == pytest.approx([best[name] for name in names], rel=0.03)
    pd.testing.assert_frame_equal(made.to_frame("rows"), fairtrial.synth(kind, rows=20_000, **options).to_frame("rows"))
