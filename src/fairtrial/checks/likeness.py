"""How alike the rows of one group are, and those that follow each other."""

import numpy as np
import pandas as pd
from scipy import special

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.dataset import AuditRows
from fairtrial.core.factor import renumbered
from fairtrial.core.seeds import generator

_SURE, _MOST, _MOST_FEATURES = 1e-4, 20, 50
_FEWEST_UNUSUAL = 6


def each_target(rows: AuditRows, among: Ints) -> list[Floats]:
    """As numbers that can be averaged: a 0/1 column for each common class, or ranks.

    Of many labels only the most even ones count, since a few rows of a rare one are easily alike by chance.
    """
    assert rows.target is not None
    target = rows.target[among]
    if rows.layout.class_names:
        return [np.asarray(target[:, None] == np.argsort(-np.bincount(target.astype(int)))[:_MOST], dtype=float)]
    ranks = pd.DataFrame(target).rank().to_numpy()
    return [ranks[:, [at]] for at in np.argsort(-ranks.std(axis=0), kind="stable")[:_MOST]]


def feature_ranks(rows: AuditRows, among: Ints) -> "pd.DataFrame":
    """Of the features that are numbers."""
    numbers = [name for name in rows.features if rows.inputs.kinds.get(name) == "number"][:_MOST_FEATURES]
    ranks: pd.DataFrame = rows.inputs.frame[numbers].iloc[among].rank().fillna(len(among) / 2)
    return ranks


def beyond_the_target(features: Floats, rows: AuditRows, among: Ints) -> Floats:
    """A column is often ignored since it was made from the target. Its rows are then alike only through that."""
    if rows.target is None:
        return features
    design = np.column_stack([np.ones(len(among)), *each_target(rows, among)])
    return np.asarray(features - design @ np.linalg.lstsq(design, features, rcond=None)[0])


def _with_target(rows: AuditRows, among: Ints) -> Ints:
    return among if rows.target is None else among[~np.isnan(rows.target[among]).reshape(len(among), -1).any(axis=1)]


def labelled(rows: AuditRows) -> Ints:
    return _with_target(rows, rows.layout.rows)


def trained_on(rows: AuditRows) -> Ints:
    """Beside a test file, dev and extra rows are trained on too."""
    assert rows.layout.test is not None
    return _with_target(rows, np.delete(np.arange(len(rows.inputs.frame)), rows.layout.test))


def likeness(values: Floats, groups: Ints) -> float:
    """The intraclass correlation among the rows that share a group; 0 unless it is clearly more than chance."""
    shared = np.bincount(groups)[groups] > 1
    if not shared.any():
        return 0.0
    values, groups = values[shared], renumbered(groups[shared])
    if (values != np.median(values, axis=0)).any(axis=1).sum() < _FEWEST_UNUSUAL:
        return 0.0  # Two rows of a rare class share a group by chance far more often than the F test has it.
    sizes, n = np.bincount(groups), len(groups)
    centred = values - values.mean(axis=0)
    between = sum(float((np.bincount(groups, column) ** 2 / sizes).sum()) for column in centred.T)
    total, k = float((centred**2).sum()), len(sizes)
    if not total or k == 1:
        return 0.0
    f = between / (k - 1) / max((total - between) / (n - k), 1e-12 * total)
    return (f - 1) / (f + n / k - 1) if special.fdtrc(k - 1, n - k, f) < _SURE else 0.0


def neighbour_likeness(values: Floats) -> float:
    """The correlation of each row with the next; 0 unless it is clearly more than chance."""
    centred = values - values.mean(axis=0)
    lagged = float((centred[1:] * centred[:-1]).sum()) / max(float((centred**2).sum()), 1e-300)
    return lagged if lagged * np.sqrt(len(values)) > 4 else 0.0


def likeness_along(column: pd.Series, rows: AuditRows, train: Ints) -> float:
    """Of the targets of neighbours, once the rows are sorted by the column.

    Rows that tie come in random order, since a file may be sorted by its target. Two of one group are no neighbours.
    """
    shuffled = generator(0, "ties in time").permutation(len(train))
    order = train[shuffled[np.argsort(column.to_numpy()[shuffled], kind="stable")]]
    if (groups := rows.layout.groups) is not None:
        order = order[np.append(True, np.diff(groups[order]) != 0)]
    return max(map(neighbour_likeness, each_target(rows, order)))
