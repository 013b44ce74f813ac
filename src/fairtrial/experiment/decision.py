"""Where a probability becomes a decision: at a given threshold, by the costs, or at one that is tuned."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.predictions import Items
from fairtrial.metrics.metric import Measure, Metric, MetricOptions

_MOST_CUTS = 100


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """How probabilities or scores become a predicted class. Exactly one of `cut`, `cost` and `tuned_on` is set."""

    positive: int = 1
    cut: float | None = None
    cost: Floats | None = None
    tuned_on: Metric | None = None

    @property
    def as_asked(self) -> float | str:
        if self.cut is not None:
            return self.cut
        return "tuned" if self.cost is None else "cost"

    def decided(self, probabilities: Floats | None, scores: Floats | None, tuned: float | None) -> Ints | None:
        """Return each row's class as its position among the classes, or None if there is nothing to decide by."""
        if self.cost is not None:
            return None if probabilities is None else (probabilities @ self.cost).argmin(axis=1)
        cut = tuned if self.cut is None else self.cut
        beliefs = self._beliefs(probabilities, scores if self.cut is None else None)
        if cut is None or beliefs is None:
            return None
        return np.where(beliefs >= cut, self.positive, 1 - self.positive)

    def applied(self, items: Items, tuned: float | None = None) -> Items:
        predicted = self.decided(items.probabilities, items.scores, tuned)
        return items if predicted is None else dataclasses.replace(items, predicted=predicted)

    def best_cut(self, parts: Sequence[Items], weights: Floats | None, *, constant: bool) -> float | None:
        """Return the threshold that scores best on these held-out rows. Of equal ones, the nearest to the usual."""
        if self.tuned_on is None or not parts:
            return None
        items = Items.joined(parts)
        if (beliefs := self._beliefs(items.probabilities, items.scores)) is None:
            return None
        distinct = np.unique(beliefs)
        usual, ends = (0.0, [distinct[0] - 1, distinct[-1] + 1]) if items.probabilities is None else (0.5, [0.0, 1.0])
        # A constant differs a little from one inner fold to the next, and a cut between those would be noise.
        between = distinct[:0] if constant else (distinct[:-1] + distinct[1:]) / 2
        if len(between) > _MOST_CUTS:
            between = between[_spread_to_the_ends(len(between))]
        cuts = np.array([*([] if constant else [usual]), *between, *ends])
        cuts = cuts[np.argsort(np.abs(cuts - usual), kind="stable")]
        merits = np.array([self.tuned_on.merit(self.applied(items, cut), weights) for cut in cuts])
        return float(cuts[merits.argmax()]) if np.isfinite(merits).any() else None

    def _beliefs(self, probabilities: Floats | None, scores: Floats | None) -> Floats | None:
        if probabilities is not None:
            return probabilities[:, self.positive]
        if scores is None:
            return None
        return scores if self.positive == 1 else -scores


def _spread_to_the_ends(count: int) -> Ints:
    """Pick positions evenly on the scale of log odds, since the best cut for a rare class has few rows beyond it."""
    odds = np.geomspace(1 / count, count, _MOST_CUTS)
    return np.unique(np.minimum(odds / (1 + odds) * count, count - 1).astype(np.intp))


def decision_of(
    asked: float | str | None, options: MetricOptions, metrics: Sequence[Metric | Measure]
) -> DecisionRule | None:
    if asked is None:
        return None
    word, classes = str(asked).strip().lower(), len(options.classes)
    if not classes:
        raise InputError("--threshold is about classes, but the task is regression. Leave it out.")
    if word == "cost":
        if options.cost is None:
            raise InputError("--threshold cost needs the price of each mistake. Pass --cost FILE.")
        return DecisionRule(cost=options.cost)
    try:
        cut = math.nan if word == "tuned" else float(word)
    except ValueError:
        cut = math.inf
    if not (word == "tuned" or 0 < cut < 1):
        raise InputError(f"--threshold is {asked!r}. Give a probability between 0 and 1, or cost, or tuned.")
    if classes > 2 or options.positive is None:
        raise InputError(
            f"--threshold {asked} parts two classes, and there are {classes}. With --cost FILE, --threshold cost "
            "decides among any number."
        )
    if word != "tuned":
        return DecisionRule(options.positive, cut)
    if not (deciding := _of_decisions(metrics)):
        raise InputError("--threshold tuned needs a metric that scores decisions. Add one, such as --metric f1.")
    return DecisionRule(options.positive, tuned_on=deciding[0])


def _of_decisions(metrics: Sequence[Metric | Measure]) -> list[Metric]:
    return [metric for metric in metrics if isinstance(metric, Metric) and metric.reads == "predictions"]


def decision_notices(
    decision: DecisionRule | None, options: MetricOptions, metrics: Sequence[Metric | Measure]
) -> Iterator[Notice]:
    if decision is not None and not _of_decisions(metrics):
        yield unused_option(["--threshold"], "no metric scores decisions")
    if decision is None and options.cost is not None and any(metric.name == "cost" for metric in metrics):
        regrets = options.cost - np.diag(options.cost)[:, None]
        if np.ptp(regrets[~np.eye(len(regrets), dtype=bool)]):
            message = (
                "Some mistakes cost more than others, but each learner still predicts its likeliest class. "
                "For the cheapest decisions, pass --threshold cost."
            )
            yield Notice("costs-ignored", message)
