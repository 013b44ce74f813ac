"""Scores of systems on many data sets, as papers and scripts write them. For `rank`, the item is a data set."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError, choose
from fairtrial.core.factor import Factor, combined, count_distinct, first_rows, renumbered
from fairtrial.core.notices import Notice
from fairtrial.core.options import Failures
from fairtrial.core.questions import Question, advice
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.panel import Level, Panel, Sampling, check_few_levels, levels_of, mean_as
from fairtrial.metrics.direction import require_direction
from fairtrial.metrics.metric import Measure
from fairtrial.metrics.score_names import stated_way

_A_HAIR = 1e-6


@dataclass(frozen=True, eq=False)
class DatasetScores:
    """A row for each score as it stands, repeats included. It is NaN where the cell is empty."""

    dataset: Factor
    system: Factor
    scores: Floats
    level: Factor | None = None
    """Of `--by`."""
    run: Factor | None = None
    """Where runs are kept apart. It is "" for a row that is a run without a label."""

    @classmethod
    def stacked(cls, parts: Sequence["DatasetScores"]) -> "DatasetScores":
        levels = [part.level for part in parts if part.level is not None]
        runs = [part.run for part in parts if part.run is not None]
        return cls(
            Factor.stacked([part.dataset for part in parts]),
            Factor.stacked([part.system for part in parts]),
            np.concatenate([part.scores for part in parts]),
            Factor.stacked(levels) if levels else None,
            Factor.stacked(runs) if runs else None,
        )

    def take(self, rows: Ints) -> "DatasetScores":
        level, run = (labels and labels.take(rows).compact() for labels in (self.level, self.run))
        return DatasetScores(
            self.dataset.take(rows).compact(), self.system.take(rows).compact(), self.scores[rows], level, run
        )

    def without(self, systems: Sequence[str], columns: Iterable[str] = ()) -> "DatasetScores":
        """For `--ignore`. The `columns` are what else it could have meant."""
        known = [*self.system.labels, *columns]
        names = {choose(name, known, "--ignore: there is no column or system") for name in systems}
        kept = np.array([label not in names for label in self.system.labels])[self.system.codes]
        return self if kept.all() else self.take(np.flatnonzero(kept))


@dataclass(frozen=True, eq=False)
class DatasetPanel:
    """A panel with its data sets and its levels. All are in the order of their names, so a file's changes nothing."""

    panel: Panel
    datasets: list[str]
    levels: list[Level]
    has_stand_ins: bool = False
    """Failures have been given scores that rank last."""


def dataset_panel(
    found: DatasetScores, measure: Measure, place: str, notices: Sequence[Notice] = (), failures: Failures | None = None
) -> DatasetPanel:
    """Its statistics are the sum and the number of a data set's repeats.

    With `--by`, a data set has a row for each level that it has scores in, and these rows are a group.
    """
    check_one_direction(found, measure)
    stood_in = 0
    if failures == "last":
        found, stood_in = _with_failures_last(found, higher_is_better=measure.higher_is_better)
        require_direction(measure, "--failed-last")
    if stood_in:
        message = (
            f"In {counted(stood_in, 'case')} a system failed on a data set, or in one of its repeats there, and so "
            "ranks last on it. In its mean score, each counts as just worse than the worst."
        )
        notices = [*notices, Notice("incomplete-datasets", message, kind="note")]
    dataset, system = _sorted(found.dataset), _sorted(found.system)
    if len(system.labels) < 2:
        raise InputError(
            f"{place} has {counted(len(system.labels), 'system')}. Ranking needs a column for each of two or more."
        )
    totals = _totals(found.scores, system, dataset.codes)
    if found.level is not None:
        # A system that lacks one level of a data set would have the mean of the others there.
        cells = combined(dataset.codes, found.level.codes)
        systems, lacking = np.nonzero(_totals(found.scores, system, cells)[..., 1] == 0)
        totals[systems, dataset.codes[first_rows(cells)[lacking]], 0] = np.nan
    complete, remarks = _complete(totals, system.labels, dataset.labels, place, drop_incomplete=failures is not None)
    names, notices = list(itertools.compress(dataset.labels, complete)), (*notices, *remarks)
    if found.level is None:
        scored = {name: [own[complete]] for name, own in zip(system.labels, totals, strict=True)}
        return DatasetPanel(Panel(mean_as(measure), scored, notices=notices), names, [], bool(stood_in))
    level = _sorted(found.level)
    _, firsts, cells = np.unique(
        dataset.codes * len(level.labels) + level.codes, return_index=True, return_inverse=True
    )
    kept = complete[dataset.codes[firsts]]
    scored = {name: [own[kept]] for name, own in zip(system.labels, _totals(found.scores, system, cells), strict=True)}
    by = _sorted(level.take(firsts[kept]))
    check_few_levels(by, "data sets")
    sampling = Sampling(renumbered(dataset.codes[firsts[kept]]))
    return DatasetPanel(
        Panel(mean_as(measure), scored, sampling, notices=notices), names, levels_of(by), bool(stood_in)
    )


