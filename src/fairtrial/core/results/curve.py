"""The results of `curve` and `sweep`."""

from dataclasses import dataclass
from typing import Any, Literal

from fairtrial.core.results.judged import Fitted, Part


@dataclass(frozen=True)
class SizePoint:
    size: int
    score: float | None
    se: float | None
    low: float | None
    high: float | None
    train_score: float | None
    fit_time: float


@dataclass(frozen=True)
class RowsNeeded:
    goal: float | None
    margin: float | None
    reachable: bool
    size: int | None
    low: int | None
    high: int | None
    extrapolated: bool
    plateau: float | None
    exponent: float | None


@dataclass(frozen=True)
class Curve:
    name: str
    points: tuple[SizePoint, ...]


@dataclass(frozen=True)
class RowCurve(Curve):
    """Only a curve over rows is extrapolated."""

    needed: RowsNeeded | None


@dataclass(frozen=True)
class LeadAtSizes:
    a: str
    b: str
    sizes: tuple[int, ...]


@dataclass(frozen=True)
class Crossing:
    a: str
    b: str
    size: int
    established: bool


@dataclass(frozen=True)
class Efficiency:
    """The share of b's rows that a needs for b's last score."""

    a: str
    b: str
    score: float
    size_a: int
    size_b: int
    ratio: float
    at_most: bool


@dataclass(frozen=True)
class Relations:
    leads: tuple[LeadAtSizes, ...]
    crossings: tuple[Crossing, ...]
    efficiency: tuple[Efficiency, ...]


@dataclass(frozen=True, kw_only=True)
class CurveRecord(Fitted):
    kind: Literal["curve"] = "curve"
    by: tuple[Part, ...]
    """The comparison at each size."""
    curves: tuple[RowCurve | Curve, ...]
    relations: Relations


@dataclass(frozen=True)
class SettingPoint:
    params: dict[str, Any]
    score: float | None
    se: float | None
    low: float | None
    high: float | None
    best: bool


@dataclass(frozen=True)
class Sweep:
    name: str
    points: tuple[SettingPoint, ...]
    best_params: dict[str, Any]
    best_score: float
    nested_score: float
    optimism: float
    robust: dict[str, list[Any]]
    """The values of each setting that are not shown to be worse than the best."""


@dataclass(frozen=True, kw_only=True)
class SweepRecord(Fitted):
    kind: Literal["sweep"] = "sweep"
    curves: tuple[Sweep]
