"""Seeded problems whose truth is known. The seed alone fixes the truth, so more rows extend the same problem."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from fairtrial.core.arrays import Floats, Values
from fairtrial.core.errors import InputError, choose
from fairtrial.core.judging import check_whole
from fairtrial.core.limits import check_limit
from fairtrial.core.seeds import generator

KINDS = ("gaussian", "linear", "polynomial", "network", "null")

_DISTANCE = 2.0
_HIDDEN = 8
_GROUP_SHARE = 0.5
_LARGE_SAMPLE = 100_000


@dataclass(frozen=True)
class ProblemSpec:
    """Its field names are the keywords of `synth`, and keys of its JSON."""

    kind: str
    rows: int = 1000
    features: int = 5
    irrelevant: int = 0
    noise: float = 1.0
    imbalance: float = 0.5
    groups: int | None = None
    degree: int = 3
    terms: int = 4
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", choose(self.kind, KINDS, "There is no kind of problem"))
        for flag, least in {"rows": 2, "features": 1, "irrelevant": 0, "degree": 1, "terms": 1, "seed": 0}.items():
            check_whole(f"--{flag}", getattr(self, flag), least)
        check_limit("columns", self.features + self.irrelevant, "--features and --irrelevant")
        check_limit("bytes", 8 * self.rows * (self.features + self.irrelevant), "The table")
        if not 0 <= self.noise < math.inf or (self.kind == "gaussian" and not self.noise):
            raise InputError(f"--noise is {self.noise}. Give a standard deviation, such as 1.")
        if not 0 < self.imbalance < 1 or (self.imbalance != 0.5 and not self.classify):
            raise InputError(
                f"--imbalance is {self.imbalance}. It is the share of class 1, between 0 and 1, for gaussian or null."
            )
        if self.groups is not None and not 2 <= self.groups <= self.rows:
            raise InputError(f"--groups is {self.groups}. Give a number from 2 to the {self.rows} rows.")
        if self.kind == "polynomial":
            possible = math.comb(self.features + self.degree, self.degree) - 1
            check_limit("terms", possible, f"--degree {self.degree} in {self.features} features")
            if self.terms > possible:
                raise InputError(
                    f"--terms is {self.terms}, but there are only {possible} of that degree. Ask for fewer."
                )

    @property
    def classify(self) -> bool:
        return self.kind in ("gaussian", "null")


def generate(spec: ProblemSpec) -> tuple[dict[str, Values], dict[str, Any]]:
    """The columns, and the truth: the best possible scores on rows of new groups, and the true function."""
    rng, n = generator(spec.seed, "rows", spec.rows), spec.rows
    group = None if spec.groups is None else rng.permutation(n) % spec.groups

    def normal(*shape: int) -> Floats:
        of_row = rng.normal(size=(n, *shape))
        if group is None:
            return of_row
        shared: Floats = rng.normal(size=(group.max() + 1, *shape))[group]
        return math.sqrt(1 - _GROUP_SHARE) * of_row + math.sqrt(_GROUP_SHARE) * shared

    x = normal(spec.features + spec.irrelevant)
    y: Values
    if spec.classify:
        y = (normal() > special.ndtri(1 - spec.imbalance)).astype(int)
        separation = _DISTANCE / spec.noise if spec.kind == "gaussian" else 0.0
        x[:, : spec.features] += separation / math.sqrt(spec.features) * (y[:, None] - 0.5)
        truth: dict[str, Any] = {"best": _best_classification(separation, spec.imbalance)}
    else:
        function, truth = _function(spec)
        x = _shaped(x, spec)
        y = function(x[:, : spec.features]) + spec.noise * normal()
        sample = generator(spec.seed, "signal").normal(size=(_LARGE_SAMPLE // spec.features + 1000, spec.features))
        signal = function(_shaped(sample, spec)).var()
        noise = spec.noise
        truth["best"] = {
            "rmse": noise,
            "mse": noise**2,
            "mae": noise * math.sqrt(2 / math.pi),
            "r2": float(signal / (signal + noise**2)),
        }
    columns: dict[str, Values] = {f"x{at + 1}": column.round(6) for at, column in enumerate(x.T)}
    if group is not None:
        columns["group"] = np.char.add("g", (group + 1).astype(str))
    return columns | {"y": y.round(6)}, truth


def _shaped(normal: Floats, spec: ProblemSpec) -> Floats:
    """Powers of normal inputs would be ruled by a few rows, so a polynomial's are uniform."""
    return 2 * special.ndtr(normal) - 1 if spec.kind == "polynomial" else normal


def _best_classification(separation: float, share: float) -> dict[str, float]:
    """Bayes' rule for two normal classes whose means lie `separation` standard deviations apart."""
    if not separation:
        return {"accuracy": max(share, 1 - share), "balanced-accuracy": 0.5, "auc": 0.5}
    shift = math.log((1 - share) / share) / separation
    accuracy = share * special.ndtr(separation / 2 - shift) + (1 - share) * special.ndtr(separation / 2 + shift)
    return {
        "accuracy": float(accuracy),
        "balanced-accuracy": float(special.ndtr(separation / 2)),
        "auc": float(special.ndtr(separation / math.sqrt(2))),
    }


def _function(spec: ProblemSpec) -> tuple[Callable[[Floats], Floats], dict[str, Any]]:
    rng, width = generator(spec.seed, "truth"), spec.features
    if spec.kind == "network":
        first = rng.normal(size=(width, _HIDDEN)) * 2 / math.sqrt(width)
        second = rng.normal(size=_HIDDEN)
        return lambda x: np.tanh(x @ first) @ second, {}
    terms: list[tuple[int, ...]] = [(at,) for at in range(width)]
    sizes = rng.normal(size=width)
    if spec.kind == "polynomial":
        by_degree = [
            list(itertools.combinations_with_replacement(range(width), degree)) for degree in range(1, spec.degree + 1)
        ]
        # Each degree is as likely as another, or nearly every term would be of the highest.
        chance = np.concatenate([np.full(len(alike), 1 / len(alike)) for alike in by_degree])
        every = list(itertools.chain(*by_degree))
        terms = [every[at] for at in sorted(rng.choice(len(every), spec.terms, replace=False, p=chance / chance.sum()))]
        sizes = rng.choice([-1, 1], len(terms)) * rng.uniform(2, 4, len(terms)) * list(map(len, terms))
    truth = {"coefficients": dict(zip(map(_term_name, terms), sizes.tolist(), strict=True))}
    return lambda x: np.column_stack([x[:, term].prod(axis=1) for term in terms]) @ sizes, truth


def _term_name(term: tuple[int, ...]) -> str:
    """(0, 0, 2) is "x1^2 x3"."""
    return " ".join(f"x{at + 1}^{power}" if power > 1 else f"x{at + 1}" for at, power in Counter(term).items())