def check_one_direction(found: DatasetScores, measure: Measure) -> None:
    opposite = "lower" if measure.higher_is_better else "higher"
    if against := [name for name in found.dataset.labels if stated_way(name) == opposite]:
        raise InputError(
            f'The name "{against[0]}" says that {opposite} is better, and all data sets are ranked the other way. '
            "Negate its scores and rename it, or leave it out. If that holds for all, pass "
            f"{'--lower-is-better' if opposite == 'lower' else '--higher NAME'}."
        )


def in_families(found: DatasetPanel, families: Mapping[str, str], column: str) -> DatasetPanel:
    """Each family stands in the place of its data sets, with the mean of their scores."""
    panel, of_datasets = found.panel, _sorted(Factor.of(families[name] for name in found.datasets))
    if len(of_datasets.labels) < 2:
        raise InputError(f'--group "{column}" puts all data sets into one family. Group more finely, or leave it out.')
    datasets = panel.unit_of_each
    scored = {
        name: [runs[0] / np.bincount(datasets, runs[0][:, 1])[datasets, None]]
        for name, runs in panel.statistics.items()
        if not isinstance(runs, str)
    }
    grouped = dataclasses.replace(panel, scored=scored, sampling=Sampling(of_datasets.codes[datasets]))
    return dataclasses.replace(found, panel=grouped, datasets=list(of_datasets.labels))


def _with_failures_last(found: DatasetScores, *, higher_is_better: bool) -> tuple[DatasetScores, int]:
    """Each system that lacks a score on a data set gets one just beyond the worst there. Also returns how many do."""
    found = found.take(np.arange(len(found.scores)))
    if found.level is not None and count_distinct(found.dataset.codes, found.level.codes) > len(found.dataset.labels):
        raise InputError(
            "--failed-last ranks a system last on a whole data set, and --by parts each of these. "
            "Rank one level at a time, with --where."
        )
    sums, counts = _totals(found.scores, found.system, found.dataset.codes).T
    failed, sign = np.isnan(sums) | (counts == 0), 1 if higher_is_better else -1
    # Where all have failed there is no worst, and the data set is left out.
    failed &= ~failed.all(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        worst = np.fmin.reduce(sign * sums / counts, axis=1)
    datasets, systems = np.nonzero(failed)
    kept = np.flatnonzero(~failed[found.dataset.codes, found.system.codes])
    rows = np.concatenate([kept, first_rows(found.dataset.codes)[datasets]])
    stand_ins = sign * (worst - _A_HAIR * np.maximum(np.abs(worst), _A_HAIR))[datasets]
    filled = DatasetScores(
        found.dataset.take(rows),
        Factor(np.concatenate([found.system.codes[kept], systems]), found.system.labels),
        np.concatenate([found.scores[kept], stand_ins]),
        found.level and found.level.take(rows),
    )
    return filled, len(datasets)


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
        most = int(holes.sum(axis=0).argmax())
        readings = [
            advice("ranks a system last where it failed", ("failed-last", None)),
            advice(f"uses the {counted(int(complete.sum()), 'complete data set')}", ("drop-incomplete", None)),
        ]
        if (counts == 0).mean() >= 0.5:
            readings.pop(0)  # So many were never run, and have not failed.
        if np.delete(holes, most, axis=1).any(axis=1).sum() < (~complete).sum() / 1.5:
            readings.append(advice("leaves out the system that lacks most", ("ignore", systems[most])))
        raise Question(
            f'{place} lacks a score for "{systems[column]}" on "{datasets[row]}"'
            f"{', in one of its repeats' if counts[row, column] > 1 else ''}. "
            f"{int((~complete).sum()):,} of the {counted(len(complete), 'data set')} are incomplete.",
            readings,
        )
    if dropped := list(itertools.compress(datasets, ~complete)):
        notices.append(Notice("incomplete-datasets", f"Left out for a missing score: {listing(dropped)}.", kind="note"))
    if uneven := list(itertools.compress(datasets, complete & (np.ptp(counts, axis=1) > 0))):
        message = f"The systems have different numbers of repeats on: {listing(uneven, 5)}."
        notices.append(Notice("uneven-repeats", message))
    if complete.sum() < 2:
        raise InputError(
            f"{place} has {counted(int(complete.sum()), 'complete data set')}. "
            "Ranking needs 2, and a verdict on ranks at least 6. For one, use run or compare."
        )
    return complete, notices
