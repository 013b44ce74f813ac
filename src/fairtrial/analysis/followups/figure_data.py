"""What a report draws beyond the scores: curves, confusion, residuals, and where two systems differ most."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints, Matrix
from fairtrial.core.dataset import Dataset
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Fit, Items
from fairtrial.core.record import Pair
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.metrics.metric import Metric
from fairtrial.metrics.order_statistics import Ties
from fairtrial.metrics.probabilistic import belief

_GRID = np.linspace(0, 1, 41)
_MOST_CLASSES, _MOST_POINTS, _MOST_ITEMS, _MOST_SEARCHED = 25, 200, 10, 200_000


def run_details(
    dataset: Dataset, splits: Sequence[Split], fits: Mapping[str, Sequence[Fit]], positive: int | None
) -> dict[str, Any]:
    """Confusion and residuals are of one pass over the rows. Curves are averaged over splits, never pooled."""
    first = [at for at, split in enumerate(splits) if split.repeat == 0]
    passes = {name: Items.joined([own[at].items for at in first]) for name, own in fits.items()}
    found = prediction_details(passes, dataset.layout.class_names, None)
    return found | _curves({name: [fit.items for fit in own] for name, own in fits.items()}, positive)


def prediction_details(systems: Mapping[str, Items], classes: Sequence[str], positive: int | None) -> dict[str, Any]:
    first = next(iter(systems.values()), None)
    if first is None or not isinstance(first.truth, np.ndarray):
        return {}
    if classes:
        k = len(classes)
        counts = (
            {
                name: np.bincount(items.truth * k + items.predicted, minlength=k * k).reshape(k, k)
                for name, items in systems.items()
            }
            if k <= _MOST_CLASSES
            else {}
        )
        confusion = {"confusion": {"classes": list(classes), "counts": counts}} if counts else {}
        return confusion | _curves({name: [items] for name, items in systems.items()}, positive)
    if first.truth.dtype.kind != "f":
        return {}
    shown = np.unique(np.linspace(0, len(first.truth) - 1, _MOST_POINTS).astype(int))
    return {
        "residuals": {
            "truth": first.truth[shown],
            "predicted": {name: items.predicted[shown] for name, items in systems.items()},
        }
    }


def _curves(systems: Mapping[str, Sequence[Items]], positive: int | None) -> dict[str, Any]:
    roc, precision = {}, {}
    for name, parts in systems.items() if positive is not None else ():
        usable = [
            items
            for items in parts
            if (items.probabilities is not None or items.scores is not None)
            and 0 < (items.truth == positive).mean() < 1
        ]
        if usable and positive is not None:
            roc[name], precision[name] = np.mean([_on_grid(items, positive) for items in usable], axis=0).round(4)
    return {"grid": _GRID.round(3), "roc": roc, "precision_recall": precision} if roc else {}


def _on_grid(items: Items, positive: int) -> tuple[Floats, Floats]:
    """The true positive rate at each false positive rate, and the precision at each recall."""
    true = (items.truth == positive).astype(float)
    hits, misses = Ties(belief(items, positive)).totals(np.array([true, 1 - true]))[:, ::-1].cumsum(axis=1)
    recall = hits / hits[-1]
    reached = np.minimum(np.searchsorted(recall, np.maximum(_GRID - 1e-12, 1e-12)), len(hits) - 1)
    return np.interp(_GRID, [0, *(misses / misses[-1])], [0, *recall]), (hits / (hits + misses))[reached]


def item_differences(
    metric: Metric, pair: Pair, a: Matrix, b: Matrix, evaluation: Evaluation, rows: Ints
) -> dict[str, Any]:
    """How far each item moves the corpus score when it takes a's output in place of b's."""
    if metric.from_sums is None or not isinstance(a, np.ndarray):
        return {}
    a, b, total = a[:_MOST_SEARCHED], b[:_MOST_SEARCHED], b.sum(axis=0)
    with np.errstate(all="ignore"):
        gaps = (
            a[:, 0] - b[:, 0]
            if metric.is_mean
            else np.nan_to_num(metric.from_sums(total - b + a) - metric.from_sums(total[None])) * len(rows)
        )
    order, half = np.argsort(-gaps, kind="stable"), _MOST_ITEMS // 2
    picked = [at for at in order[:half] if gaps[at] > 1e-12] + [at for at in order[-half:] if gaps[at] < -1e-12]
    first, ids = evaluation.systems[pair.a][0], evaluation.first.ids

    def shown(at: int) -> dict[str, Any]:
        row = int(rows[at])
        cells = (
            {"a": first.output, "b": evaluation.systems[pair.b][0].output}
            if len(first.values) == 1 and evaluation.format != "trec"
            else {}
        )
        cells |= {"reference": evaluation.references[0]} if cells and evaluation.references else {}
        texts = {key: own.values[row] for key, own in cells.items()}
        return {"item": ids[row] if ids else str(row + 1), "diff": float(gaps[at])} | {
            key: (" ".join(map(str, text)) if isinstance(text, list) else str(text))[:300]
            for key, text in texts.items()
        }

    spread = np.quantile(gaps, np.linspace(0, 1, min(len(gaps), 51)), method="nearest")
    return {"differences": {"a": pair.a, "b": pair.b, "items": list(map(shown, picked)), "spread": spread}}
