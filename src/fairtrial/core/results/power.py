"""The result of `power`."""

from dataclasses import dataclass
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from fairtrial.core.results.header import Header


class VarianceFacts(TypedDict):
    """Where the variance came from: a standard deviation, a share of disagreements, or a pair of a pilot."""

    test: str
    unit: str
    sd: NotRequired[float]
    disagreement: NotRequired[float]
    metric: NotRequired[str]
    a: NotRequired[str]
    b: NotRequired[str]
    pilot_n: NotRequired[int]
    pilot: NotRequired[str]
    runs: NotRequired[bool]


class PowerFacts(VarianceFacts):
    solved: Literal["n", "effect", "power"]
    level: float
    comparisons: int


@dataclass(frozen=True)
class PowerPoint:
    size: int
    power: float | None


@dataclass(frozen=True)
class PowerCurve:
    name: str
    points: tuple[PowerPoint, ...]


@dataclass(frozen=True, kw_only=True)
class PowerRecord(Header):
    kind: Literal["power"] = "power"
    alpha: float
    adjust: str
    data: PowerFacts
    curves: tuple[PowerCurve]
    effect: float
    power: float
