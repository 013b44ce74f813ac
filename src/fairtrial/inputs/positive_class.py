"""Saying which class a metric is about, where the user has not."""

import dataclasses

from fairtrial.core.notices import Notice
from fairtrial.metrics.metric import Metric, MetricOptions

AFFIRMATIVE = frozenset({"1", "true", "t", "yes", "y", "positive", "pos"})


def with_positive_named(metric: Metric, options: MetricOptions, asked: object | None) -> tuple[Metric, list[Notice]]:
    """The default is the rarer class, which most other tools do not choose where it is 0 or no."""
    if asked is not None or options.positive is None or not metric.of_one_class:
        return metric, []
    chosen, other = options.classes[options.positive], options.classes[1 - options.positive]
    named = dataclasses.replace(metric, note=f'The positive class is "{chosen}".')
    if other.casefold() not in AFFIRMATIVE or (other == "1" and chosen not in ("0", "-1")):
        return named, []
    message = (
        f'"{chosen}" was taken as the positive class, since it is the rarer. For the other, pass --positive {other}.'
    )
    return named, [Notice("positive-guessed", message)]
