"""Learners as users describe them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Grid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]


@dataclass(frozen=True)
class Tuned:
    """An estimator whose settings are chosen from `grid` inside each training part.

    Args:
        estimator: An estimator with scikit-learn's protocol, or the name of a built-in learner.
        grid: The values to try for each setting, or a list of such grids, as in GridSearchCV.

    Examples:
        >>> from sklearn.svm import SVC
        >>> learners = {"svm": Tuned(SVC(), {"C": [0.1, 1, 10]})}
    """

    estimator: Any
    grid: Grid


@dataclass(frozen=True)
class LearnerSpec:
    """A learner as asked for, before it meets a table."""

    name: str
    use: Any
    settings: dict[str, Any] = field(default_factory=dict)
    grid: Grid | None = None
    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    extra: Any = None
    prepare: bool | None = None
    folder: Path | None = None
    """Where to look first for the module of a `module:object`."""
