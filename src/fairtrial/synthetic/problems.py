"""Seeded problems whose truth is known. The seed alone fixes the truth, so more rows extend the same problem."""

import itertools
import math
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

_DISTANCE, _HIDDEN, _GROUP_SHARE, _LARGE_SAMPLE = 2.0, 8, 0.5, 100_000


@dataclass(frozen=True)
class Recipe:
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


def generate(recipe: Recipe) -> tuple[dict[str, Values], dict[str, Any]]:
    """The columns, and the truth: the best possible scores on rows of new groups, and the true function."""
    rng, n = generator(recipe.seed, "rows", recipe.rows), recipe.rows
    group = None if recipe.groups is None else rng.permutation(n) % recipe.groups

    def normal(*shape: int) -> Floats:
        own = rng.normal(size=(n, *shape))
        if group is None:
            return own
        shared: Floats = rng.normal(size=(group.max() + 1, *shape))[group]
        return math.sqrt(1 - _GROUP_SHARE) * own + math.sqrt(_GROUP_SHARE) * shared

    x = normal(recipe.features + recipe.irrelevant)
    y: Values
    if recipe.classify:
        y = (normal() > special.ndtri(1 - recipe.imbalance)).astype(int)
        separation = _DISTANCE / recipe.noise if recipe.kind == "gaussian" else 0.0
        x[:, : recipe.features] += separation / math.sqrt(recipe.features) * (y[:, None] - 0.5)
        truth: dict[str, Any] = {"best": _best_classification(separation, recipe.imbalance)}
    else:
        # Powers of normal inputs would be ruled by a few rows, so a polynomial's are uniform.
        shaped: Callable[[Floats], Floats] = (
            (lambda z: 2 * special.ndtr(z) - 1) if recipe.kind == "polynomial" else np.asarray
        )
        function, truth = _function(recipe)
        x = shaped(x)
        y = function(x[:, : recipe.features]) + recipe.noise * normal()
        signal = function(
            shaped(
                generator(recipe.seed, "signal").normal(size=(_LARGE_SAMPLE // recipe.features + 1000, recipe.features))
            )
        ).var()
        noise = recipe.noise
        truth["best"] = {
            "rmse": noise,
            "mse": noise**2,
            "mae": noise * math.sqrt(2 / math.pi),
            "r2": float(signal / (signal + noise**2)),
        }
    columns: dict[str, Values] = {f"x{at + 1}": column.round(6) for at, column in enumerate(x.T)}
    columns |= {} if group is None else {"group": np.char.add("g", (group + 1).astype(str))}
    return columns | {"y": y.round(6)}, truth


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


def _function(recipe: Recipe) -> tuple[Callable[[Floats], Floats], dict[str, Any]]:
    rng, width = generator(recipe.seed, "truth"), recipe.features
    if recipe.kind == "network":
        first, second = rng.normal(size=(width, _HIDDEN)) * 2 / math.sqrt(width), rng.normal(size=_HIDDEN)
        return lambda x: np.tanh(x @ first) @ second, {}
    terms: list[tuple[int, ...]] = [(at,) for at in range(width)]
    sizes = rng.normal(size=width)
    if recipe.kind == "polynomial":
        by_degree = [
            list(itertools.combinations_with_replacement(range(width), degree))
            for degree in range(1, recipe.degree + 1)
        ]
        # Each degree is as likely as another, or nearly every term would be of the highest.
        chance = np.concatenate([np.full(len(own), 1 / len(own)) for own in by_degree])
        every = list(itertools.chain(*by_degree))
        terms = [
            every[at] for at in sorted(rng.choice(len(every), recipe.terms, replace=False, p=chance / chance.sum()))
        ]
        sizes = rng.choice([-1, 1], len(terms)) * rng.uniform(2, 4, len(terms)) * list(map(len, terms))
    names = [
        " ".join(f"x{at + 1}" + f"^{term.count(at)}" * (term.count(at) > 1) for at in dict.fromkeys(term))
        for term in terms
    ]
    return lambda x: np.column_stack([x[:, term].prod(axis=1) for term in terms]) @ sizes, {
        "coefficients": dict(zip(names, sizes.tolist(), strict=True))
    }
