"""The column of raters that is left over where no grid of raters and outputs shows it."""

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.factor import combined, count_distinct, determines
from fairtrial.files.values.column_names import may_name_a_rater, named_like_id, names_a_rater
from fairtrial.inputs.roles.account import give_all
from fairtrial.inputs.roles.structure import Structure
from fairtrial.stats.dependence import clustering_p

_LEVEL, _MOST_OF_ONE = 0.15, 0.45


def find_raters_of_outputs(structure: Structure, *, of_labels: bool) -> None:
    """Where the systems share an item's rater, it is checked as any group is. That check cannot see people's labels."""
    first = structure.first
    ids = structure.common(first.having("id"))
    if not ids or first.having("rater", "fold", "sample"):
        return
    outputs = [*ids, *structure.common(first.having("run", "repeat"))]
    for name in filter(may_name_a_rater, structure.common(first.free)):
        if not structure.is_key([*outputs, name]):
            continue
        if names_a_rater(name) if of_labels else _rate_outputs(structure, name, structure.codes(*ids)):
            give_all(structure.accounts, name, "rater")
            return


def _rate_outputs(structure: Structure, name: str, items: Ints) -> bool:
    raters = structure.codes(name)
    if any("" in account.labels(name).labels for account in structure.accounts) or determines(items, raters):
        return False
    if count_distinct(raters) > 0.9 * len(raters):
        return False  # The taste of one who rated once is part of that item's noise.
    if names_a_rater(name):
        return True
    # A "judge" may also hold marks, or the one or two kinds of grader that a benchmark has.
    are_people = named_like_id(name) or structure.first.is_text(name)
    return are_people and np.bincount(raters).max() < _MOST_OF_ONE * len(raters) and _differ(structure, raters, items)


def _differ(structure: Structure, raters: Ints, items: Ints) -> bool:
    """Whether they give one system different scores, beyond what their items explain."""
    if (scores := structure.scores()) is None or not (scored := np.isfinite(scores)).any():
        return False
    scores, cells = scores[scored], combined(structure.owner[scored], raters[scored])
    for codes in (combined(items[scored]), combined(structure.owner[scored])):
        scores = scores - (np.bincount(codes, scores) / np.bincount(codes))[codes]
    between, count = np.sum(np.bincount(cells, scores) ** 2 / np.bincount(cells)), count_distinct(cells)
    p = clustering_p(np.array(between), np.array(scores @ scores), count - structure.owners, len(scores) - count)
    return bool(p < _LEVEL)
