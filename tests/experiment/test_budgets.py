"""Searches at a budget, and the user's own."""

import logging
import subprocess
import sys

import numpy as np
import optuna
import pytest
from optuna_integration import OptunaSearchCV
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairtrial
from fairtrial import InputError, Tuned
from fairtrial.experiment.learners.builtin import RECIPES
from fairtrial.experiment.learners.space import Range, whole
from fairtrial.views.words.methods_paragraph import Methods
from tests.reading import warned

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 3))
Y = X[:, 0] + rng.normal(size=90)
TRIED = []


class Guess(RegressorMixin, BaseEstimator):
    def __init__(self, level=0.0, steps=1):
        self.level, self.steps = level, steps

    def fit(self, X, y):
        TRIED.append((self.level, self.steps))
        return self

    def predict(self, X):
        return np.full(len(X), self.level)


def run(learners, y=Y, **options):
    TRIED.clear()
    return fairtrial.run(X, y, learners=learners, **{"plan": 2, "jobs": 1} | options)


def facts(result):
    return result.to_dict()["plan"]["learners"]


@pytest.mark.parametrize("search", ["random", "optuna"])
def test_a_search_tries_its_budget_anew_in_each_training_part_and_follows_the_seed(search):
    learners = {"it": Tuned(Guess(), {"level": stats.norm(), "steps": stats.randint(1, 9)}, budget=7, search=search)}
    result, tried = run(learners), list(TRIED)
    assert len(tried) == 2 * (7 * 3 + 1)
    assert len(set(tried)) == 2 * 7
    assert {type(steps) for _, steps in tried} == {int}
    assert (facts(result)["it"]["candidates"], facts(result)["it"]["search"]) == (7, search)
    assert run(learners).to_dict() == result.to_dict()
    assert run(learners, seed=1).system("it").chosen != result.system("it").chosen


@pytest.mark.slow
def test_optuna_learns_from_its_trials():
    def miss(search):
        learner = Tuned(Guess(), {"level": stats.uniform(-500, 1000)}, budget=40, search=search)
        return np.median([abs(one["level"] - Y.mean()) for one in run({"it": learner}, plan=8).system("it").chosen])

    assert miss("optuna") < miss("random") / 2


@pytest.mark.slow
def test_searches_resume_in_another_process(tmp_path):
    script = """
import logging, fairtrial, numpy, scipy.stats, sklearn.datasets
logging.basicConfig(level=logging.INFO)
grid = {"lambda": scipy.stats.loguniform(1e-3, 10)}
it = {search: fairtrial.Tuned("ridge", grid, budget=4, search=search) for search in ("random", "optuna")}
fairtrial.run(*sklearn.datasets.load_diabetes(return_X_y=True), learners=it, plan=2, jobs=1, out="out")
"""
    said = [subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True) for _ in range(2)]
    assert b"4 of 4 fits are already in" in said[1].stderr


def test_other_budgets_and_ranges_find_no_stored_fit(tmp_path, caplog):
    caplog.set_level(logging.INFO, "fairtrial")
    for width, budget in ((1, 3), (2, 3), (1, 4)):
        run({"it": Tuned(Guess(), {"level": stats.norm(0, width)}, budget=budget)}, out=tmp_path)
    assert "already in" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("task", ["classes", "numbers"])
def test_a_budget_gives_every_built_in_learner_as_many_candidates(task):
    names = [name for name in RECIPES if name != "baseline" and (name != "naive-bayes" or task == "classes")]
    quick = {"forest": "forest:trees=5", "mlp": "mlp:epochs=5"}
    result = run(
        {name: quick.get(name, name) for name in names}, Y > 0 if task == "classes" else Y, budget=3, plan="holdout"
    )
    assert {name: one["candidates"] for name, one in facts(result).items()} == dict.fromkeys(names, 3)
    assert "unequal-budget" not in warned(result)


