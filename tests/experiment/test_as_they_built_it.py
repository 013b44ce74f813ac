"""A user's estimator gets the columns, their order and the positive class that were meant, and scores as it does in
`cross_val_score`."""

import pickle

import numpy as np
import optuna
import pandas as pd
import pytest

# The test extra leaves these two out on the newest Python.
pytest.importorskip("catboost")
pytest.importorskip("imblearn")

from catboost import CatBoostClassifier
from imblearn.over_sampling import SMOTENC
from imblearn.pipeline import make_pipeline as with_sampler
from lightgbm import LGBMClassifier
from optuna_integration import OptunaSearchCV
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import fairtrial
from fairtrial import InputError

pytestmark = pytest.mark.slow

FOLDS = KFold(3)
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "shop": rng.choice(list("abcdef"), 240),
        "u": rng.normal(size=240).round(3),
        "size": rng.integers(1, 5, 240),
        "member": rng.random(240) < 0.5,
    }
)
RISK = X.u + X.shop.isin(["a", "d"]) + X.member + (X["size"] == 2) + rng.normal(size=240)
Y, RARE = (RISK > 1.3).to_numpy(int), (RISK > 3).to_numpy(int)
NUMBERS = X[["u", "size"]]


def system(learner, x, y=None, **options):
    result = fairtrial.run(x, y, learners={"it": learner}, **{"plan": FOLDS, "jobs": 1, "metrics": "brier"} | options)
    return result.system("it")


def expected(model, x, y=Y):
    return pytest.approx(-cross_val_score(model, x, y, cv=FOLDS, scoring="neg_brier_score", error_score="raise"), 1e-5)


def one_hot(selection, last=None):
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), selection), remainder="passthrough")
    return [encoder, last or LogisticRegression()]


class ByPosition(ClassifierMixin, BaseEstimator):
    """The share of each level of its first column."""

    def fit(self, rows, y):
        self.classes_, self.shares_ = np.unique(y), pd.Series(np.asarray(y)).groupby(self._key(rows)).mean()
        return self

    def _key(self, rows):
        return rows.iloc[:, 0].to_numpy()

    def predict_proba(self, rows):
        shares = self.shares_.reindex(self._key(rows)).fillna(0.5).to_numpy()
        return np.column_stack([1 - shares, shares])

    def predict(self, rows):
        return self.predict_proba(rows).argmax(axis=1)


class ByIndex(ByPosition):
    def _key(self, rows):
        return rows.index.str[0].to_numpy()


def cat_boost(columns):
    return CatBoostClassifier(iterations=20, cat_features=columns, verbose=0, thread_count=1, allow_writing_files=False)


BUILT = {
    "SMOTENC": (with_sampler(SMOTENC([0], random_state=0), *one_hot([0])), X.drop(columns="member")),
    "CatBoost": (cat_boost(("shop", "size")), X),
    "CatBoost by number": (cat_boost((0,)), X),
    "categories by number": (HistGradientBoostingClassifier(categorical_features=[0, 2], max_iter=9), X),
    "a class that numbers": (ByPosition(), X),
    "a constant in front": (make_pipeline(*one_hot([1, 3])), pd.concat([X.u.mul(0).rename("year"), X], axis=1)),
    "a constant for a forest": (RandomForestClassifier(9, random_state=0), NUMBERS.assign(a=1, b=1)),
    "truth values": (LogisticRegression(C=0.1), X.drop(columns="shop")),
    "types": (make_pipeline(*one_hot(make_column_selector(dtype_exclude="float"))), X),
    "gaps behind a scaler": (
        make_pipeline(StandardScaler(), DecisionTreeClassifier(max_depth=3, random_state=0)),
        NUMBERS.assign(u=X.u.where(X.u < 0.8)),
    ),
    "an id that it drops": (
        make_pipeline(make_column_transformer(("drop", ["id"]), remainder="passthrough"), LogisticRegression()),
        NUMBERS.assign(id=range(240)),
    ),
}


@pytest.mark.parametrize("name", BUILT)
@pytest.mark.parametrize("form", ["frame", "path"])
def test_split_scores_equal_those_of_cross_val_score(write, name, form):
    model, x = BUILT[name]
    found = system(model, x, Y) if form == "frame" else system(model, write("t.csv", x.assign(y=Y)), target="y")
    assert found.split_scores == expected(model, x)


