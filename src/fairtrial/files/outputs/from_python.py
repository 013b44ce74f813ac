"""Outputs and references that are given from Python."""

import dataclasses
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.core.spelling import is_span_tag, label_text
from fairtrial.core.wording import counted
from fairtrial.files.outputs import trec
from fairtrial.files.outputs.format import Format
from fairtrial.files.outputs.rows import OUTPUT, Rows, constant
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.column_names import named_like_id
from fairtrial.files.values.lists import COLLECTIONS, is_marked, width_of

VALUES = Format(name="values")
_LISTS = (list, tuple, np.ndarray)


def indexed_by_id(values: Any, reading: Reading) -> Any:
    """A frame's column of ids is no output. A function of the user's gets the rows as they are."""
    names = [] if reading.keeps_nesting or not hasattr(values, "set_index") else list(values.columns)
    ids = [name for name in names if named_like_id(str(name)) and values[name].ndim == 1 and values[name].is_unique]
    ids = [name for name in ids if values[name].dtype.kind != "f"]
    return values.set_index(ids[0]) if len(ids) == 1 < len(names) else values


def rows_of_values(name: str, values: Any) -> Rows:
    """A mapping's keys, and the index of a pandas series, are ids. An index that repeats is kept as columns."""
    index = getattr(values, "index", None)
    ids, is_count, levels = None, type(index).__name__ == "RangeIndex", {}
    measure = getattr(values, "name", None)
    if isinstance(values, Mapping):
        ids, values = list(map(label_text, values)), list(values.values())
    elif index is not None and hasattr(index, "is_unique"):
        levels = _levels(name, index)
        if index.is_unique:
            ids = list(map(label_text, index))
    cells = cells_of(name, values)
    if ids is not None and not is_count:
        cells = dataclasses.replace(cells, place=lambda at: f"{name}, id {ids[at]}")
    return Rows(
        name,
        trec.FORMAT if ids is not None and _are_rankings(cells.values) else VALUES,
        {OUTPUT: cells},
        ids,
        columns={level: constant(column) for level, column in levels.items()},
        counted_ids=is_count,
        measure=measure if isinstance(measure, str) else None,
    )


