"""One metric, with every system's outputs in the form that it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.results.facts import OutputSettings
from fairtrial.files.outputs.source import OUTPUT
from fairtrial.metrics.direction import Subject
from fairtrial.metrics.metric import Family, Metric, MetricOptions


@dataclass(frozen=True, eq=False)
class Scorable:
    metric: Metric
    systems: Mapping[str, list[Items]]
    rows: Ints | None = None
    """The items that have this metric, where a log's tasks differ in theirs."""
    facts: OutputSettings = field(default_factory=lambda: OutputSettings())
    notices: tuple[Notice, ...] = ()
    options: MetricOptions = field(default_factory=MetricOptions)
    subject: Subject | None = None
    """What is known of its direction, where it is not a built-in metric's own."""
    family: Family | None = None
    """Of a built-in metric."""
    key: str = OUTPUT
    """Which of the sources' values it reads."""
    used: frozenset[str] = frozenset()
    """The flags that it reads, among those that only some metrics do."""


def ends_of(systems: Mapping[str, Sequence[Items]]) -> list[float]:
    """The lowest and the highest score of each run."""
    return [float(end(run.predicted)) for runs in systems.values() for run in runs for end in (np.min, np.max)]