def test_the_index_reaches_the_learner():
    x = NUMBERS.set_axis([f"{shop}{at}" for at, shop in enumerate(X.shop)])
    assert system(ByIndex(), x, Y).split_scores == expected(ByIndex(), x)
    answers = pd.Series(Y, index=np.arange(240)[::-1])
    assert (
        system(
            lambda rows: answers[rows.index].to_numpy(), NUMBERS.set_axis(answers.index), Y, metrics="accuracy"
        ).score
        == 1
    )


@pytest.mark.parametrize("model", [XGBClassifier(n_estimators=9), LGBMClassifier(n_estimators=9, verbose=-1)])
@pytest.mark.parametrize("name", ["dose [mg]", 'a<b: "c"'])
def test_a_booster_takes_any_name_and_keeps_its_gaps(model, name, tmp_path):
    x = NUMBERS.assign(u=X.u.where(X.u < 0.8))
    named = x.rename(columns={"u": name})
    assert system(model, named, Y, save_model=tmp_path / "m.pkl").split_scores == expected(model, x)
    assert (
        pickle.loads((tmp_path / "m.pkl").read_bytes()).predict(named).tolist() == model.fit(x, Y).predict(x).tolist()
    )


def test_numbered_columns_are_never_moved_in_silence():
    model, x = (
        make_pipeline(*one_hot([1])),
        pd.concat([X.u.rank(method="first").sort_values(ignore_index=True).astype(int).rename("id"), X], axis=1),
    )
    with pytest.raises(InputError, match='Pass keep="id" if it counts that column, or ignore="id"'):
        system(model, x, Y)
    assert system(model, x, Y, keep="id").split_scores == expected(model, x)
    first = make_pipeline(*one_hot([0]))
    assert system(first, x, Y, ignore="id").split_scores == expected(first, X)
    with pytest.raises(InputError, match='"id" of X would be left out, as the column of `group`'):
        system(model, x, Y, group="id")
    assert system(first, X, Y, group=x.id).split_scores == expected(first, X)
    with pytest.raises(InputError, match="would move"):
        system(first, X, Y, ablate="u")


def test_an_estimator_that_numbers_columns_is_not_given_encoded_ones():
    with pytest.raises(fairtrial.LearnerError, match="Give it a step that encodes shop"):
        system(with_sampler(SMOTENC([0]), LogisticRegression()), X.drop(columns="member"), Y)


def test_categories_in_digits_are_not_taken_for_quantities():
    model = LogisticRegression()
    assert system(model, NUMBERS, Y, categorical="size").split_scores == expected(
        make_pipeline(*one_hot(["size"])), NUMBERS
    )


WEIGHTED = {
    "XGBoost": XGBClassifier(n_estimators=5, max_depth=2, scale_pos_weight=20),
    "LightGBM": LGBMClassifier(n_estimators=9, scale_pos_weight=20, verbose=-1),
    "CatBoost": cat_boost(None).set_params(scale_pos_weight=20),
    "in a pipeline": make_pipeline(StandardScaler(), XGBClassifier(n_estimators=5, scale_pos_weight=20)),
    "in a grid": GridSearchCV(LGBMClassifier(n_estimators=9, verbose=-1), {"scale_pos_weight": [20]}, cv=2),
}


@pytest.mark.parametrize("name", WEIGHTED)
@pytest.mark.parametrize(("labels", "asked"), [(["ok", "fraud"], "fraud"), (["ok", "fraud"], None), ([2, 1], 1)])
def test_the_positive_class_is_the_one_that_is_weighted(name, labels, asked):
    found = system(WEIGHTED[name], NUMBERS, np.take(labels, RARE), positive=asked)
    assert found.split_scores == expected(WEIGHTED[name], NUMBERS, RARE)


@pytest.mark.parametrize("name", ["XGBoost", "LightGBM"])
@pytest.mark.parametrize(("labels", "asked"), [([0, 1], 0), ([False, True], False), (["no", "yes"], None)])
def test_one_true_and_yes_stay_the_weighted_class(name, labels, asked):
    found = system(WEIGHTED[name], NUMBERS, np.take(labels, 1 - RARE), positive=asked)
    assert found.split_scores == expected(WEIGHTED[name], NUMBERS, 1 - RARE)


