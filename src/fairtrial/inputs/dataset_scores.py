"""Scores of systems on many data sets, as papers and scripts write them. For `rank`, the item is a data set."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, renumbered
from fairtrial.core.notices import Notice
from fairtrial.core.options import Reading, ScoreRoles, mentioned
from fairtrial.core.wording import counted, listing
from fairtrial.files.tables.formats import read_table
from fairtrial.files.values.cells import in_column
from fairtrial.inputs.gaps import numbers_or_gaps
from fairtrial.inputs.panel import Level, Panel, Sampling, check_few_levels, levels_of, mean_as
from fairtrial.inputs.roles.datasets import score_roles
from fairtrial.metrics.metric import Measure


@dataclass(frozen=True, eq=False)
class DatasetScores:
    """A row for each score as it stands, repeats included. It is NaN where the cell is empty."""

    dataset: Factor
    system: Factor
    scores: Floats
    level: Factor | None = None
    """Of `--by`."""

    @classmethod
    def stacked(cls, parts: Sequence["DatasetScores"]) -> "DatasetScores":
        levels = [part.level for part in parts if part.level is not None]
        return cls(
            Factor.stacked([part.dataset for part in parts]),
            Factor.stacked([part.system for part in parts]),
            np.concatenate([part.scores for part in parts]),
            Factor.stacked(levels) if levels else None,
        )

    def take(self, rows: Ints) -> "DatasetScores":
        level = self.level and self.level.take(rows).compact()
        return DatasetScores(
            self.dataset.take(rows).compact(), self.system.take(rows).compact(), self.scores[rows], level
        )


def read_scores(source: Any, flags: ScoreRoles, reading: Reading) -> tuple[DatasetScores, Sequence[Notice]]:
    expected = mentioned(flags.system, flags.dataset, flags.value, flags.by, flags.ignore)
    flat = _index_as_column(source, long=flags.system is not None)
    roles = score_roles(read_table(flat, dataclasses.replace(reading, expected=expected)), flags)
    table = roles.table

    def labels(column: str, what: str) -> Factor:
        return Factor.of(in_column(table, table.find(column)).filled(what))

    dataset = labels(roles.dataset, "data set") if roles.dataset else Factor.of(map(table.place, range(len(table))))
    rows = np.tile(np.arange(len(table)), len(roles.values))
    system = Factor(np.repeat(np.arange(len(roles.values)), len(table)), roles.values)
    found = DatasetScores(
        dataset.take(rows),
        labels(roles.system, "system") if roles.system else system,
        np.ravel([numbers_or_gaps(in_column(table, name)) for name in roles.values]),
        None if flags.by is None else labels(flags.by, "--by value").take(rows),
    )
    return found, roles.notices


def _index_as_column(source: Any, *, long: bool) -> Any:
    if isinstance(source, Mapping) and all(isinstance(column, Mapping) for column in source.values()):
        source = pd.DataFrame(source)
    if not isinstance(source, pd.DataFrame):
        return source
    if long:
        return source.reset_index() if source.index.nlevels > 1 else source
    if source.index.nlevels > 1:
        # The first level names the data set, and the others count its repeats.
        source = source.set_axis(source.index.get_level_values(0).astype(str))
    index = source.index
    if not isinstance(index, pd.RangeIndex) and (index.name or index.dtype.kind == "O"):
        return source.rename_axis(index=index.name or "dataset").reset_index()
    return source


@dataclass(frozen=True, eq=False)
class DatasetPanel:
    """A panel with its data sets and its levels. All are in the order of their names, so a file's changes nothing."""

    panel: Panel
    datasets: list[str]
    levels: list[Level]


def dataset_panel(
    found: DatasetScores, measure: Measure, place: str, notices: Sequence[Notice] = (), *, drop_incomplete: bool = False
) -> DatasetPanel:
    """Its statistics are the sum and the number of a data set's repeats.

    With `--by`, a data set has a row for each level that it has scores in, and these rows are a group.
    """
    dataset, system = _sorted(found.dataset), _sorted(found.system)
    if len(system.labels) < 2:
        raise InputError(
            f"{place} has {counted(len(system.labels), 'system')}. Ranking needs a column for each of two or more."
        )
    totals = _totals(found.scores, system, dataset.codes)
    complete, remarks = _complete(totals, system.labels, dataset.labels, place, drop_incomplete=drop_incomplete)
    names, notices = list(itertools.compress(dataset.labels, complete)), (*notices, *remarks)
    if found.level is None:
        scored = {name: [own[complete]] for name, own in zip(system.labels, totals, strict=True)}
        return DatasetPanel(Panel(mean_as(measure), scored, notices=notices), names, [])
    level = _sorted(found.level)
    _, firsts, cells = np.unique(
        dataset.codes * len(level.labels) + level.codes, return_index=True, return_inverse=True
    )
    kept = complete[dataset.codes[firsts]]
    scored = {name: [own[kept]] for name, own in zip(system.labels, _totals(found.scores, system, cells), strict=True)}
    by = _sorted(level.take(firsts[kept]))
    check_few_levels(by, "data sets")
    sampling = Sampling(renumbered(dataset.codes[firsts[kept]]))
    return DatasetPanel(Panel(mean_as(measure), scored, sampling, notices=notices), names, levels_of(by))


def _sorted(factor: Factor) -> Factor:
    """With only the labels that occur, in their own order."""
    present = factor.compact()
    places = {label: at for at, label in enumerate(sorted(present.labels))}
    return Factor(np.array([places[label] for label in present.labels], dtype=np.intp)[present.codes], list(places))


def _totals(scores: Floats, system: Factor, rows: Ints) -> Floats:
    """For each system and row, the exact sum of its scores and their number, so that equal means tie."""
    cells: dict[tuple[int, int], list[float]] = {}
    for owner, row, score in zip(system.codes.tolist(), rows.tolist(), scores.tolist(), strict=True):
        cells.setdefault((owner, row), []).append(score)
    totals = np.zeros((len(system.labels), rows.max() + 1, 2))
    for cell, repeats in cells.items():
        totals[cell] = math.fsum(repeats), len(repeats)
    return totals


def _complete(
    totals: Floats, systems: Sequence[str], datasets: Sequence[str], place: str, *, drop_incomplete: bool
) -> tuple[Bools, list[Notice]]:
    """The data sets on which every system has a score."""
    sums, counts = totals.T
    holes, notices = np.isnan(sums) | (counts == 0), []
    complete = ~holes.any(axis=1)
    if not complete.all() and not drop_incomplete:
        row, column = np.argwhere(holes)[0]
        raise InputError(
            f'{place} lacks a score for "{systems[column]}" on "{datasets[row]}". '
            "Fill it in, or pass --drop-incomplete to leave out such data sets."
        )
    if dropped := list(itertools.compress(datasets, ~complete)):
        notices.append(Notice("incomplete-datasets", f"Left out for a missing score: {listing(dropped)}."))
    if uneven := list(itertools.compress(datasets, complete & (np.ptp(counts, axis=1) > 0))):
        message = f"The systems have different numbers of repeats on: {listing(uneven, 5)}."
        notices.append(Notice("uneven-repeats", message))
    if complete.sum() < 2:
        raise InputError(
            f"{place} has {counted(int(complete.sum()), 'complete data set')}. "
            "Ranking needs 2, and a verdict at least 6. For one, use run or compare."
        )
    return complete, notices
