"""Metrics of predicted class labels."""

import dataclasses
from collections.abc import Callable

import numpy as np

from fairtrial.core.arrays import Floats, Matrix
from fairtrial.core.errors import InputError, choose
from fairtrial.core.predictions import Items
from fairtrial.core.wording import listing
from fairtrial.metrics.metric import CORRELATION, UNIT, Factory, Metric, MetricOptions, mean_of, ratio

_ONE_CLASS = "all items and all predictions are of one class"


def accuracy(name: str, options: MetricOptions) -> Metric:
    return dataclasses.replace(mean_of(name, lambda items: items.truth == items.predicted), is_accuracy=True)


def cost(name: str, options: MetricOptions) -> Metric:
    matrix = options.cost
    if matrix is None:
        raise InputError("--metric cost needs the price of each mistake. Pass --cost FILE.")
    return mean_of(
        name,
        lambda items: matrix[items.truth, items.predicted],
        higher_is_better=False,
        bounds=(float(matrix.min()), float(matrix.max())),
    )


def positive_class(name: str, options: MetricOptions) -> int:
    if options.positive is None:
        raise InputError(
            f"{name} is about one class, but there are {len(options.classes)} ({listing(options.classes)}). "
            "Name it with --positive LABEL, or use f1-macro or balanced-accuracy."
        )
    return options.positive


def from_hits(name: str, kind: str, hits: Callable[[Items], Floats], noun: str) -> Metric:
    """Precision, recall or F1, from each item's counts of right, predicted and true things."""

    def statistics(items: Items) -> Floats:
        right, predicted, true = hits(items)
        columns = {"precision": (right, predicted), "recall": (right, true), "f1": (2 * right, predicted + true)}
        return np.column_stack(columns[kind]).astype(float)

    why = {"precision": f"it predicts no {noun}", "recall": f"there is no true {noun}"}
    undefined = why.get(kind, f"there is no true or predicted {noun}")
    return Metric(
        name,
        statistics,
        ratio,
        bounds=UNIT,
        rests_on=lambda rows: int(np.count_nonzero(rows[:, 1])),
        undefined_when=undefined,
    )


def one_class(name: str, options: MetricOptions) -> Metric:
    positive = positive_class(name, options)

    def hits(items: Items) -> Floats:
        predicted, true = items.predicted == positive, items.truth == positive
        return np.array([predicted & true, predicted, true], dtype=float)

    return dataclasses.replace(from_hits(name, name, hits, f'"{options.classes[positive]}"'), of_one_class=True)


def of_the_rest(name: str, options: MetricOptions) -> Metric:
    """Specificity and the negative predictive value: the recall and the precision of all other classes as one."""
    positive = positive_class(name, options)

    def hits(items: Items) -> Floats:
        predicted, true = items.predicted != positive, items.truth != positive
        return np.array([predicted & true, predicted, true], dtype=float)

    kind = "recall" if name == "specificity" else "precision"
    metric = from_hits(name, kind, hits, f'class but "{options.classes[positive]}"')
    return dataclasses.replace(metric, of_one_class=True)


def of_named_class(name: str, options: MetricOptions) -> Metric:
    kind, _, label = name.partition(":")
    found = options.classes.index(choose(label, options.classes, f"--metric {name}: there is no class"))
    metric = one_class(kind, dataclasses.replace(options, positive=found))
    return dataclasses.replace(metric, name=f"{kind}:{options.classes[found]}", of_one_class=False)


def _kappa(right: Floats, predicted: Floats, true: Floats) -> Floats:
    n = true.sum(axis=1)
    by_chance = (predicted * true).sum(axis=1)
    return np.where(n**2 - by_chance > 1e-12 * n**2, (right.sum(axis=1) * n - by_chance) / (n**2 - by_chance), np.nan)


