"""Rows to be checked for leaks. Unlike a dataset, they need no target."""

from collections.abc import Callable
from dataclasses import dataclass

from fairtrial.core.arrays import Values
from fairtrial.core.dataset import Inputs
from fairtrial.core.plan import Layout


@dataclass(frozen=True, eq=False)
class AuditRows:
    inputs: Inputs
    features: tuple[str, ...]
    ids: tuple[str, ...]
    target: Values | None
    """Numbers, or positions among the layout's classes."""
    layout: Layout
    place: Callable[[int], str]
