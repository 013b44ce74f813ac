"""Cells for `run` whose equal learners answer differently to the class shares of their training rows."""

import functools

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fairtrial
from benchmarks.calibration.cells import DEFAULT, Cell
from benchmarks.calibration.on_doubts import alarm
from fairtrial.core.seeds import generator

_WIDTH, _ROWS = 4, 2000


def table(shares, gap, rows, rng):
    """Each class but the first stands out on a feature of its own. Where there are too few, they lie at random."""
    y, centres = rng.choice(len(shares), rows, p=shares), np.eye(len(shares), _WIDTH, -1)
    if len(shares) > _WIDTH + 1:
        centres = generator(0, "centres").normal(size=centres.shape)
    return rng.normal(size=(rows, _WIDTH)) + gap * centres[y], y


def weighted_trial(metric, gap, rng):
    """The classes are even, so both learners have the same expected recall, and nearly the same F1."""
    learners = {"plain": LogisticRegression(), "weighted": LogisticRegression(class_weight="balanced")}
    X, y = table((0.5, 0.5), gap, 500, rng)
    return alarm(fairtrial.run(X, y, learners=learners, metrics=metric, positive=1, jobs=1))


@functools.cache
def expected_confusion(shares, gap):
    """Of least squares on fresh rows, after training on four fifths of a table."""
    rng, found = generator(0, "expected confusion"), []
    for _ in range(3000):
        model, (X, y) = RidgeClassifier().fit(*table(shares, gap, _ROWS * 4 // 5, rng)), table(shares, gap, 3000, rng)
        found.append(confusion_matrix(y, model.predict(X), normalize="true"))
    return np.mean(found, axis=0)


def but_the_last(X):
    return np.asarray(X)[:, :-1]


def the_last(X):
    return np.asarray(X)[:, -1].astype(int)


def rule_trial(shares, gap, rng):
    """The rule learns nothing, and confuses the classes as least squares does on average."""
    X, y = table(shares, gap, _ROWS, rng)
    rule = (rng.random(_ROWS)[:, None] > expected_confusion(shares, gap).cumsum(axis=1)[y, :-1]).sum(axis=1)
    learners = {"ridge": make_pipeline(FunctionTransformer(but_the_last), RidgeClassifier()), "rule": the_last}
    options = {"task": "classification", "learners": learners, "metrics": "balanced-accuracy", "jobs": 1}
    result = fairtrial.run(np.column_stack([X, rule]), y, **options)
    ridge, truth = result.system("ridge"), np.diag(expected_confusion(shares, gap)).mean()
    return alarm(result) | {(DEFAULT, "score covered"): (ridge.low, ridge.high, truth)}


def cell(name, trial, *arguments):
    return Cell("run", name, functools.partial(trial, *arguments), in_kind=True, known=True)


CELLS = [
    cell("plain against weighted classes, f1, 500 rows", weighted_trial, "f1", 0.5),
    cell("plain against weighted classes, recall, 500 rows", weighted_trial, "recall", 0.5),
    cell("least squares against a rule, balanced-accuracy, 10% positive", rule_trial, (0.9, 0.1), 2.2),
    cell("least squares against a rule, balanced-accuracy, a class seldom found", rule_trial, (0.9, 0.1), 1.4),
    cell("least squares against a rule, balanced-accuracy, two rare classes", rule_trial, (0.8, 0.1, 0.1), 2.2),
    *(
        cell(f"least squares against a rule, balanced-accuracy, {n} classes", rule_trial, (1 / n,) * n, 2.2)
        for n in (10, 25)
    ),
]