def quadratic_kappa(name: str, options: MetricOptions) -> Metric:
    """Cohen's kappa, where a mistake counts by the square of the number of classes that it is off (Cohen 1968)."""
    try:
        grades = np.argsort(np.argsort([float(label) for label in options.classes])).astype(float)
    except ValueError:
        if len(options.classes) > 2:
            raise InputError(
                f"{name} needs the order of the classes, and {listing(options.classes)} are not all numbers. "
                "Number them from the lowest grade to the highest."
            ) from None
        grades = np.arange(2.0)

    def statistics(items: Items) -> Floats:
        x, y = grades[items.predicted], grades[items.truth]
        return np.column_stack([np.ones(len(x)), x, y, x * x + y * y, (x - y) ** 2])

    def from_sums(sums: Floats) -> Floats:
        n, x, y, squares, errors = sums.T
        by_chance = squares - 2 * x * y / n
        return np.where(by_chance > 1e-12 * squares, 1 - errors / by_chance, np.nan)

    return Metric(name, statistics, from_sums, bounds=CORRELATION, undefined_when=_ONE_CLASS)


def _balanced_accuracy(right: Floats, predicted: Floats, true: Floats) -> Floats:
    present = true > 0
    score: Floats = (right / np.where(present, true, 1)).sum(axis=1) / present.sum(axis=1)
    return score


def _f1_macro(right: Floats, predicted: Floats, true: Floats) -> Floats:
    return _balanced_accuracy(2 * right, predicted, predicted + true)


def _mcc(right: Floats, predicted: Floats, true: Floats) -> Floats:
    n = true.sum(axis=1)
    covariance = right.sum(axis=1) * n - (predicted * true).sum(axis=1)
    spread = (n**2 - (predicted**2).sum(axis=1)) * (n**2 - (true**2).sum(axis=1))
    # One predicted class carries no information, and the field scores that as 0.
    return np.where(spread > 1e-12 * n**4, covariance / np.sqrt(np.abs(spread)), np.where(n > 0, 0, np.nan))


_OVER_CLASSES = {"balanced-accuracy": _balanced_accuracy, "f1-macro": _f1_macro, "mcc": _mcc, "kappa": _kappa}


def over_classes(name: str, options: MetricOptions) -> Metric:
    k, formula = len(options.classes), _OVER_CLASSES[name]

    def statistics(items: Items) -> Matrix:
        """Three blocks of k columns: right, predicted and true. Sparse, since k may be in the thousands."""
        from scipy import sparse

        n = len(items.truth)
        columns = np.column_stack([items.truth, k + items.predicted, 2 * k + items.truth]).ravel()
        counts = np.column_stack([items.truth == items.predicted, np.ones((n, 2))]).ravel()
        return sparse.csr_array((counts, columns, 3 * np.arange(n + 1)), shape=(n, 3 * k))

    def from_sums(sums: Floats) -> Floats:
        # Subtracting weighted rows leaves dust where a class has gone.
        cleaned = np.where(sums > 1e-12 * sums.max(axis=1, keepdims=True), sums, 0)
        return formula(*np.split(cleaned, 3, axis=1))

    def rarer_class(rows: Matrix) -> int:
        return int(rows.sum(axis=0)[2 * k :].min())

    bounds = CORRELATION if name in ("mcc", "kappa") else UNIT
    # Among many classes, a rare one has little say.
    rests_on = rarer_class if k == 2 else None
    return Metric(name, statistics, from_sums, bounds=bounds, rests_on=rests_on, averages_classes=bounds == UNIT)


def f1_macro(name: str, options: MetricOptions) -> Metric:
    """An answer that is no true class is wrong, but adds no class with an F1 of 0 to the mean."""
    metric, k = over_classes(name, options), len(options.classes)
    if not options.invented:
        return metric
    kept, from_sums = np.tile(np.arange(k) < k - options.invented, 3), metric.from_sums
    assert from_sums is not None
    return dataclasses.replace(metric, from_sums=lambda sums: from_sums(sums * kept))


METRICS: dict[str, Factory] = {
    "accuracy": accuracy,
    "balanced-accuracy": over_classes,
    "f1": one_class,
    "f1-macro": f1_macro,
    "f1-micro": accuracy,
    "precision": one_class,
    "recall": one_class,
    "specificity": of_the_rest,
    "npv": of_the_rest,
    "f1:CLASS": of_named_class,
    "precision:CLASS": of_named_class,
    "recall:CLASS": of_named_class,
    "mcc": over_classes,
    "kappa": over_classes,
    "kappa-quadratic": quadratic_kappa,
    "cost": cost,
}
LOSSES = ("cost",)
