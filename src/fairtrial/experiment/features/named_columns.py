"""The columns that a user's estimator names or numbers in its settings, and so must get where it expects them."""

import math
import numbers
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError
from fairtrial.core.learner_spec import LearnerSpec
from fairtrial.experiment.fitting.anatomy import components, is_a

_PICKS_COLUMNS = re.compile(r"(.*_)?(features?|cols?|columns?|variables|idxs?|indices|interaction_c\w+)|categorical")
_ONE_FOR_EACH_COLUMN = re.compile(r"monoton\w+_c(st|onstraints?)|feature_(types|weights|contri)")
_FLAGS = {"group": "--group", "time": "--time", "weight": "--weight", "fit_weight": "--fit-weight", "fold": "--plan"}


@dataclass(frozen=True)
class ColumnsMeant:
    named: frozenset[str] = frozenset()
    last_numbered: float | None = None
    """The highest position that it refers to, from 0. It is infinite where every position matters."""

    def __bool__(self) -> bool:
        return bool(self.named) or self.last_numbered is not None


def columns_meant(estimator: Any, known: Collection[str]) -> ColumnsMeant:
    named, positions, rearranged = set[str](), list[float](), False
    for part in components(estimator):
        references = list(_references(part))
        named.update(one for one in references if isinstance(one, str) and one in known)
        if not rearranged:
            positions += [one for one in references if not isinstance(one, str)]
        # Later steps number what this one gives them.
        rearranged = rearranged or is_a(part, "sklearn.compose.ColumnTransformer")
    return ColumnsMeant(frozenset(named), max(positions, default=None))


def _references(estimator: Any) -> Iterator[str | float]:
    if is_a(estimator, "sklearn.compose.ColumnTransformer"):
        for *_, selection in estimator.transformers:
            yield from _in_selection(selection)
        return
    for key, value in estimator.get_params(deep=False).items():
        if _ONE_FOR_EACH_COLUMN.fullmatch(key) and value is not None:
            yield from _in_selection(value) if isinstance(value, dict) else [math.inf]
        elif _PICKS_COLUMNS.fullmatch(key) and not isinstance(value, numbers.Number):
            yield from _in_selection(value)


def _in_selection(value: Any) -> Iterator[str | float]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, bool | np.bool_):
        yield math.inf
    elif isinstance(value, numbers.Integral):
        yield int(value) if int(value) >= 0 else math.inf
    elif isinstance(value, slice):
        ends = [end for end in (value.start, value.stop) if end is not None]
        yield from (end if isinstance(end, str) else math.inf for end in ends)
    elif isinstance(value, Collection) and getattr(value, "ndim", 1) > 0:
        for member in value:
            yield from _in_selection(member)


def columns_for(spec: LearnerSpec, meant: ColumnsMeant, features: tuple[str, ...], dataset: Dataset) -> tuple[str, ...]:
    """`features`, and in their places the columns that were left out only because our own learners need none such."""
    reasons = {entry["column"]: entry["reason"] for entry in dataset.facts["dropped"]}
    for name in sorted(meant.named):
        if reasons.get(name) in _FLAGS:
            raise InputError(
                f'Learner "{spec.name}" names "{name}", which is the column of {_FLAGS[reasons[name]]} and never a '
                "feature. Take it out of the estimator's settings."
            )
    if meant.last_numbered is not None:
        _check_positions(spec, meant, reasons, dataset)
    if spec.only:
        return features
    without = {name.casefold() for name in spec.without}
    restored = {
        name
        for name, reason in reasons.items()
        if (reason == "constant" or (reason == "id-column" and name in meant.named)) and name.casefold() not in without
    }
    return tuple(name for name in dataset.inputs.names if name in restored or name in features)


def _check_positions(spec: LearnerSpec, meant: ColumnsMeant, reasons: dict[str, str], dataset: Dataset) -> None:
    """A column that is left out moves all those behind it, which nothing in a fit would show."""
    opening = f'Learner "{spec.name}" numbers its columns'
    if spec.ablated:
        raise InputError(
            f"{opening}, which --ablate would move. Compare learners that are each built for their columns."
        )
    place = 0
    for name in () if spec.only else dataset.columns:
        reason = reasons.get(name)
        if meant.last_numbered is None or place > meant.last_numbered:
            return
        if reason == "id-column" and name not in meant.named and name not in spec.without:
            raise InputError(
                f'{opening}, and "{name}" would be left out as an id. '
                f'Pass --keep "{name}" if it counts that column, or --ignore "{name}" if it does not.'
            )
        if reason in _FLAGS and dataset.facts["target"] not in dataset.columns:
            raise InputError(
                f'{opening}, and "{name}" of X would be left out, as the column of {_FLAGS[reason]}. '
                "Take it out of X, pass its values in place of its name, and number the columns that are left."
            )
        place += name in dataset.inputs.names
