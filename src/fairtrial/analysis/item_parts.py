"""Each item's part in each system's score, from which dependence between the items is read."""

import contextlib
import itertools

import numpy as np

from fairtrial.analysis.resampling.units import item_parts
from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Items
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.metric import UndefinedScoreError


def has_parts(panel: Panel) -> bool:
    """A quantile has none, and neither has a function of all items."""
    return panel.metric.from_sums is not None or panel.metric.placements is not None


def parts_of(panel: Panel) -> dict[str, Floats]:
    """They add up to 0. Where each system has items of its own, it has no part in those of the others.

    For a metric without parts they say only how well each item went, and are in no unit.
    """
    found, start, size = {}, 0, len(panel.places_among_all)
    for sample in panel.paired:
        for name, runs in sample.statistics.items():
            if not isinstance(runs, str):
                with contextlib.suppress(UndefinedScoreError), np.errstate(all="ignore"):
                    own = np.mean([_of_run(sample, name, run) for run in range(len(runs))], axis=0)
                    found[name] = np.pad(np.nan_to_num(own, posinf=0, neginf=0), (start, size - start - sample.size))
        start += sample.size
    return found


def _of_run(panel: Panel, name: str, run: int) -> Floats:
    if has_parts(panel):
        rows, weights = panel.statistics[name][run], panel.sampling.weights
        parts = item_parts(panel.metric, rows, weights, panel.metric.score_rows(rows, weights))
    else:
        parts = _how_it_went(panel.outputs[name][run])
    return np.asarray(parts - parts.mean())


def _how_it_went(items: Items) -> Floats:
    """A score, the size of an error, or whether the output is the reference."""
    try:
        values = np.asarray(items.predicted, dtype=float)
        values = values if items.truth is None else np.abs(values - np.asarray(items.truth, dtype=float))
        return np.asarray(values.reshape(len(values), -1).sum(axis=1))
    except (TypeError, ValueError):
        truths = itertools.repeat(None) if items.truth is None else items.truth
        return np.array([str(a) == str(b) for a, b in zip(items.predicted, truths, strict=False)], dtype=float)
