"""Saying which class a metric is about, where the user has not."""

import dataclasses
from typing import Any

from fairtrial.core.dataset import Dataset
from fairtrial.core.notices import Notice
from fairtrial.metrics.metric import Metric, MetricOptions

AFFIRMATIVE = frozenset({"1", "true", "t", "yes", "y", "positive", "pos"})


def with_positive_named(metric: Metric, options: MetricOptions, asked: object | None) -> tuple[Metric, list[Notice]]:
    """The default is the rarer class, which most other tools do not choose where it is 0 or no."""
    if asked is not None or options.positive is None or not metric.of_one_class:
        return metric, []
    chosen, other = options.classes[options.positive], options.classes[1 - options.positive]
    named = dataclasses.replace(metric, note=f'The positive class is "{chosen}".')
    if not _says_yes(other, chosen):
        return named, []
    message = (
        f'"{chosen}" was taken as the positive class, since it is the rarer. For the other, pass --positive {other}.'
    )
    return named, [Notice("positive-guessed", message)]


def label_meant_as_one(dataset: Dataset, options: MetricOptions, asked: object | None) -> Any:
    """Of two classes: the positive one, unless that was only taken for it as the rarer and the other says yes."""
    if options.positive is None or dataset.classes is None or len(dataset.classes) != 2:
        return None
    chosen, other = options.positive, 1 - options.positive
    overruled = asked is None and _says_yes(options.classes[other], options.classes[chosen])
    return dataset.classes.tolist()[other if overruled else chosen]


def _says_yes(label: str, beside: str) -> bool:
    return label.casefold() in AFFIRMATIVE and (label != "1" or beside in ("0", "-1"))
