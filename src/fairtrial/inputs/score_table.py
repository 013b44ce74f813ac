"""Scores on many data sets as they were read, with their repeats and gaps, to a complete table."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.score_table import ScoreTable
from fairtrial.core.wording import counted, listing
from fairtrial.files.tables.score_tables import Entry


def score_table(
    entries: Iterable[Entry], place: str, notices: Sequence[Notice], *, drop_incomplete: bool
) -> ScoreTable:
    """Repeats are averaged first."""
    repeats: dict[tuple[str, str], list[float]] = {}
    for dataset, system, score in entries:
        repeats.setdefault((dataset, system), []).append(score)
    datasets, systems = (sorted({key[side] for key in repeats}) for side in (0, 1))
    if len(systems) < 2:
        raise InputError(
            f"{place} has {counted(len(systems), 'system')}. Ranking needs a column for each of two or more."
        )
    cells = [[repeats.get((dataset, system), [math.nan]) for system in systems] for dataset in datasets]
    scores, notices = np.array([[math.fsum(cell) / len(cell) for cell in row] for row in cells]), list(notices)

    complete = ~np.isnan(scores).any(axis=1)
    if not complete.all() and not drop_incomplete:
        row, column = np.argwhere(np.isnan(scores))[0]
        raise InputError(
            f'{place} lacks a score for "{systems[column]}" on "{datasets[row]}". '
            "Fill it in, or pass --drop-incomplete to leave out such data sets."
        )
    if dropped := [dataset for dataset, whole in zip(datasets, complete, strict=True) if not whole]:
        notices.append(Notice("incomplete-datasets", f"Left out for a missing score: {listing(dropped)}."))
    if uneven := [
        dataset
        for dataset, row, whole in zip(datasets, cells, complete, strict=True)
        if whole and len(set(map(len, row))) > 1
    ]:
        notices.append(
            Notice("uneven-repeats", f"The systems have different numbers of repeats on: {listing(uneven, 5)}.")
        )
    if complete.sum() < 2:
        raise InputError(
            f"{place} has {counted(int(complete.sum()), 'complete data set')}. "
            "Ranking needs 2, and a verdict at least 6. For one, use run or compare."
        )
    return ScoreTable([dataset for dataset in datasets if dataset not in dropped], systems, scores[complete], notices)
