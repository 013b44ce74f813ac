"""Whether a table with a column for each system might have a row for each instead."""

import re
import string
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
    is_row_number,
    named_like_dataset,
    named_like_group,
    named_like_id,
    named_like_item,
    names_parts,
    words_of,
)
from fairtrial.files.values.parsing import is_date
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import with_values
from fairtrial.inputs.roles.system_labels import (
    FEW,
    are_a_series,
    head_systems,
    heads_items,
    look_like_benchmarks,
    look_like_items,
    may_head_systems,
    may_head_variants,
    names_entries,
    share_like_systems,
)
from fairtrial.metrics.score_names import BEST_RATING, way_of

_MOSTLY = 0.8
_MOST_SYSTEMS, _MOST_IN_HOUSE, _FEWEST_ITEMS = 5000, 300, 8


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
    rows = account.levels(label)
    are_named_rightly = share_like_systems(systems.labels) == 1 or look_like_benchmarks(rows)
    if are_far_apart or (not are_named_rightly and _turned_by_names(rows, systems.labels)):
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
    labels = [*account.having("id"), *account.free]
    for label in labels:
        if account.is_text(label) and _may_hold_systems(account, label, [one for one in labels if one != label]):
            remedy = (
                "are items, give the table with a row for each item and a column for each system"
                if _are_many_items(account.systems)
                else "are benchmarks, say how many items each score rests on, with "
                f"--system {quote(label)} --average benchmark --n N, or use rank --system {quote(label)}"
            )
            raise Question(
                f"{account.name} does not say whether {with_values(account, label)} holds systems or test items. "
                f"If {listing(account.systems, 3)} {remedy}.",
                [advice("takes them for items, and the columns for systems", ("id", label))],
            )


def _may_hold_systems(account: Account, label: str, others: Sequence[str]) -> bool:
    """Systems may be called anything. So the rows may be some, unless a name or the scores say that they are items."""
    if len(account) > _MOST_SYSTEMS or named_like_dataset(label):
        return False
    rows, columns = account.levels(label), account.systems
    scores = [own for name in columns if (own := account.numbers(name)) is not None]
    if len(rows) < max(len(account), 2) or not scores or look_like_benchmarks(rows) or look_like_items(rows):
        return False
    has_a_say = not may_head_variants(label, len(rows))
    if has_a_say and named_like_item(label):
        return sum(map(is_known_benchmark, columns)) > 1
    if _turned_by_names(rows, columns):
        return True
    if has_a_say and heads_items(label, numbered=are_a_series(rows)):
        return False
    if _name_items(others, beside=label) or (_are_lettered(columns) and not names_entries(label)):
        return False
    # Under a header such as Name, a short list is so often one of models that it takes all columns to say otherwise.
    is_short_list = len(rows) <= FEW and may_head_systems(label) and not is_row_number(label)
    if share_like_systems(columns) == 1 or (not is_short_list and (head_systems(columns) or is_date(rows[0]))):
        return False
    if len(rows) > _MOST_IN_HOUSE and not may_head_systems(label):
        return False
    return _are_many_items(columns) or not _are_marks(np.concatenate(scores))


def _turned_by_names(rows: Sequence[str], columns: Sequence[str]) -> bool:
    are_numbered_items = len(rows) > FEW and are_a_series(rows)
    return look_like_benchmarks(columns) or (share_like_systems(rows) >= 0.5 and not are_numbered_items)


def _name_items(others: Sequence[str], *, beside: str) -> bool:
    """Whether other columns do. A list of models may have an id too, beside their names."""
    if any(named_like_item(name) or named_like_group(name) for name in others):
        return True
    may_be_their_names = may_head_systems(beside) and not named_like_id(beside)
    return not may_be_their_names and any(named_like_id(name) and heads_items(name) for name in others)


def _are_many_items(columns: Sequence[str]) -> bool:
    """A few such as q4 and q8 are systems."""
    return len(columns) >= _FEWEST_ITEMS and look_like_items(columns)


def _are_marks(scores: Floats) -> bool:
    """Right and wrong, or ratings. No total over a test set is one."""
    present = scores[np.isfinite(scores)]
    return bool((present % 1 == 0).all() and (np.abs(present) <= BEST_RATING).all())


def _are_lettered(names: Sequence[str]) -> bool:
    """As A and B are, or score_v1 and score_v2."""
    own = sorted(" ".join(word for word in words_of(name) if word != "score" and not way_of(word)) for name in names)
    is_alphabet = all(len(word) == 1 for word in own) and "".join(own) in string.ascii_lowercase
    return is_alphabet or all(re.fullmatch(r"[vm] ?\d+", words) for words in own)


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