def test_a_budget_samples_a_large_grid_and_says_where_one_is_small():
    learners = {
        "large": Tuned(Guess(), {"level": list(range(50))}, budget=9),
        "small": Tuned(Ridge(), {"alpha": [1, 2]}),
        "own": RandomizedSearchCV(Ridge(), {"alpha": stats.loguniform(0.1, 10)}, cv=2),
        "fixed": "knn:k=3",
    }
    result = run(learners, budget=5)
    assert [one.get("candidates") for one in facts(result).values()] == [5, 2, 5, None]
    assert "small 2" in warned(result)["unequal-budget"]
    assert "The budget of large" in warned(result)["unused-option"]
    assert "5 for large and own; 2 for small" in Methods(result._record).text
    assert learners["own"].n_iter == 10


def test_k_nn_draws_no_more_neighbours_than_there_are_rows():
    result = run(["knn", Tuned("ridge", {"lambda": optuna.distributions.FloatDistribution(1, 2)})], budget=25)
    assert facts(result)["knn"]["candidates"] == 25
    assert all(1 <= one["lambda"] <= 2 for one in result.system("ridge").chosen)


def test_an_experiment_file_writes_a_range(write, visits):
    write("visits.csv", visits)
    text = """
plan = 2
data = [{ path = "visits.csv", target = "relapse" }]
[learners.tree]
grid = { leaf = { low = 2, high = 40, log = true } }
budget = 4
search = "optuna"
"""
    result = fairtrial.run(write("it.toml", text), jobs=1)
    assert facts(result)["tree"]["ranges"] == {"leaf": "2 to 40 on a log scale"}
    assert all(one["leaf"] in range(2, 41) for one in result.system("tree").chosen)


def test_ranges_are_scipy_s_distributions():
    shares = np.linspace(0.01, 0.99, 50)
    assert list(map(Range(0.1, 30, log=True).ppf, shares)) == pytest.approx(stats.loguniform(0.1, 30).ppf(shares))
    assert list(map(Range(3, 9, step=1).ppf, shares)) == list(stats.randint(3, 10).ppf(shares))
    assert {whole(1, 4).ppf(share) for share in (0, *shares, 1)} == {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (Tuned(Ridge(), {"alpha": stats.loguniform}), "no settings can be drawn"),
        (Tuned(Ridge(), {"alpha": stats.norm()}), "out of range"),
        (Tuned(Ridge(), {"alpha": [1, 2]}, budget=0), "budget is 0"),
        (Tuned(Ridge(), {"alpha": [1, 2]}, search="bayes"), "there is no search"),
        (Tuned(Ridge(), {"alpha": {"low": 0, "high": 1, "log": True}}), "Write a range as"),
    ],
)
def test_a_search_that_cannot_work_is_refused_before_any_fit(learner, message):
    with pytest.raises(InputError, match=message):
        run(learner)


@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("optuna", Tuned(Ridge(), {"alpha": stats.expon()}, search="optuna")),
        *((name,) * 2 for name in ("lightgbm", "xgboost")),
    ],
)
def test_an_absent_extra_is_named(name, learner, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=rf"pip install '\.\[{name}\]'"):
        run(learner)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental")
@pytest.mark.parametrize("kind", ["grid", "random", "optuna", "in a pipeline"])
def test_a_search_of_the_user_s_reports_what_it_chose(kind):
    model, grid = LogisticRegression(), {"C": [0.001, 0.1, 10]}
    search = {
        "grid": lambda: GridSearchCV(model, grid, cv=3),
        "random": lambda: RandomizedSearchCV(model, {"C": stats.loguniform(1e-3, 10)}, n_iter=3, random_state=0),
        "optuna": lambda: OptunaSearchCV(
            model, {"C": optuna.distributions.FloatDistribution(1e-3, 10)}, n_trials=3, random_state=0
        ),
        "in a pipeline": lambda: make_pipeline(StandardScaler(), GridSearchCV(model, grid, cv=3)),
    }[kind]()
    fitted = cross_validate(search, X, Y > 0, cv=KFold(3), return_estimator=True)["estimator"]
    result = run({"it": search}, Y > 0, plan=KFold(3))
    assert list(result.system("it").chosen) == [(one[-1] if "pipe" in kind else one).best_params_ for one in fitted]
    assert facts(result)["it"]["candidates"] == 3
