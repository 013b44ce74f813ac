"""Whether a learner still gives what it gave. No key can hold the files, settings and services that its code reads."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.predictions import Fit, Items
from fairtrial.experiment.job import Job

Finding = Literal["same", "alike", "changed"]
"""A learner that answers at random can at best be "alike"."""

_FEWEST_LABELS, _FEWEST_NUMBERS = 20, 5
"""The rows to compare. Two different learners often agree on a few labels, and seldom on a few probabilities."""
_MOST_REFITS = 8
_DISTANCE_MARGIN = 1.5
"""How much further stored answers may lie from fresh ones than these lie from each other."""
_LOSS_MARGINS = np.linspace(1, 3, _MOST_REFITS - 1)
"""How far the stored loss may lie from the fresh ones, in standard deviations: with few refits it must lie close."""


@dataclass(eq=False)
class SpotCheck:
    stored: dict[Job, Fit]
    """The jobs to fit again."""
    fresh: list[Sequence[Fit]] = field(default_factory=list)

    @classmethod
    def of(cls, found: Mapping[Job, Fit]) -> "SpotCheck":
        """`found` starts with the oldest fit. If anything has changed between two runs, it has changed since that."""
        chosen, rows = {}, 0
        for job, fit in found.items():
            chosen[job], rows = fit, rows + len(job.split.test)
            if rows >= (_FEWEST_NUMBERS if (_answers([fit]) % 1).any() else _FEWEST_LABELS):
                break
        return cls(chosen)

    def finding(self, refitted: Mapping[Job, Fit]) -> Finding | None:
        """From one more fit of each job. None asks for yet another."""
        self.fresh.append([refitted[job] for job in self.stored])
        stored = list(self.stored.values())
        for then, now in zip(stored, self.fresh[-1], strict=True):
            if any(then.files.get(path, content) != content for path, content in now.files.items()):
                return "changed"
        nearest = min(_distance(stored, fits) for fits in self.fresh)
        if len(self.fresh) == 1:
            return "same" if nearest == 0 else None
        chance = max(itertools.starmap(_distance, itertools.combinations(self.fresh, 2)))
        if chance in (0, np.inf):
            return "changed"
        # A learner that got worse often got noisier too, and that alone would cover its old answers.
        losses = np.array(list(map(_loss, self.fresh)))
        allowed = _LOSS_MARGINS[len(losses) - 2] * losses.std(ddof=1) * np.sqrt(1 + 1 / len(losses))
        if nearest <= _DISTANCE_MARGIN * chance and abs(_loss(stored) - losses.mean()) <= allowed:
            return "alike"
        return "changed" if len(self.fresh) == _MOST_REFITS else None


def _distance(a: Sequence[Fit], b: Sequence[Fit]) -> float:
    """Rounding errors, which differ from one processor to the next, count as nothing."""
    first, second = _answers(a), _answers(b)
    if first.shape != second.shape:
        return np.inf
    return float(np.abs(first - second)[~np.isclose(first, second, rtol=1e-9, atol=1e-12)].sum())


def _answers(fits: Sequence[Fit]) -> Floats:
    parts = [part for fit in fits for part in (fit.items.predicted, fit.items.probabilities, fit.items.scores)]
    variants = [_answers(fit.variants) for fit in fits if fit.variants]
    return np.concatenate([*(np.ravel(part) for part in parts if part is not None), *variants], dtype=float)


def _loss(fits: Sequence[Fit]) -> float:
    items = Items.joined([fit.items for fit in fits])
    if items.probabilities is not None:
        return float(np.mean(1 - items.probabilities[np.arange(len(items.truth)), items.truth]))
    of_classes = items.predicted.dtype.kind in "iu"
    return float(np.mean(items.predicted != items.truth if of_classes else np.abs(items.predicted - items.truth)))