def _are_rankings(values: Any) -> bool:
    """As pytrec_eval has them: for each topic, its documents with their scores."""
    return all(
        isinstance(value, Mapping) and all(isinstance(score, numbers.Real) for score in value.values())
        for value in values[:200]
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
    labels = list(getattr(values, "columns", ()))
    columns = tuple(map(label_text, labels)) if len(labels) > 1 else None
    if hasattr(values, "toarray"):
        check_limit("probabilities", np.prod(values.shape, dtype=float), f"{name}, as a table of items by labels,")
        values = values.toarray()
    if hasattr(values, "__array__"):
        values = np.asarray(values)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        values = values if values.dtype.kind in "biufV" else values.tolist()
    elif hasattr(values, "__iter__") and not isinstance(values, str | bytes | set):
        values = list(values)
    if not isinstance(values, list | np.ndarray) or not np.iterable(values) or not len(values):
        raise InputError(f"{name} is {values!r:.60}. Give a list or array with one value for each item.")
    return Cells(values, lambda at: f"{name}, item {at + 1}", columns=columns)


def runs_of(values: Any, reference: Any, samples: bool = False) -> list[Any]:
    """A list of paths, or of whole sequences of outputs, is several runs of one system.

    With `samples`, an inner list of scores holds the attempts at one item instead.
    """
    if isinstance(values, list | tuple) and values and all(isinstance(value, os.PathLike) for value in values):
        return list(values)
    if not isinstance(values, _LISTS) or _depth(values) < 2:
        return [values]
    if reference is None:
        return [values] if (samples and _depth(values) == 2) or len(values[0]) == 1 else list(values)
    lengths = {_length(run) for run in values}
    if not _depth(reference) or len(lengths) > 1:
        return [values]
    if lengths == {_length(reference)} and _are_of_each_label(values, reference):
        return [np.column_stack([own[:, 1] for own in values])]
    if _length(reference) == len(values):
        return list(values) if _may_be_runs(values, reference) else [values]
    # A matrix that lies on its side is no run for each of its rows.
    if lengths == {_length(reference)} and not (_depth(values) == 2 and _is_matrix(reference)):
        return list(values)
    return list(values) if _of_texts(reference) and lengths == {len(reference[0])} else [values]


def _length(values: Any) -> int | None:
    if hasattr(values, "shape"):
        return int(values.shape[0]) if values.shape else None
    return len(values) if isinstance(values, list | tuple | Mapping) else None


def _is_matrix(values: Any) -> bool:
    if hasattr(values, "shape"):
        return len(values.shape) == 2 and values.shape[1] != 1 and not _of_texts(values)
    return _depth(values) == 2 and _length(values[0]) != 1 and not _of_texts(values)


def _are_of_each_label(values: Any, reference: Any) -> bool:
    """As scikit-learn's models of several labels give their probabilities: an array of no and yes for each."""
    if not isinstance(values, list) or not all(isinstance(own, np.ndarray) and own.shape[1:] == (2,) for own in values):
        return False
    truth = cells_of("reference", reference)
    if not all(isinstance(row, COLLECTIONS) for row in truth.values) or (width_of(truth) and not is_marked(truth)):
        return False
    counts = set(map(sum if is_marked(truth) else len, truth.values))
    return counts != {1} and all(own.dtype.kind == "f" and np.allclose(own.sum(axis=1), 1) for own in values)


def _of_texts(values: Any) -> bool:
    """Whether it has lists of texts, as several references have. None stands where an item lacks one."""
    if not isinstance(values, _LISTS) or _depth(values) != 2 or not isinstance(values[0], _LISTS):
        return False
    entries = [entry for entry in values[0][:200] if entry is not None]
    return bool(entries) and all(isinstance(entry, str) for entry in entries) and not all(map(is_span_tag, entries))


def _may_be_runs(values: Any, reference: Any) -> bool:
    """A few long lists of texts on both sides, all of one length."""
    if not (_of_texts(values) and _of_texts(reference)) or len(values) != len(reference):
        return False
    return len({_length(own) for own in (*values, *reference)}) == 1 and len(values) < len(values[0])


def check_not_transposed(name: str, values: Any, reference: Any, metrics: Mapping[str, Any]) -> None:
    """As many lists of outputs as of references are runs only for a metric of texts, and single words hardly ever."""
    if not _may_be_runs(values, reference) or not {"exact-match", "token-f1"}.isdisjoint(metrics):
        return
    are_words = all(len(str(word).split()) == 1 for own in (*values, *reference) for word in own)
    if are_words or any(metrics.values()):
        raise InputError(
            f'"{name}" and the reference each have {counted(len(values), "list")} of {len(values[0]):,} texts. If a '
            'list is one item, give it as one text, such as " ".join(tokens), or give dict(enumerate(lists)) for '
            "both. If they are runs and whole references, give reference=list(zip(*references))."
        )


def references_in(reference: Any, output: Cells) -> list[Any]:
    """One reference, or a list of whole references: nested as sacreBLEU and a repeated --ref have them."""
    if output.holds_objects or not _of_texts(reference):
        return [reference]
    are_whole = all(_length(stream) == len(output) for stream in reference)
    if len(reference) == len(output) > 1 and are_whole:
        raise InputError(
            f"reference holds {len(output)} lists of {len(output)} texts for {len(output)} items, so a list may be of "
            "one item or be one whole reference. Give dict(enumerate(references)) for the first, and "
            "dict(enumerate(zip(*references))) for the second."
        )
    if not are_whole and len(reference) != len(output):
        raise InputError(
            f"reference holds {len(reference)} lists, the first of {len(reference[0])}, for {len(output)} outputs. "
            "Give a list for each item, or whole references that each have an entry for every item."
        )
    return list(reference) if are_whole else [reference]


def _depth(values: Any) -> int:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.ndim
    if isinstance(values, _LISTS):
        return 1 + (_depth(values[0]) if len(values) else 0)
    return int(hasattr(values, "shape") and len(values.shape) > 0)
