"""Users' learners are fitted as they are, their labels are respected, and what they already know is reported."""

import types

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import fairtrial

X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
NOISE = np.random.default_rng(1).permutation(["ham", "spam"] * 30)
SIGNAL = np.where(X["a"] > 0, "spam", "ham")


def tried(learner, y, metrics="accuracy"):
    learners = {"mine": learner, "baseline": "baseline"}
    return fairtrial.run(X, y, learners=learners, plan=3, jobs=1, metrics=metrics)


def prefitted(result):
    return [notice.message for notice in result.warnings if notice.code == "prefitted"]


def tree():
    return DecisionTreeClassifier(random_state=0).fit(X, NOISE)


class Memory:
    def __init__(self):
        self.seen = {}

    def fit(self, rows, y):
        self.seen.update(zip(rows["a"], y, strict=True))
        return self

    def predict(self, rows):
        return [self.seen.get(a, "ham") for a in rows["a"]]


class Wrapper:
    def __init__(self, model):
        self.model = model

    def fit(self, rows, y):
        self.model.fit(rows, y)
        return self

    def predict(self, rows):
        return self.model.predict(rows)


def shared_memory():
    class Shared(BaseEstimator):
        seen = {}  # noqa: RUF012

        def fit(self, rows, y):
            for a, label in zip(rows["a"], y, strict=True):
                self.seen[a] = label
            return self

        predict = Memory.predict

    return Shared()


def shared_by_a_step():
    class Means(TransformerMixin, BaseEstimator):
        means = {}  # noqa: RUF012

        def fit(self, rows, y):
            self.means.update(zip(rows["a"], y == "spam", strict=True))
            return self

        def transform(self, rows):
            return [[self.means.get(a, 0.5)] for a in rows["a"]]

    return make_pipeline(Means(), LogisticRegression())


def shared_forest():
    class Growing(BaseEstimator):
        forest = RandomForestClassifier(1, warm_start=True, random_state=0)

        def fit(self, rows, y):
            self.forest.set_params(n_estimators=self.forest.n_estimators + 10).fit(rows, y)
            return self

        def predict(self, rows):
            return self.forest.predict(rows)

    return Growing()


def shared_through_a_helper():
    class Helped(BaseEstimator):
        seen = {}  # noqa: RUF012

        def fit(self, rows, y):
            return self._learn(rows, y)

        _learn, predict = Memory.fit, Memory.predict

    return Helped()


SEEN, FITS = {}, []


class InItsModule(BaseEstimator):
    def fit(self, rows, y):
        SEEN.update(zip(rows["a"], y, strict=True))
        FITS.append(len(rows))
        return self

    def predict(self, rows):
        return [SEEN.get(a, "ham") for a in rows["a"]]


class WithConstants(BaseEstimator):
    answers = {"usual": "ham"}  # noqa: RUF012

    def fit(self, rows, y):
        assert self.answers["usual"] == "ham"
        return self

    def predict(self, rows):
        return [self.answers["usual"]] * len(rows)


TREE = tree()
SHELF = types.ModuleType("shelf")
SHELF.model = tree()


class NeverCloned(Memory):
    def __sklearn_clone__(self):
        return self


def calling(model):
    return lambda rows: model.predict(rows)


KNOWING = {
    "frozen": lambda: FrozenEstimator(tree()),
    "in a pipeline": lambda: make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression()),
    "in an ensemble": lambda: StackingClassifier([("tree", FrozenEstimator(tree()))], cv="prefit"),
    "in a grid": lambda: fairtrial.Tuned(
        make_pipeline(StandardScaler(), LogisticRegression()),
        {"standardscaler": ["passthrough", FrozenEstimator(StandardScaler().fit(X))]},
    ),
    "as a transformer": lambda: make_pipeline(FunctionTransformer(tree().predict_proba), LogisticRegression()),
    "copied with its state": lambda: Memory().fit(X, NOISE),
    "warm inside a copy": lambda: Wrapper(LogisticRegression(warm_start=True)).fit(X, NOISE),
    "filled by an earlier fit": lambda: shared_memory().fit(X, NOISE),
    "a method": lambda: tree().predict,
    "a closure": lambda: calling(tree()),
    "a global": lambda: lambda rows: [TREE.predict(rows.iloc[[at]])[0] for at in range(len(rows))],
    "in another module": lambda: lambda rows: SHELF.model.predict(rows),
}
INNOCENT = {
    "fitted": tree,
    "warm": lambda: LogisticRegression(warm_start=True).fit(X, NOISE),
    "a fitted pipeline": lambda: (
        make_pipeline(FunctionTransformer(), StandardScaler(), LogisticRegression())
        .set_output(transform="pandas")
        .fit(X, NOISE)
    ),
    "fitted members": lambda: VotingClassifier([("tree", tree())]),
    "a new class": Memory,
    "shared by its class": shared_memory,
    "shared through a helper": shared_through_a_helper,
    "shared by its module": InItsModule,
    "constants in its class": WithConstants,
    "never cloned": NeverCloned,
    "shared by a step": shared_by_a_step,
    "a shared forest": shared_forest,
    "a new wrapper": lambda: Wrapper(LogisticRegression()),
    "a rule": lambda: lambda rows: np.where(rows["a"] > 0, "spam", "ham"),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KNOWING)
