"""`run` against cross_validate(GridSearchCV(...)), with the same grids and cores."""

import functools

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RepeatedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.calibration.cells import DATA
from benchmarks.speed.timing import RELEASE, command, cost, in_turns, process, ratio, released
from fairtrial.core.options import Roles, TableOptions

BANK, ADULT = DATA / "tables/bank-marketing/bank.csv", DATA / "tables/adult/adult.data"


class SameInnerSplits:
    """Finds the outer split by its training rows, and gives fairtrial's inner ones for it."""

    def __init__(self, layout, splits):
        self.layout, self.numbers = layout, {int(split.train @ split.train): at for at, split in enumerate(splits)}

    def get_n_splits(self, *_, **__):
        return 3

    def split(self, X, *_, **__):
        from fairtrial.splits.outer_inner import inner_splits

        train = X.index.to_numpy()
        for part in inner_splits(train, self.layout, 0, self.numbers[int(train @ train)]):
            yield np.searchsorted(train, part.train), np.searchsorted(train, part.test)


def nested(table, target, model, grid, plan, scoring, jobs=1):
    from fairtrial.inputs.dataset.load import load_dataset
    from fairtrial.splits.splitter import splitter_for

    layout = load_dataset(table, TableOptions(Roles(target))).layout
    splits, X = splitter_for(plan)(layout, 0, "").splits, table.drop(columns=target)
    prepare = StandardScaler()
    if X.select_dtypes(exclude="number").shape[1]:
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        prepare = make_column_transformer(
            (prepare, make_column_selector(dtype_include="number")),
            (encoder, make_column_selector(dtype_exclude="number")),
        )
    estimator = Pipeline([("prepare", prepare), ("model", model)])
    if grid:
        estimator = GridSearchCV(
            estimator,
            {f"model__{key}": values for key, values in grid.items()},
            cv=SameInnerSplits(layout, splits),
            scoring=scoring[0],
        )
    cv = [(split.train, split.test) for split in splits]
    return np.abs(
        cross_validate(estimator, X, table[target], cv=cv, scoring=scoring, n_jobs=jobs, error_score="raise")[
            f"test_{scoring[0]}"
        ]
    )


def paths():
    import fairtrial

    bank, wine = pd.read_csv(BANK, sep=";"), pd.read_csv(DATA / "tables/wine-quality/winequality-red.csv", sep=";")
    # Copies of a row would be left out together, which takes a fit for each.
    wine = wine.drop_duplicates(ignore_index=True)
    jobs = {
        "ridge, leave-one-out (red `wine-quality` without its copies)": (
            wine,
            "quality",
            "ridge:lambda=0.01",
            Ridge(0.01 * (len(wine) - 1)),
            None,
            "loo",
        ),
        "another estimator: SVM, 3 values of C (1,500 rows of `bank-marketing`)": (
            bank[:1500],
            "y",
            {"use": "svm", "grid": {"C": [0.1, 1, 10]}},
            SVC(),
            {"C": [0.1, 1, 10]},
            "5",
        ),
        "another estimator, with almost nothing to fit: naive Bayes, untuned (`bank-marketing`)": (
            bank,
            "y",
            "naive-bayes:smoothing=1e-9",
            GaussianNB(),
            None,
            "5x5",
        ),
    }
    for job, (table, target, learner, model, grid, plan) in jobs.items():
        metric, scoring = ("accuracy", "accuracy") if target == "y" else ("mae", "neg_mean_absolute_error")
        peer = functools.partial(nested, table, target, model, grid, plan, [scoring])
        run = functools.partial(
            fairtrial.run, table, target=target, learners={"it": learner}, metrics=metric, plan=plan, jobs=1
        )
        with threadpool_limits(1):
            (theirs, ours), (expected, result) = in_turns(peer, run)
        # scikit-learn's ridge does not rescale its penalty for the refit, hence the tolerance.
        np.testing.assert_allclose(result.to_frame().score[0], expected.mean(), rtol=1e-3)
        ratio(job, theirs, ours)


def bare():
    """Against the leanest script there is: arrays, and no pipeline."""
    import fairtrial

    wine = pd.read_csv(DATA / "tables/wine-quality/winequality-white.csv", sep=";")
    y, x = wine.pop("quality").to_numpy(float), np.ascontiguousarray(wine)
    alphas, ks = {"alpha": np.logspace(-3, 3, 30).tolist()}, {"n_neighbors": list(range(1, 21))}
    # A fifth of these rows are copies. fairtrial keeps them in one fold unless told not to, and the peer never does.
    for job, model, grid, options in (
        ("`Tuned(Ridge())`, 30 values", Ridge(), alphas, {}),
        ("`Tuned(Ridge())`, 30 values, copies of a row parted", Ridge(), alphas, {"accept": "duplicate-rows"}),
        ("`Tuned(KNeighborsRegressor())`, 20 values", KNeighborsRegressor(), ks, {}),
    ):
        outer = RepeatedKFold(n_splits=5, n_repeats=5, random_state=0)
        peer = functools.partial(cross_validate, GridSearchCV(model, grid, cv=3), x, y, cv=outer)
        learners = {"it": fairtrial.Tuned(model, grid)}
        run = functools.partial(fairtrial.run, x, y, task="regression", learners=learners, jobs=1, **options)
        with threadpool_limits(1):
            (theirs, ours), _ = in_turns(peer, run)
        ratio(f"{job}, 5x5, white `wine-quality`", theirs, ours)


def default_with_scikit_learn():
    models = [
        (DummyClassifier(), None),
        (LogisticRegression(max_iter=1000), {"C": [0.001, 0.01, 0.1, 1, 10, 100]}),
        (RandomForestClassifier(), {"min_samples_split": [100, 40, 15, 5, 2]}),
        (HistGradientBoostingClassifier(early_stopping=False), {"max_iter": [10, 25, 50, 100, 200]}),
    ]
    for model, grid in models:
        nested(
            pd.read_csv(BANK, sep=";"), "y", model, grid, "5x5", ["accuracy", "balanced_accuracy", "roc_auc"], jobs=2
        )


def default():
    run = ("-m", "fairtrial", "run", BANK, "--target", "y", "--quiet", "--jobs")
    (theirs, ours), _ = in_turns(command("-m", "benchmarks.speed.learners"), command(*run, "2"))
    ratio("the default `run` on `bank-marketing`, whole process, 2 cores", theirs, ours)


def adult():
    run = ("-m", "fairtrial", "run", ADULT, "--target", "15", "--jobs", "2")
    (theirs, ours), (_, measured) = in_turns(released(*run), command(*run))
    ratio(f"the default `run` on `adult`, whole process, 2 cores, against commit {RELEASE}", theirs, ours)
    cost("the default `run` on `adult`, 2 workers", measured)


def growth(folder):
    (folder / "adult10.data").write_text(ADULT.read_text() * 10)
    for title, path in (("32,561", ADULT), ("325,610", folder / "adult10.data")):
        cost(
            f"`baseline` and a fixed `ridge` on {title} rows of `adult`, 5 folds",
            process(
                "-m",
                "fairtrial",
                "run",
                path,
                "--target",
                "15",
                "--learners",
                "baseline,ridge:lambda=0.01",
                "--plan",
                "5",
                "--jobs",
                "1",
            ),
        )


if __name__ == "__main__":
    default_with_scikit_learn()
