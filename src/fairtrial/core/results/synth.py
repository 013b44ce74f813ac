"""The result of `synth`."""

from dataclasses import dataclass
from typing import Literal

from fairtrial.core.results.header import Header
from fairtrial.core.results.judged import Truth


@dataclass(frozen=True)
class ProblemFacts:
    kind: str
    rows: int
    features: int
    irrelevant: int
    noise: float
    imbalance: float
    groups: int | None
    degree: int
    terms: int
    seed: int
    path: str | None
    task: Literal["classification", "regression"]


@dataclass(frozen=True)
class FirstRows:
    sample: dict[str, list[int | float]]


@dataclass(frozen=True, kw_only=True)
class SynthRecord(Header):
    kind: Literal["synth"] = "synth"
    data: ProblemFacts
    truth: Truth
    details: FirstRows
