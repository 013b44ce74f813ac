"""Rows of any container, such as a list, an array or a frame, whatever they hold."""

import copy
import itertools
import operator
from collections.abc import MutableMapping, MutableSequence, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints, Values

_PLAIN = frozenset({str, int, float, bool})


def take(container: Any, rows: Ints) -> Any:
    """These rows, in a container of the same type."""
    if isinstance(container, Sequence):
        return (tuple if isinstance(container, tuple) else list)(container[row] for row in rows.tolist())
    if type(container) is np.ndarray and container.flags.c_contiguous:
        return container.take(rows, axis=0)  # A third of the time of indexing, where rows are short.
    return container.iloc[rows] if hasattr(container, "iloc") else container[rows]


def as_rows(container: Any) -> Values:
    """An array with an entry for each row. A list gives an array of its objects, even if they could be stacked."""
    if hasattr(container, "toarray"):
        return np.asarray(container.toarray())
    return np.asarray(container) if hasattr(container, "__array__") else np.fromiter(container, dtype=object)


def one_after_another(parts: Sequence[Values]) -> Values:
    """Rows that differ in shape between the parts, as when each batch is padded, become objects."""
    if len({(part.shape[1:], part.dtype.names) for part in parts}) == 1:
        return np.concatenate(parts)
    return np.fromiter(itertools.chain(*parts), dtype=object)


def copied(value: Any) -> Any:
    """For the user's code, which may edit what it is given. Objects of the user's own classes stay the same ones."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list or kind is tuple:
        return kind(map(copied, value))
    if kind is dict:
        return {key: copied(entry) for key, entry in value.items()}
    if isinstance(value, tuple) and hasattr(kind, "_make"):
        entries = list(map(copied, value))
        return value if all(map(operator.is_, entries, value)) else kind._make(entries)
    if kind.__module__ == "collections" and isinstance(value, MutableMapping | MutableSequence):
        own = copy.copy(value)
        for key, entry in value.items() if isinstance(value, MutableMapping) else enumerate(value):
            own[key] = copied(entry)
        return own
    if kind is np.ndarray and value.dtype == object:
        return np.frompyfunc(copied, 1, 1)(value)
    if kind.__name__ == "Series" and hasattr(value, "iloc") and value.dtype.name == "object":
        return kind(copied(value.to_numpy()), index=value.index, name=value.name, dtype=object)
    return value.copy() if kind is set or isinstance(value, np.ndarray) else value


def is_copied_whole(value: Any) -> bool:
    """A quick look at the commonest values. Where it is true, `copied` shares nothing with the value."""
    kind = type(value)
    if kind is list or kind is tuple or kind is set:
        return all(map(is_copied_whole, value))
    if kind is dict:
        return all(map(is_copied_whole, itertools.chain(value, value.values())))
    return kind in _PLAIN or (kind is np.ndarray and not value.dtype.hasobject)
