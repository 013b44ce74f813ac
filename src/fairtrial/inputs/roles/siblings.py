"""Columns that share part of their names: the folds of one score, or several metrics of each system."""

import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from fairtrial.files.values.column_names import (
    Counted,
    counted_by,
    is_row_number,
    named_like_dataset,
    named_like_id,
    named_like_item,
    named_like_system,
    names_parts,
    statistic_named,
    words_of,
)
from fairtrial.inputs.roles.account import Account
from fairtrial.metrics.score_names import is_of_training, metrics_within, way_of

Parts = dict[str, dict[str, str]]
"""For one half of a name, the column that it makes with each other half."""

_NUMBERED = re.compile(r"(.*?)(\d+)(.*)")


def melt_numbered(account: Account) -> bool:
    """Numbered siblings, such as split0_test_score and split1_test_score, are folds or runs where rows are systems."""
    families: dict[tuple[str, str], dict[str, str]] = {}
    for name in account.free:
        if (match := _NUMBERED.fullmatch(name)) and account.numbers(name) is not None:
            families.setdefault((match[1], match[3]), {})[match[2]] = name
    families = {
        stem: family
        for stem, family in families.items()
        if len(family) > 1 and not is_of_training(" ".join(stem)) and _counts_splits(account, stem, family)
    }
    if not families or not _rows_are_systems(account):
        return False
    numbers = next(iter(families.values())).keys()
    families = {stem: family for stem, family in families.items() if family.keys() == numbers}
    role = "run" if _counter(next(iter(families))) in (Counted.RUN, Counted.REPEAT, Counted.ATTEMPT) else "fold"
    for column in (name for family in families.values() for name in family.values()):
        account.give(column, role)
    parts = {number: {_metric(stem): family[number] for stem, family in families.items()} for number in numbers}
    account.give(account.melt(role, parts), role)
    return True


def _counter(stem: tuple[str, str]) -> Counted | None:
    return counted_by("".join(words_of(stem[0])[-1:]))


def _metric(stem: tuple[str, str]) -> str:
    """What is left of the name without the counter."""
    before = re.sub(r"[^\W_]+[\W_]*$", "", stem[0]) if _counter(stem) else stem[0]
    return f"{before}{stem[1]}".strip(" _.-").removeprefix("test_") or "score"


def _counts_splits(account: Account, stem: tuple[str, str], family: dict[str, str]) -> bool:
    """Their name says so, or they stand beside their mean. Retrieval systems are called run1 and run2 too."""
    if _counter(stem) not in (None, Counted.STEP):
        return words_of(stem[0])[-1] != "run" or bool(account.having("system") or named_system(account))
    if _counter(stem) or named_like_system(stem[0]):
        return False
    mean = np.mean([np.asarray(account.numbers(name)) for name in family.values()], axis=0)
    beside = (account.numbers(name) for name in account.free if statistic_named(name) == "mean")
    return len(family) > 2 and any(
        other is not None and np.allclose(other, mean, rtol=1e-3, atol=1e-3) for other in beside
    )


def _rows_are_systems(account: Account) -> bool:
    """Gives the column that names them its role, unless the rows are named as items or data sets are."""
    if account.having("system"):
        return True
    labels = [name for name in account.free if account.is_text(name) and len(account.levels(name)) > 1]
    others = [
        name
        for name in labels
        if is_row_number(name) or not (named_like_id(name) or named_like_item(name) or named_like_dataset(name))
    ]
    column = named_system(account) or next(iter(others), None)
    if column is not None:
        account.give(column, "system")
    return column is not None


def named_system(account: Account) -> str | None:
    """The one free column that is named as the systems' is, and that holds names."""
    named = [name for name in account.free if named_like_system(name) and account.is_text(name)]
    ways = {
        account.labels(name).compact().codes.tobytes(): name for name in reversed(named) if account.levels(name)[1:]
    }
    return next(iter(ways.values())) if len(ways) == 1 else None


def melt_metrics(account: Account, columns: Sequence[str]) -> bool:
    """As in old_acc, new_acc, old_f1 and new_f1, each system has a column for each of several metrics."""
    names = [name for name in columns if not way_of(name)]
    cuts: list[Callable[[str], tuple[str, str] | None]] = [functools.partial(_at_a_mark, at) for at in (0, -1)]
    for cut in (_at_the_metric, *cuts):
        parts: Parts = {}
        for name in names:
            if halves := cut(name):
                parts.setdefault(halves[0], {})[halves[1]] = name
        commonest = Counter(map(frozenset, parts.values())).most_common(1)
        parts = {first: part for first, part in parts.items() if frozenset(part) == commonest[0][0] and len(part) > 1}
        if (
            len(parts) > 1
            and len(parts) * len(commonest[0][0]) > len(columns) / 2
            and (grid := _by_system(account, parts))
        ):
            for name in (name for part in grid.values() for name in part.values()):
                account.give(name, "system")
            account.lengthen({system: _training_last(part) for system, part in grid.items()})
            return True
    return False


def _training_last(columns: dict[str, str]) -> dict[str, str]:
    return {metric: columns[metric] for metric in sorted(columns, key=is_of_training)}


def _halves(name: str) -> list[tuple[str, str]]:
    marks = re.finditer(r"(?<=.)(?:_|[^\w@()%])+(?=.)", name)
    return [(name[: mark.start()], name[mark.end() :]) for mark in marks]


def _at_a_mark(at: int, name: str) -> tuple[str, str] | None:
    return halves[at] if (halves := _halves(name)) else None


def _at_the_metric(name: str) -> tuple[str, str] | None:
    """The rest of the name, and its longest end that is a metric's."""
    both_ways = [*_halves(name), *((system, metric) for metric, system in reversed(_halves(name)))]
    return next(((system, metric) for system, metric in both_ways if way_of(metric)), None)


def _by_system(account: Account, parts: Parts) -> Parts | None:
    """The grid with the systems outside. None if neither half names metrics: then all its columns may be systems."""
    turned = {second: {first: parts[first][second] for first in parts} for second in next(iter(parts.values()))}
    named = [any(map(metrics_within, half)) for half in (turned, parts)]
    if named[0] != named[1]:
        grid = parts if named[0] else turned
        return None if names_parts(list(grid)) else grid
    for grid, other in ((parts, turned), (turned, parts)):
        if names_parts(list(other)) and any(map(is_of_training, other)) and not any(named):
            return grid
    numbers = [account.numbers(parts[first][second]) for first in parts for second in turned]
    sizes = np.array([np.nan if own is None else np.nanmedian(np.abs(own)) for own in numbers])
    if not (sizes > 0).all():
        return None
    # Metrics differ in their scale, far more than systems do.
    logs = np.log(sizes).reshape(len(parts), -1)
    first, second = np.ptp(logs.mean(axis=1)), np.ptp(logs.mean(axis=0))
    if max(first, second) < max(math.log(2), 2 * min(first, second)):
        return None
    return parts if second > first else turned
