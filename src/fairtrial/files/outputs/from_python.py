"""Outputs and references that are given from Python."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.spelling import is_span_tag, label_text
from fairtrial.files.outputs import trec
from fairtrial.files.outputs.format import Format
from fairtrial.files.outputs.rows import OUTPUT, Rows, constant
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.labels import encode_classes

VALUES = Format(name="values")


def rows_of_values(name: str, values: Any) -> Rows:
    """A mapping's keys, and the index of a pandas series, are ids. An index that repeats is kept as columns."""
    index = getattr(values, "index", None)
    ids, counted, levels = None, type(index).__name__ == "RangeIndex", {}
    measure = getattr(values, "name", None)
    if isinstance(values, Mapping):
        ids, values = list(map(label_text, values)), list(values.values())
    elif index is not None and hasattr(index, "is_unique"):
        levels = _levels(name, index)
        if index.is_unique:
            ids = list(map(label_text, index))
    cells = cells_of(name, values)
    if ids is not None and not counted:
        cells = Cells(cells.values, lambda at: f"{name}, id {ids[at]}")
    return Rows(
        name,
        trec.FORMAT if isinstance(cells.values[0], Mapping) else VALUES,
        {OUTPUT: cells},
        ids,
        columns={level: constant(column) for level, column in levels.items()},
        counted_ids=counted,
        measure=measure if isinstance(measure, str) else None,
    )


def _levels(name: str, index: Any) -> dict[str, Cells]:
    """Of an index. Numbers without a name only count the rows, if perhaps anew in each of several joined frames."""
    found = {}
    for number, level in enumerate(index.names):
        values = index.get_level_values(number)
        if level is not None or (index.nlevels == 1 and values.dtype.kind not in "iu"):
            found["index" if level is None else str(level)] = cells_of(name, list(map(label_text, values)))
    return found if len(found) == index.nlevels else {}


def cells_of(name: str, values: Any) -> Cells:
    if hasattr(values, "columns") and hasattr(values, "iloc"):
        # Columns of probabilities that are named by class are put in the classes' order.
        values = values.iloc[:, np.argsort(encode_classes(map(label_text, values.columns)).codes, kind="stable")]
    if hasattr(values, "__array__"):
        values = np.asarray(values)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        values = values if values.dtype.kind in "biuf" else values.tolist()
    elif hasattr(values, "__iter__") and not isinstance(values, str | bytes | set):
        values = list(values)
    if not isinstance(values, list | np.ndarray) or not np.iterable(values) or not len(values):
        raise InputError(f"{name} is {values!r:.60}. Give a list or array with one value for each item.")
    return Cells(values, lambda at: f"{name}, item {at + 1}")


def runs_of(values: Any, reference: Any, samples: bool = False) -> list[Any]:
    """A list of paths, or of whole sequences of outputs, is several runs of one system.

    With `samples`, an inner list of scores holds the attempts at one item instead.
    """
    if isinstance(values, list | tuple) and values and all(isinstance(value, os.PathLike) for value in values):
        return list(values)
    if not isinstance(values, list | tuple | np.ndarray) or _depth(values) < 2:
        return [values]
    if reference is None:
        return [values] if (samples and _depth(values) == 2) or len(values[0]) == 1 else list(values)
    if not _depth(reference):
        return [values]
    several = _depth(reference) > 1 and not _tagged(reference)
    items = len(reference[0] if several else reference)
    return list(values) if len(values) != items and all(len(run) == items for run in values) else [values]


def looks_tokenised(values: Any, reference: Any) -> bool:
    """As many lists of single words as the reference has: more likely sentences than whole runs."""
    if _depth(values) != 2 or _depth(reference) != 2 or len(values) != len(reference):
        return False
    words = [word for sentence in (*values, *reference) for word in sentence]
    return all(isinstance(word, str) and len(word.split()) == 1 for word in words) and not _tagged(reference)


def references_in(reference: Any, output: Cells) -> list[Any]:
    """One reference, or a list of whole references: nested as sacreBLEU and a repeated --ref have them."""
    first = next((value for value in output.values if value is not None), None)
    if _depth(reference) < 2 or (
        isinstance(first, list | tuple | np.ndarray) and isinstance(next(iter(first), ""), str)
    ):
        return [reference]
    if isinstance(reference, np.ndarray) and reference.shape[1] == 1:
        return [reference]
    if len(reference[0]) and isinstance(reference[0][0], int | float | np.number | np.bool_):
        raise InputError(
            "reference has several numbers for each item. "
            "Give one label an item: for one-hot rows, reference.argmax(axis=1)."
        )
    if any(len(stream) != len(output) for stream in reference):
        raise InputError(
            f"reference holds {len(reference)} lists, the first of {len(reference[0])}, for {len(output)} "
            "outputs. Each inner "
            "list must be one whole reference, with an entry for every item: [first_references, second_references]. "
            "From a list for each item, use list(itertools.zip_longest(*references))."
        )
    return list(reference)


def _depth(values: Any) -> int:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.ndim
    if isinstance(values, list | tuple | np.ndarray):
        return 1 + (_depth(values[0]) if len(values) else 0)
    return int(hasattr(values, "__array__") and np.ndim(values) > 0)


def _tagged(reference: Any) -> bool:
    return all(isinstance(tag, str) and is_span_tag(tag) for tag in reference[0])
