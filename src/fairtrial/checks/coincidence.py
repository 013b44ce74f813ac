"""Whether equal rows are copies, or equal by chance."""

import dataclasses
import math

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Values
from fairtrial.core.dataset import AuditRows

_MOST_OF_A_MATRIX = 200
_FEWEST_COPIES = 10
_SELDOM = 0.1


def target_keys(rows: AuditRows) -> Values:
    """A number for each row, equal for equal targets, and NaN where one is missing."""
    if rows.target is None:
        return np.zeros(len(rows.inputs.frame))
    if rows.target.ndim == 1:
        return rows.target
    keys = np.unique(rows.target, axis=0, return_inverse=True)[1].ravel()
    return np.where(np.isnan(rows.target).any(axis=1), np.nan, keys)


def are_copies(rows: AuditRows) -> bool:
    """Whether two equal rows are copies, and no coincidence."""
    return _fine_grained(rows) or _beyond_chance(_cell_hashes(rows), target_keys(rows))


def without_tag(rows: AuditRows) -> tuple[AuditRows, str | None]:
    """Leave out the one column in which copies differ, as one that names their batch does, and say which it is."""
    names = [name for name in rows.features if name in rows.inputs.kinds]
    if len(rows.features) < 2 or not names or not len(cells := _cell_hashes(rows)):
        return rows, None
    whole, fewest = cells.sum(axis=0), max(_FEWEST_COPIES, cells.shape[1] / 100)
    # Such copies are equal throughout one half of the columns, which spares most tables a look at each column.
    if max(_repeats(half.sum(axis=0)) for half in np.array_split(cells, 2)) < fewest:
        return rows, None
    repeats = [_repeats(whole - column) for column in cells[: len(names)]]
    at = int(np.argmax(repeats))
    if repeats[at] - _repeats(whole) < fewest:
        return rows, None
    rest = dataclasses.replace(rows, features=tuple(name for name in rows.features if name != names[at]))
    others, targets = np.delete(cells, at, axis=0), target_keys(rows)
    only_text = all(rows.inputs.kinds.get(name) == "text" for name in rest.features)
    is_tag = _share_targets(others.sum(axis=0), targets) if only_text else _beyond_chance(others, targets)
    return (rest, names[at]) if is_tag else (rows, None)


def _fine_grained(rows: AuditRows) -> bool:
    """Whether there are so many possible rows that even two equal ones are no coincidence."""
    frame, kinds = rows.inputs.frame.head(20_000), rows.inputs.kinds
    if any(kinds.get(name) == "text" for name in rows.features):
        return True
    counts = [frame[name].nunique() for name in rows.features if name in kinds]
    if rows.inputs.matrix is not None:
        head = rows.inputs.matrix[:2000, :200]
        counts += [len(np.unique(column)) for column in (head if isinstance(head, np.ndarray) else head.toarray()).T]
    bits = sum(math.log2(max(count, 1)) for count in counts)
    rich = sum(count > min(20, len(frame) / 2) for count in counts)
    return bool(bits >= 1.8 * math.log2(len(frame)) and (rich >= 2 or bits > 100))


def _cell_hashes(rows: AuditRows) -> Values:
    """A line for each feature, so that any sum of lines is a key of the rows. Empty for a sparse or wide matrix."""
    inputs = rows.inputs
    columns = [inputs.frame[name].to_numpy() for name in rows.features if name in inputs.kinds]
    if isinstance(inputs.matrix, np.ndarray) and inputs.matrix.shape[1] <= _MOST_OF_A_MATRIX:
        columns += list(inputs.matrix.T)
    elif inputs.matrix is not None:
        columns = []
    hashes = np.empty((len(columns), len(inputs.frame)), dtype=np.uint64)
    for at, column in enumerate(columns):
        hashes[at] = pd.util.hash_array(pd.factorize(column)[0] * len(columns) + at)
    return hashes


def _repeats(keys: Values) -> int:
    return len(keys) - len(pd.unique(keys))


def _share_targets(keys: Values, targets: Values) -> bool:
    """Whether rows with one key have one target. Those that are equal by chance often have not."""
    known = ~np.isnan(targets)
    keys, of_targets = keys[known], pd.util.hash_array(targets[known])
    differing = _repeats(keys) - _repeats(keys + of_targets)
    by_chance = 1 - (pd.Series(of_targets).value_counts(normalize=True) ** 2).sum()
    return bool(differing <= _SELDOM * by_chance * _repeats(keys))


def _beyond_chance(cells: Values, targets: Values) -> bool:
    """Whether far more rows recur than the values of the features explain."""
    keys = pd.Series(cells.sum(axis=0))
    recurring = keys[keys.duplicated()].nunique()
    if recurring < _FEWEST_COPIES or not _share_targets(keys.to_numpy(), targets):
        return False
    pair_is_equal = math.prod((pd.Series(column).value_counts(normalize=True) ** 2).sum() for column in cells)
    if pair_is_equal * len(keys) ** 2 / 2 > _SELDOM * recurring:
        return False
    # Features that go together make equal rows likelier than that, but also rows that differ in just one cell.
    distinct = cells[:, ~keys.duplicated().to_numpy()]
    whole = distinct.sum(axis=0)
    return bool(sum(_repeats(whole - column) for column in distinct) <= recurring / 2)