def test_settings_that_name_labels_follow_them_and_a_saved_model_answers_in_them(tmp_path):
    def model(weights):
        return LGBMClassifier(n_estimators=9, scale_pos_weight=3, class_weight=weights, verbose=-1)

    found = system(model({"fraud": 5, "ok": 1}), NUMBERS, np.take(["ok", "fraud"], RARE), save_model=tmp_path / "m.pkl")
    assert found.split_scores == expected(model({1: 5, 0: 1}), NUMBERS, RARE)
    ours, theirs = pickle.loads((tmp_path / "m.pkl").read_bytes()), model({1: 5, 0: 1}).fit(NUMBERS, RARE)
    assert ours.classes_.tolist() == ["fraud", "ok"]
    np.testing.assert_allclose(ours.predict_proba(NUMBERS)[:, 0], theirs.predict_proba(NUMBERS)[:, 1])
    assert ours.predict(NUMBERS).tolist() == np.take(["ok", "fraud"], theirs.predict(NUMBERS)).tolist()


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("stored", [True, False])
def test_each_fit_has_a_study_of_its_own(tmp_path, stored):
    def search(storage):
        study = optuna.create_study(storage=storage, direction="maximize", sampler=optuna.samplers.RandomSampler(0))
        space = {"C": optuna.distributions.FloatDistribution(1e-4, 10, log=True)}
        return OptunaSearchCV(LogisticRegression(), space, n_trials=3, cv=2, study=study, random_state=0)

    used = search(f"sqlite:///{tmp_path}/study.db" if stored else None)
    used.study.add_trial(optuna.create_trial(params={"C": 1e-4}, distributions=used.param_distributions, value=1))
    theirs = cross_validate(search(None), NUMBERS, Y, cv=FOLDS, return_estimator=True)["estimator"]
    assert list(system(used, NUMBERS, Y).chosen) == [fitted.best_params_ for fitted in theirs]
    assert len(used.study.trials) == 1


@pytest.mark.parametrize("setting", ["store_cv_results", "alpha_per_target"])
def test_ridge_that_can_take_no_folds_runs_with_a_group(setting):
    model = RidgeCV(**{setting: True})
    found = system(model, NUMBERS, RISK, group=np.arange(240) // 4, metrics="r2")
    assert found.split_scores == pytest.approx(cross_val_score(model, NUMBERS, RISK, cv=FOLDS))


def test_an_ensemble_that_numbers_the_classes_itself_keeps_its_order():
    members = [("x", XGBClassifier(n_estimators=5)), ("l", LogisticRegression(class_weight={0: 9, 1: 1}))]
    model, labels = VotingClassifier(members, voting="soft"), np.take(["ok", "fraud"], RARE)
    assert system(model, NUMBERS, labels).split_scores == expected(model, NUMBERS, 1 - RARE)


def scaling(selection):
    return make_column_transformer((StandardScaler(), selection))


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(make_union(scaling(["size"]), scaling([1])), LogisticRegression()),
        make_pipeline(scaling(lambda rows: [1]), LogisticRegression()),
        make_pipeline(FunctionTransformer(lambda rows: rows.iloc[:, [1]]), LogisticRegression()),
        XGBClassifier(n_estimators=3, interaction_constraints="[[1, 2]]"),
        GridSearchCV(HistGradientBoostingClassifier(max_iter=3), {"categorical_features": [[2]]}, cv=2),
    ],
    ids=["beside names", "a selector", "a function", "as text", "in a grid"],
)
def test_an_id_in_front_is_asked_about_however_columns_are_numbered(model):
    x = NUMBERS.reset_index(names="id")
    with pytest.raises(InputError, match='keep="id"'):
        system(model, x, Y)
    assert system(model, x, Y, keep="id").split_scores == expected(model, x)


def test_an_id_behind_the_numbered_columns_moves_none():
    model = make_pipeline(scaling(slice(0, 2)), LogisticRegression())
    assert system(model, NUMBERS.assign(id=range(240)), Y).split_scores == expected(model, NUMBERS)


def test_whole_numbers_that_are_written_as_fractions_stay_so(write):
    model, x = make_pipeline(scaling(make_column_selector(dtype_include="float")), LogisticRegression()), NUMBERS * 1.0
    assert system(model, write("t.csv", x.assign(y=Y)), target="y").split_scores == expected(model, x)
