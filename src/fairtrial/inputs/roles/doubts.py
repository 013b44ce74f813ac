"""Rows that were tested as independent items, although they are or may be the folds of a cross-validation."""

from collections.abc import Iterator
from shlex import quote

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.notices import Notice
from fairtrial.files.values.column_names import Counted
from fairtrial.inputs.observations import Observations
from fairtrial.inputs.roles.naming import counter_kind
from fairtrial.inputs.roles.structure import Structure

_FEW_SCORES, _MOST_SPLITS = 30, 200


def about_folds(structure: Structure) -> Iterator[Notice]:
    """Where nothing but a fold, and its repeat, says what a row is."""
    first = structure.first
    kinds = {counter_kind(first, name): name for name in structure.common(first.having("id"))}
    if Counted.FOLD in kinds and None not in kinds and not first.having("fold"):
        flags = (("--fold", Counted.FOLD), ("--run", Counted.RUN), ("--repeat", Counted.REPEAT))
        remedy = " ".join(f"{flag} {quote(kinds[kind])}" for flag, kind in flags if kind in kinds)
        yield Notice(
            "folds-suspected",
            f'Each "{kinds[Counted.FOLD]}" was taken as an independent item, but folds share their training rows. '
            f"For the corrected test, pass {remedy} and none of --id, --unpaired and --sequential.",
        )


def are_bare_scores(found: Observations) -> bool:
    """Fractions with no ids and no other column, which may as well be the scores of folds as of items."""
    if found.roles.options.roles.reference is not None or len(found.runs) < 2 or len(found.origins[0]) < 2:
        return False
    if any(value is not None for value in found.roles.options.roles.of_items.values()):
        return False
    for origin in found.origins:
        if origin.roles.unused or (origin.ids() is not None and not origin.source.counted_ids):
            return False
    scores = list(map(found.cells, found.runs))
    return not any(cells.nested for cells in scores) and any(
        np.nan_to_num(cells.parsed() % 1).any() for cells in scores
    )


def about_bare_scores(found: Observations) -> Iterator[Notice]:
    """The answer always says that they have no ids. This adds a note where they also look like those of folds."""
    n, scores = len(found.origins[0]), np.concatenate([found.cells(run).parsed() for run in found.runs])
    if n <= _FEW_SCORES or (n <= _MOST_SPLITS and n % 5 == 0 and _are_shares_right(scores)):
        message = (
            f"The {n} scores of each system were taken as {n} independent items. If they are the folds of a "
            "cross-validation, pass --folds K, the number of folds in one repeat. If they are runs, pass --test t."
        )
        yield Notice("folds-suspected", message, kind="note")


def _are_shares_right(scores: Floats) -> bool:
    """Whether they are accuracies on test parts of one size: in even steps, and seldom at either end."""
    distinct = np.unique(scores[np.isfinite(scores)])
    if len(distinct) < 5 or distinct[0] <= 0 or distinct[-1] > 1:
        return False
    steps = distinct / np.diff(distinct).min()
    return len(distinct) < len(scores) / 3 and bool(np.abs(steps - steps.round()).max() < 0.05)
