"""The labels, numbers and texts within the objects of a target, so that the checks of a table can look at them."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from inspect import ismemberdescriptor
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Floats, Values
from fairtrial.core.dataset import TargetParts

_MOST_PARTS = 50
_DEEPEST = 3
_MOST_CLASSES = 10
_FEWEST_ROWS = 5
_LARGEST = 2**63
_MEMBER = object()
"""Stands for a member of a set or list, which a row has or lacks."""


def parts_of_objects(objects: Values) -> TargetParts:
    places, members = defaultdict[str, dict[int, Any]](dict), defaultdict[str, set[int]](set)
    for row, value in enumerate(objects):
        for place, part in itertools.islice(_parts(value, "y", _DEEPEST), 4 * _MOST_PARTS):
            if part is _MEMBER:
                members[place].add(row)
            else:
                places[place][row] = part
    count = len(objects)
    columns, texts, labels = dict[str, Floats](), dict[str, Values](), dict[str, Any]()
    for place in [place for place, parts in places.items() if len(parts) >= 0.9 * count][:_MOST_PARTS]:
        values = pd.Series(places[place]).reindex(range(count))
        distinct = values.value_counts().index.tolist()
        if values.dtype.kind in "iuf" and len(distinct) > 2:
            columns[place] = values.fillna(values.median()).to_numpy(dtype=float)
        elif len(distinct) > _MOST_CLASSES:
            texts[place] = values.to_numpy()
        if place not in columns or len(distinct) <= _MOST_CLASSES:
            common = distinct[: 1 if len(distinct) == 2 else _MOST_CLASSES]
            labels |= {f"{place} == {label!r}": values.eq(label).to_numpy() for label in common}
    for place in sorted(members, key=lambda place: (abs(2 * len(members[place]) - count), place))[:_MOST_PARTS]:
        labels[place] = np.isin(np.arange(count), list(members[place]))
    varied = [name for name, has in labels.items() if _FEWEST_ROWS <= has.sum() <= count - _FEWEST_ROWS]
    return TargetParts(columns | {name: labels[name].astype(float) for name in varied[:_MOST_PARTS]}, texts)


def _parts(value: Any, place: str, depth: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.names:
        # One pixel of a mask may well follow from one of the image, so only the whole is looked at.
        is_image = value.ndim > 1 and value.dtype.kind in "biuf" and value.size
        value, place = (value.mean().item(), f"{place}.mean()") if is_image else (value.tolist(), place)
    if isinstance(value, Decimal | Fraction):
        value = float(value)
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, int | float):
        if abs(value) < _LARGEST:
            yield place, int(value) if isinstance(value, bool) else value
    elif depth:
        if isinstance(value, Set | list | tuple) and len(value) <= 2 * _MOST_PARTS:
            plain = (one.item() if isinstance(one, np.generic) else one for one in value)
            yield from ((f"{one!r} in {place}", _MEMBER) for one in plain if type(one) in (str, int))
        for step, inner in itertools.islice(_inside(value), _MOST_PARTS):
            yield from _parts(inner, place + step, depth - 1)


def _inside(value: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(value, np.void):
        return ((f"[{name!r}]", value[name]) for name in value.dtype.names or ())
    if isinstance(value, Mapping | pd.Series):
        return ((f"[{key!r}]", inner) for key, inner in value.items())
    if isinstance(value, list | tuple):
        return ((f"[{at}]", inner) for at, inner in enumerate(value))
    names = (name for name in (*getattr(value, "__dict__", ()), *_slots(value.__class__)) if isinstance(name, str))
    return ((f".{name}", getattr(value, name, None)) for name in names if not name.startswith("__"))


@functools.lru_cache
def _slots(kind: type) -> list[str]:
    return [name for base in kind.__mro__ for name, member in vars(base).items() if ismemberdescriptor(member)]
