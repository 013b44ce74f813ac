"""Whether a table with a column for each system might have a row for each instead."""

import re
from collections.abc import Sequence
from shlex import quote

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.factor import renumbered
from fairtrial.core.questions import Question, advice
from fairtrial.core.wording import listing
from fairtrial.files.values.column_names import (
    Counted,
    counted_by,
    named_like_dataset,
    named_like_item,
    names_parts,
    words_of,
)
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import with_values
from fairtrial.inputs.roles.system_labels import (
    heads_items,
    look_like_benchmarks,
    look_like_items,
    may_head_systems,
    share_like_systems,
)
from fairtrial.metrics.score_names import BEST_RATING

_MOSTLY = 0.8
_MOST_SYSTEMS, _MOST_IN_HOUSE, _LONGEST_SERIES = 5000, 300, 30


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
            remedy = (
                "are items, give the table with a row for each item and a column for each system"
                if look_like_items(account.systems)
                else "are benchmarks, say how many items each score rests on, with "
                f"--system {quote(label)} --average benchmark --n N, or use rank --system {quote(label)}"
            )
            raise Question(
                f"{account.name} does not say whether {with_values(account, label)} holds systems or test items. "
                f"If {listing(account.systems, 3)} {remedy}.",
                [advice("takes them for items, and the columns for systems", ("id", label))],
            )


def _may_hold_systems(account: Account, label: str) -> bool:
    """Systems may be called anything. So the rows may be some, unless a name or the scores say that they are items."""
    if len(account) > _MOST_SYSTEMS or named_like_dataset(label):
        return False
    rows, columns = account.levels(label), account.systems
    scores = [own for name in columns if (own := account.numbers(name)) is not None]
    if len(rows) < max(len(account), 2) or not scores:
        return False
    if (turned := _turned_by_names(rows, columns)) is not None:
        return turned and (look_like_benchmarks(columns) or not named_like_item(label))
    if named_like_item(label) or heads_items(label) or look_like_items(rows):
        return False
    if len(rows) > _MOST_IN_HOUSE and not may_head_systems(label):
        return False
    return look_like_items(columns) or not _are_marks(np.concatenate(scores))


def _turned_by_names(rows: Sequence[str], columns: Sequence[str]) -> bool | None:
    """Whether the rows are the systems. None if the names tell nothing. One word, as in knowledge_base, may mislead."""
    of_columns = share_like_systems(columns)
    if of_columns == 1 or look_like_benchmarks(rows):
        return False
    is_series = len(rows) > _LONGEST_SERIES and len({re.sub(r"\d+", "", label) for label in rows}) == 1
    if look_like_benchmarks(columns) or (share_like_systems(rows) >= 0.5 and not (is_series or look_like_items(rows))):
        return True
    return False if round(of_columns * len(columns)) >= max(len(columns) / 2, 2) or _are_lettered(columns) else None


def _are_marks(scores: Floats) -> bool:
    """Right and wrong, or ratings. No total over a test set is one."""
    present = scores[np.isfinite(scores)]
    return bool((present % 1 == 0).all() and (np.abs(present) <= BEST_RATING).all())


def _are_lettered(names: Sequence[str]) -> bool:
    """As A and B are, or score_v1 and score_v2."""
    words = [set(words_of(name)) for name in names]
    own = [" ".join(one - set.intersection(*words)) for one in words]
    return all(re.fullmatch(r"[a-z]|[vms]\d+", word) for word in own)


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
