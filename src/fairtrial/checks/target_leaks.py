"""Columns that give away the target. A column that predicts it well, even without fault, is no such thing
unless it restates it: an easy problem is not a leak."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.checks.groups import FEWEST_GROUPS
from fairtrial.checks.likeness import labelled
from fairtrial.core.arrays import Floats, Ints, Values
from fairtrial.core.dataset import AuditRows
from fairtrial.core.notices import Notice
from fairtrial.stats.samples import midranks

_FEWEST_ROWS = 30
_MOST_ROWS = 5000
_MOST_COLUMNS = 500
_MOST_TERMS = 6
_FEWEST_WITH_A_LABEL = 5


def giveaways(rows: AuditRows) -> Iterator[Notice]:
    every = labelled(rows)
    sample = every[np.unique(np.linspace(0, len(every) - 1, _MOST_ROWS).astype(int))] if len(every) else every
    if len(sample) < _FEWEST_ROWS:
        return
    yield from _copied_texts(rows, sample)
    if rows.target is None:
        return
    targets, inputs, layout = rows.target[sample].reshape(len(sample), -1), rows.inputs, rows.layout
    columns = {
        name: inputs.frame[name].to_numpy()[sample]
        for name in rows.features
        if inputs.kinds.get(name) in ("number", "category")
    }
    if inputs.matrix is not None and inputs.matrix.shape[1] <= _MOST_COLUMNS:
        matrix = inputs.matrix[sample]
        dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        columns |= zip(inputs.matrix_names, dense.astype(float).T, strict=True)

    are_labels: Any = np.full(targets.shape[1], layout.form == "labels")
    if layout.form == "objects":
        are_labels = np.isin(targets, (0, 1)).all(axis=0)
    texts = {
        name: inputs.frame[name].to_numpy()[sample]
        for name in rows.features
        if are_labels.any() and inputs.kinds.get(name) in ("text", "category")
    }

    def finding(names: list[str], how: str, *, may_be_groups: bool = False) -> Notice:
        example = f"{rows.place(int(sample[0]))}: " + ", ".join(
            f"{name} = {(columns | texts)[name][0]}" for name in names
        )
        if may_be_groups:
            how += f'. If its values are individuals, such as patients, pass --group "{names[0]}"'
        return _leak(names, how, len(every), (example,))

    complete = {name: one for name, one in columns.items() if one.dtype.kind == "f" and not np.isnan(one).any()}
    names = [f'the target "{name}"' for name in layout.target_names] or ["the target"]
    cleared = _unrelated_to_each(complete, targets, are_labels) if layout.target_names else [set()]
    labels = list(itertools.compress(layout.target_names, are_labels))
    found = set[str]()
    for name, values in texts.items():
        if how := _lists_labels(values, targets[:, are_labels], labels):
            found.add(name)
            yield finding([name], f'"{name}" gives away the targets: {how}')
    for what, target, harmless, is_label in zip(names, targets.T, cleared, are_labels, strict=True):
        judge = _restates_classes if layout.class_names or is_label else _restates_numbers
        rarer = min(target.sum(), len(target) - target.sum())
        if not np.ptp(target) or (is_label and rarer < _FEWEST_WITH_A_LABEL):
            continue
        for name, values in columns.items():
            if name not in harmless and name not in found and (how := judge(values, target)):
                found.add(name)
                may_be_groups = layout.groups is None and _may_be_groups(values, target)
                yield finding([name], f'"{name}" gives away {what}: {how}', may_be_groups=may_be_groups)
        numbers = {name: values for name, values in complete.items() if name not in found}
        if not is_label and (terms := _simple_sum(numbers, target)):
            text = " ".join(f"{'+' if sign > 0 else '-'} {name}" for name, sign in terms.items()).removeprefix("+ ")
            yield finding(list(terms), f"T{what[1:]} is {text}")


def _may_be_groups(values: Values, target: Floats) -> bool:
    """Labels that recur, with several to each class."""
    if values.dtype != object and (values % 1 != 0).any():
        return False
    return max(FEWEST_GROUPS, 2 * len(np.unique(target))) <= len(pd.unique(values)) <= len(values) / 2


def _leak(names: list[str], how: str, count: int, examples: tuple[str, ...] = ()) -> Notice:
    flags = " ".join(f'--ignore "{name}"' for name in names)
    message = f"{how}. If that is not known when a prediction is due, pass {flags}."
    return Notice("target-leak", message, True, count, examples)


def _copied_texts(rows: AuditRows, sample: Ints) -> Iterator[Notice]:
    """A record that holds all the features merely carries its input along, as one of named entities does."""
    texts = [name for name in rows.features if rows.inputs.kinds.get(name) in ("text", "category")]
    found = {
        name: place
        for place, own in rows.target_texts.items()
        for name in texts
        if rows.inputs.frame[name].iloc[sample].astype(object).eq(own[sample]).mean() >= 0.98
    }
    for name, place in found.items():
        if len(found) < len(rows.features) or place == "y":
            yield _leak([name], f'"{name}" gives away the target "{place}": it is the same text', len(sample))


def _unrelated_to_each(numbers: dict[str, Floats], targets: Floats, are_labels: Values) -> list[set[str]]:
    kinds = set(are_labels.tolist())
    found = {kind: iter(_unrelated(numbers, targets[:, are_labels == kind], of_labels=kind)) for kind in kinds}
    return [next(found[kind]) for kind in are_labels]


def _unrelated(numbers: dict[str, Floats], targets: Floats, *, of_labels: bool) -> list[set[str]]:
    """For each of several targets, columns that are far from restating it. One product spares a look at each pair."""
    frame = pd.DataFrame(numbers, index=range(len(targets)))
    if of_labels:
        # A few values may stand for the classes in any order.
        frame = frame.loc[:, ~frame.nunique().between(3, 6)]

    def standard(values: Any) -> Floats:
        return np.asarray(((values - values.mean()) / values.std(ddof=0)).fillna(0) / np.sqrt(len(values)))

    ranks, having = frame.rank(), targets.sum(axis=0)[:, None]
    if of_labels:
        gap = targets.T @ (ranks - ranks.mean()).to_numpy()
        closeness = 2 * np.abs(gap) / np.maximum(having * (len(targets) - having), 1)  # Somers' D
    else:
        pairs = (pd.DataFrame(targets), frame), (pd.DataFrame(targets).rank(), ranks)
        closeness = np.max([np.abs(standard(ours).T @ standard(theirs)) for ours, theirs in pairs], axis=0)
    return [set(frame.columns[row < 0.9]) for row in closeness]


def _lists_labels(texts: Values, targets: Floats, labels: Sequence[str]) -> str | None:
    """As the column does that the labels were made from. In prose, only a label's own name counts."""
    from sklearn.feature_extraction.text import CountVectorizer

    def words_in(text: object) -> list[str]:
        return re.findall(r"[^\W_]+", str(text).casefold()) or [""]

    counter = CountVectorizer(analyzer=words_in, binary=True)
    has = counter.fit_transform(texts)
    words, having = counter.get_feature_names_out(), targets.sum(axis=0)
    rarer, with_word = np.minimum(having, len(targets) - having), np.ravel(has.sum(axis=0))
    for at in np.flatnonzero(rarer >= _FEWEST_WITH_A_LABEL).tolist():
        misses = with_word + having[at] - 2 * (has.T @ targets[:, at])
        for word in words[misses <= 0.02 * rarer[at]]:
            if word in words_in(labels[at]) or len(words) <= 3 * len(labels):
                return f'it has "{word}" just where "{labels[at]}" is true'
    return None


