"""Whether a table with a column for each system might have a row for each instead."""

import re
from collections.abc import Sequence
from shlex import quote

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.core.factor import renumbered
from fairtrial.core.questions import Question, advice
from fairtrial.core.wording import listing
from fairtrial.files.values.column_names import (
    Counted,
    counted_by,
    named_like_dataset,
    named_like_item,
    names_parts,
)
from fairtrial.files.values.parsing import is_date
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import with_values
from fairtrial.inputs.roles.system_labels import heads_items, look_like_benchmarks, may_head_systems, share_like_systems
from fairtrial.metrics.score_names import BEST_RATING, shared_name

_MOSTLY = 0.8
_MOST_SYSTEMS, _MOST_NAMED, _LONGEST_NAME = 5000, 30, 100
_MOST_IN_HOUSE, _SHORTEST_SERIES, _MOST_WORDS = 300, 10, 3
_OF_AN_ITEM = re.compile(
    r"(?i)^[a-f\d]{8}|^(test|bench)|://|\.(?!pth?$|ckpt|bin|gguf|onnx|h5|pkl)[a-z]\w{1,3}$|[?.!]$|[^\x00-\u024f]{6}"
)
"""A hash, a test, an address, a file that is no model, or a sentence, also in a script without spaces."""
_VERSION = re.compile(
    r"(?i)(v|ver|version|variant|exp|experiment|run|trial|step|epoch|ckpt|checkpoint|model|sys|system|config|team)"
    r"s?(?![a-z])"
)
"""Systems are numbered too."""


def check_datasets_way_round(account: Account) -> None:
    """Data sets differ more than systems do. Where the supposed systems differ far more, the two may be swapped."""
    (label,) = account.having("dataset")
    if account.having("dataset", given=True) or named_like_dataset(label) or not account.is_written(label):
        return
    scores, systems = account.numbers(account.values[0]), account.labels(str(account.system))
    if scores is None or not account.is_text(label):
        return
    owners, scores = renumbered(systems.codes[np.isfinite(scores)]), scores[np.isfinite(scores)]
    left = scores - (np.bincount(owners, scores) / np.bincount(owners))[owners]
    are_far_apart = not np.allclose(left, 0) and left.var() < (1 - _MOSTLY) * scores.var()
    are_far_apart &= min(len(systems.labels), len(account.levels(label))) >= 3
    if are_far_apart or _turned_by_names(account.levels(label), systems.labels):
        why = "differ more than systems usually do" if are_far_apart else "are not named as systems usually are"
        raise Question(
            f"In {account.name}, {listing(systems.labels, 3)} {why}. They may be the data sets, and "
            f"{with_values(account, label)} the systems.",
            [advice("says that it is so", ("system", label)), advice("says that it is not", ("dataset", label))],
        )


def check_items_way_round(account: Account) -> None:
    """A paper's table, with a row for each model, has the shape of a table of items."""
    if len(account.systems) < 2 or account.having("id", "by", "group", "time", given=True):
        return
    for label in [*account.having("id"), *account.free]:
        if account.is_text(label) and _may_hold_systems(account, label):
            raise Question(
                f"{account.name} does not say whether {with_values(account, label)} holds systems or test items. "
                f"If {listing(account.systems, 3)} are benchmarks, say how many items each score rests on, with "
                f"--system {quote(label)} --average benchmark --n N, or use rank --system {quote(label)}.",
                [advice("takes them for items, and the columns for systems", ("id", label))],
            )


def _may_hold_systems(account: Account, label: str) -> bool:
    """By the names in the rows and in the header. Where those tell nothing, any list of totals may."""
    if len(account) > _MOST_SYSTEMS or named_like_item(label) or named_like_dataset(label):
        return False
    rows, columns = account.levels(label), account.systems
    scores = [own for name in columns if (own := account.numbers(name)) is not None]
    if len(rows) < max(len(account), 2) or not scores or _are_marks(np.concatenate(scores)):
        return False
    if (turned := _turned_by_names(rows, columns)) is not None:
        return turned
    are_items = heads_items(label) or _are_numbered(rows) or is_date(rows[0]) or max(map(len, rows)) > _LONGEST_NAME
    if len(rows) > _MOST_NAMED:
        has_systems = round(share_like_systems(columns) * len(columns)) > 1
        are_too_many = len(rows) > _MOST_IN_HOUSE and not may_head_systems(label)
        are_items = are_items or has_systems or are_too_many or _look_like_items(rows)
    return not are_items


def _look_like_items(labels: Sequence[str]) -> bool:
    """Each of many systems has a short name of its own. These are numbered series, files or texts."""
    if np.mean([_VERSION.match(label) is not None for label in labels]) > 0.5:
        return False
    stems = _stems(labels)
    if len(stems) <= len(labels) / _SHORTEST_SERIES and not any(map(_has_settings, stems)):
        return True
    return bool(
        np.mean([len(label.split()) > _MOST_WORDS or bool(_OF_AN_ITEM.search(label)) for label in labels]) > 0.5
    )


def _turned_by_names(rows: Sequence[str], columns: Sequence[str]) -> bool | None:
    """Whether the rows are the systems. None if the names tell nothing."""
    of_columns = share_like_systems(columns)
    if of_columns == 1 or look_like_benchmarks(rows):
        return False
    if len(rows) > _MOST_NAMED and _are_numbered(rows):
        return sum(map(is_known_benchmark, columns)) > 1
    if look_like_benchmarks(columns) or (share_like_systems(rows) >= 0.5 and max(map(len, rows)) <= _LONGEST_NAME):
        return True
    if of_columns >= 0.5:
        return False
    return False if shared_name(columns, of_columns=True) or _are_lettered(columns) else None


def _are_marks(scores: Floats) -> bool:
    """Right and wrong, or ratings. No total over a test set is one."""
    present = scores[np.isfinite(scores)]
    return bool((present % 1 == 0).all() and (np.abs(present) <= BEST_RATING).all())


def _are_lettered(names: Sequence[str]) -> bool:
    return all(re.fullmatch(r"(?i)[a-z]|[vms]\W?\d+", name) for name in names)


def _are_numbered(labels: Sequence[str]) -> bool:
    """As q1 and img_07.png are."""
    return len(stems := _stems(labels)) == 1 and not (_VERSION.match(labels[0]) or _has_settings(*stems))


def _has_settings(stem: str) -> bool:
    """As lr1_bs16_wd0 has, which names a run of a sweep."""
    return len(re.findall(r"(?i)[a-z]=?0", stem)) > 2


def _stems(labels: Sequence[str]) -> set[str]:
    return {re.sub(r"\d+", "0", label) for label in labels}


def check_totals_way_round(account: Account) -> None:
    """Papers print totals both ways, and their models may differ as much as their benchmarks, so only names tell."""
    if len(account.systems) < 2:
        return
    labels = [
        name
        for name in account.free
        if len(account.levels(name)) == len(account) > 1
        and counted_by(name) in (None, Counted.STEP)
        and not names_parts(account.levels(name))
    ]
    if labels:
        label = next(filter(account.is_text, labels), labels[0])
        of_steps = [advice("takes the last step", ("step", label)), advice("compares within each step", ("by", label))]
        raise Question(
            f"{account.name} does not say whether {with_values(account, label)} holds the systems or the benchmarks.",
            [
                advice("takes them for systems", ("system", label), ("average", "benchmark")),
                *(of_steps if counted_by(label) and not account.is_text(label) else []),
                advice("takes them for benchmarks", ("id", label)),
            ],
        )