def test_state_that_survives_a_clone_is_reported(kind):
    result = tried(KNOWING[kind](), NOISE)
    assert not result.failures
    assert [message.split()[0] for message in prefitted(result)] == ["mine"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", INNOCENT)
def test_what_a_clone_resets_is_no_leak(kind):
    result = tried(INNOCENT[kind](), NOISE)
    assert result.system("mine").score < 0.75
    assert not prefitted(result)


def test_a_log_in_the_module_is_kept_where_a_store_is_put_back():
    FITS.clear()
    tried(InItsModule(), NOISE)
    assert (SEEN, FITS) == ({}, [40] * 3)


def test_a_prefit_setting_explains_the_failure():
    with pytest.warns(RuntimeWarning):
        result = tried(make_pipeline(SelectFromModel(tree(), prefit=True), LogisticRegression()), NOISE)
    assert "prefit=True" in prefitted(result)[0]


def spam(rows):
    return (rows["a"] > 0) * 0.8 + 0.1


def labels(rows):
    return (rows["a"] > 0).map({True: "spam", False: "ham"})


ANSWERS = {
    "frame": lambda rows: pd.DataFrame({"spam": spam(rows), "ham": 1 - spam(rows)}),
    "dict": lambda rows: {"spam": spam(rows).tolist(), "ham": (1 - spam(rows)).tolist()},
    "records": lambda rows: [{"spam": p, "ham": 1 - p} for p in spam(rows)],
    "prefixed": lambda rows: pd.DataFrame({"P(spam)": spam(rows), "P(ham)": 1 - spam(rows)}),
    "unnamed": lambda rows: pd.DataFrame(np.column_stack([1 - spam(rows), spam(rows)])),
    "other names": lambda rows: pd.DataFrame({"not_spam": 1 - spam(rows), "spam": spam(rows)}),
    "sorted frame": lambda rows: pd.DataFrame({"spam": spam(rows), "ham": 1 - spam(rows)}).sort_values("ham"),
    "sorted series": lambda rows: labels(rows.sort_values("b")),
    "renumbered, then sorted": lambda rows: labels(rows.reset_index(drop=True).sort_values("b")),
    "indexed by a column": lambda rows: labels(rows.set_index("b").sort_index()),
    "in batches": lambda rows: pd.concat([labels(part.reset_index()) for part in (rows[:-5], rows[-5:])]),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ANSWERS)
def test_the_answers_of_a_function_are_matched_by_their_labels(kind):
    assert tried(ANSWERS[kind], SIGNAL).system("mine").score == 1


def test_columns_that_are_numbers_name_their_classes():
    result = tried(lambda rows: pd.DataFrame({1: spam(rows), 0: 1 - spam(rows)}), (X["a"] > 0).astype(int))
    assert result.system("mine").score == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda rows: pd.DataFrame({"spam": spam(rows), "other": 1 - spam(rows)}), "Name each column as its class"),
        (lambda rows: labels(rows.sample(frac=1, replace=True, random_state=0)), "does not name each of them once"),
    ],
)
def test_labels_that_disagree_and_cannot_be_matched_are_refused(answer, cause):
    with pytest.raises(fairtrial.LearnerError, match=cause):
        fairtrial.run(X, SIGNAL, learners={"mine": answer}, plan=3)


class Sorting(ClassifierMixin, BaseEstimator):
    def __init__(self, classes=None, named=True):
        self.classes, self.named = classes, named

    def fit(self, rows, y):
        if self.classes:
            self.classes_ = np.array(self.classes)
        return self

    def predict(self, rows):
        return labels(rows.sort_values("b"))

    def predict_proba(self, rows):
        frame = ANSWERS["frame"](rows)
        return frame.sort_index(ascending=False) if self.named else frame.to_numpy()


@pytest.mark.parametrize("model", [Sorting(), Sorting(["ham", "spam"]), Sorting(["spam", "ham"], named=False)])
def test_the_answers_of_an_estimator_are_matched_by_their_labels(model):
    result = tried(model, SIGNAL, ["accuracy", "auc"])
    assert [result.system("mine", metric=metric).score for metric in ("accuracy", "auc")] == [1, 1]


def test_an_index_of_training_rows_says_nothing_about_order():
    class Nearest(BaseEstimator):
        def fit(self, rows, y):
            self.search_, self.y_ = KNeighborsClassifier(1).fit(rows, y), pd.Series(y, index=rows.index)
            return self

        def predict(self, rows):
            return self.y_.iloc[self.search_.kneighbors(rows)[1][:, 0]]

    assert tried(Nearest(), SIGNAL).system("mine").score == tried(KNeighborsClassifier(1), SIGNAL).system("mine").score


class Ridge(linear_model.Ridge):
    # As a library does that patches scikit-learn.
    __module__ = linear_model.Ridge.__module__

    def predict(self, rows):
        return np.full(len(rows), self.alpha)


def test_a_subclass_named_ridge_is_fitted_as_it_is():
    result = fairtrial.run(X[:20], X["a"][:20].to_numpy(), learners={"mine": Ridge(7)}, plan="loo", jobs=1)
    assert result.system("mine", metric="mae").score == pytest.approx((7 - X["a"][:20]).mean())


def test_a_subclass_is_tuned_as_it_is():
    learners = {"mine": fairtrial.Tuned(Ridge(), {"alpha": [0.001, 7]})}
    result = fairtrial.run(X, 7 + X["a"].to_numpy(), learners=learners, plan=3, jobs=1)
    assert [chosen["alpha"] for chosen in result.system("mine").chosen] == [7, 7, 7]


@pytest.mark.slow
def test_a_curve_over_steps_keeps_the_wrappers_of_an_estimator():
    inner = make_pipeline(FunctionTransformer(np.square), SGDRegressor(random_state=0))
    learners = {"mine": TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)}
    y = np.exp(X["a"].to_numpy() ** 2 / 2)
    result = fairtrial.curve(X, y, learners=learners, over="steps", sizes=[100], plan=2, jobs=1, metrics="r2")
    assert result.system("mine").score > 0.95