def _predicts_by_value(values: Values, target: Floats) -> bool:
    """Each value goes with one class. Values that occur once prove nothing, and count as misses."""
    counts = pd.DataFrame({"value": pd.factorize(values)[0], "target": target}).value_counts()
    best = counts.groupby(level="value").max()
    misses = len(target) - int(best[best > 1].sum())
    return bool(misses <= 0.02 * (len(target) - np.bincount(target.astype(int)).max()))


def _restates_classes(values: Values, target: Floats) -> str | None:
    if len(pd.unique(values)) <= 3 * len(np.unique(target)) or values.dtype == object:
        return "each of its values goes with one class" if _predicts_by_value(values, target) else None
    if np.isnan(values).any():
        return "whether it is missing tells the class" if _predicts_by_value(np.isnan(values), target) else None
    classes = pd.Series(values).groupby(target)
    if ((values - classes.transform("mean")) ** 2).sum() < 0.01 * ((values - values.mean()) ** 2).sum():
        return "it is the class with a little noise"
    ends = classes.agg(["min", "max"]).sort_values("min").to_numpy()
    gaps = ends[1:, 0] - ends[:-1, 1]
    if (gaps <= 0).any() or classes.size().min() < 10:
        return None
    # Classes that stand apart are easy. Classes that meet where values are dense were cut from this column.
    spacing = np.median(np.diff(np.unique(values)))
    if (ends[:, 0] == ends[:, 1]).any() or (gaps <= 6 * spacing).all():
        return "the classes are ranges of its values"
    return None


def _restates_numbers(values: Values, target: Floats) -> str | None:
    known = ~pd.isna(values)
    if (
        values.dtype == object
        or known.sum() < len(values) / 2
        or not np.ptp(values[known])
        or not np.ptp(target[known])
    ):
        return None
    pair = np.array([values[known], target[known]], dtype=float)
    with np.errstate(all="ignore"):  # Huge values overflow, and their ranks then decide.
        correlations = np.array([np.corrcoef(pair), np.corrcoef(midranks(pair))])[:, 0, 1]
    correlation = np.nanmax(np.abs(correlations))
    return f"they correlate {correlation:.4f}" if correlation > 0.998 else None


def _simple_sum(numbers: dict[str, Floats], target: Floats) -> dict[str, int]:
    """A few columns that add up to the target, each with a sign. Found by forward selection."""
    if len(numbers) < 2:
        return {}
    x, names = np.column_stack(list(numbers.values())), list(numbers)
    rest, left = x - x.mean(axis=0), target - target.mean()
    chosen = []
    scale = np.maximum((rest**2).sum(axis=0), 1e-300)
    for _ in range(min(2 * _MOST_TERMS, len(names), len(target) // 5)):
        norms = (rest**2).sum(axis=0)
        chosen.append(int(np.where(norms > 1e-10 * scale, (left @ rest) ** 2 / np.maximum(norms, 1e-300), -1).argmax()))
        direction = rest[:, chosen[-1]] / np.sqrt(max(norms[chosen[-1]], 1e-300))
        left = left - direction * (direction @ left)
        rest = rest - np.outer(direction, direction @ rest)
        if left.std() < 1e-3 * target.std():
            weights = np.linalg.lstsq(x[:, chosen] - x[:, chosen].mean(axis=0), target - target.mean())[0]
            signs = weights.round().clip(-1, 1)
            if (
                2 <= np.count_nonzero(signs) <= _MOST_TERMS
                and np.abs(target - x[:, chosen] @ signs).mean() < 2e-3 * target.std()
            ):
                return {names[at]: int(sign) for at, sign in sorted(zip(chosen, signs, strict=True)) if sign}
            break
    return {}
