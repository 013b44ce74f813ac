"""The observations as a grid of runs by items, beside what is known of each item."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor, combined, count_distinct, occurrences, renumbered
from fairtrial.core.hashing import by_content, digest
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions
from fairtrial.core.wording import counted
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.format import Format
from fairtrial.files.outputs.rows import GOLD, OUTPUT, PROMPT, Rows
from fairtrial.files.packed_texts import PackedTexts
from fairtrial.files.values.cells import Cells, checked_weights
from fairtrial.files.values.labels import captured
from fairtrial.inputs.alignment import Alignment, Listing
from fairtrial.inputs.folds import Folding, folding_of, tests_of
from fairtrial.inputs.item_attributes import Order, attribute, column_of, ranks_in_time
from fairtrial.inputs.logs import ASKED_AGAIN, BENCHMARK, CLUSTER, TASK, canonical
from fairtrial.inputs.observations import Observations, Origin, Outputs, SettledRoles
from fairtrial.inputs.panel import Sampling
from fairtrial.inputs.roles.row_order import first_difference

Each = TypeVar("Each")
_FEWEST_TIMES = 6


@dataclass(frozen=True, eq=False)
class Grid:
    """Each of its sequences of cells has one for each item. Where a run lacks an item, its cell is None."""

    roles: SettledRoles
    origins: Sequence[Origin]
    values: Mapping[str, Sequence[Outputs]]
    """For each set of values, those of each run."""
    labels: Mapping[str, Sequence[Cells]]
    references: Sequence[Cells]
    of_items: Mapping[str, Cells]
    """What flags say of the items; a log's "task", "benchmark" and "own group"; the "id" that a pattern looks in."""
    names: Factor | None
    """What to call each in a message, if the first run has ids."""
    item: Factor | None
    """Where samples or passes give an item several places in the grid, these share a code."""
    listed: Sequence[Ints]
    """Where each stands in each run. It is `ABSENT` in one that lacks it."""
    folding: Folding | None
    notices: tuple[Notice, ...]
    skipped: int = 0
    """In growing files, the items that were left out since a system lacks them, although it has later ones."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> Ints:
        """Where each stands in the first run."""
        return self.listed[0]

    @property
    def format(self) -> Format:
        return self.origins[0].source.format

    def by_system(self, of_runs: Sequence[Each]) -> dict[str, list[Each]]:
        """From something for each run to a list for each system."""
        found: dict[str, list[Each]] = {}
        for origin, own in zip(self.origins, of_runs, strict=True):
            found.setdefault(origin.system, []).append(own)
        return found

    def take(self, rows: Ints) -> "Grid":
        return dataclasses.replace(
            self,
            values={key: [own.take(rows) for own in runs] for key, runs in self.values.items()},
            labels={key: [own.take(rows) for own in runs] for key, runs in self.labels.items()},
            references=[cells.take(rows) for cells in self.references],
            of_items={role: cells.take(rows) for role, cells in self.of_items.items()},
            names=None if self.names is None else self.names.take(rows),
            item=None if self.item is None else self.item.take(rows),
            listed=[own[rows] for own in self.listed],
            folding=self.folding and self.folding.take(rows),
        )

    @functools.cached_property
    def levels(self) -> Factor | None:
        """Of `--by`."""
        return Factor.of(self.of_items["by"].filled("--by value")) if "by" in self.of_items else None

    @functools.cached_property
    def tasks(self) -> Factor | None:
        """Those of logs. For `--average task`, the levels of `--by` stand in where there are under two."""
        logged = Factor.of(self.of_items["task"].texts()) if "task" in self.of_items else None
        if self.roles.options.by_task and (logged is None or len(logged.labels) < 2):
            return self.levels or logged
        return logged

    @functools.cached_property
    def benchmarks(self) -> Factor | None:
        """Those of a suite: as logs have them, or else the levels of `--by`, or the names of totals."""
        if not self.roles.options.is_suite:
            return None
        logged = self.of_items.get("benchmark") or self.of_items.get("task")
        found = None if logged is None else Factor.of(logged.texts())
        if found is None or len(found.labels) < 2:
            found = (
                self.levels or found or (self.names.compact() if self.names and self.roles.rows_are_totals else None)
            )
        if found is None and self.roles.rows_are_totals:
            raise InputError(
                "No column says what each row of totals is about. Add one, or name it with --by. "
                "For the index of a frame, give frame.reset_index()."
            )
        if found is None:
            raise InputError(
                "A suite needs a column that says which benchmark each row is of. Name it with --by. Totals with a "
                "column for each benchmark need --n, or scores such as 73.0 ± 1.2, with --se COLUMN for any of them."
            )
        return found

    @property
    def _sizes(self) -> Floats:
        """The number of items behind each total, or 0 where some system does not say."""
        of_runs = np.max([[own.tally["size"] for own in runs] for runs in self.values.values()], axis=0)
        return np.asarray(of_runs.min(axis=0))

    def _as_joined(self, weights: Floats | None) -> Floats | None:
        """A total counts for its items, and subtasks count the same where their tool takes their plain mean."""
        average = self.roles.options.average
        if self.roles.rows_are_totals and weights is None:
            sizes = self._sizes
            within = np.zeros(len(self), np.intp) if self.benchmarks is None else self.benchmarks.codes
            weights = np.where(np.bincount(within, sizes == 0)[within], 1.0, sizes)
        logged = (entry for origin in self.origins for entry in origin.source.benchmarks.items())
        alike = {name for name, benchmark in logged if benchmark.subtasks_alike}
        if alike and "benchmark" in self.of_items and average in (None, "benchmark"):
            evened = _tasks_alike(self.tasks, weights)
            is_alike = np.array([name in alike for name in self.of_items["benchmark"].values])
            weights = None if evened is None else np.where(is_alike, evened, 1.0 if weights is None else weights)
        return _tasks_alike(self.tasks, weights) if average == "task" else weights

    @property
    def item_count(self) -> int:
        """Samples of one item count once, and so do its tests in several passes."""
        folding = self.folding
        if self.roles.rows_are_totals and self._sizes.all():
            return int(self._sizes.sum())
        if folding is not None and folding.splits is not None:
            return len(self) * folding.folds // folding.count if self.item is None else count_distinct(self.item.codes)
        return count_distinct(self.item.codes) if self.item and self.roles.repeated == "samples" else len(self)

    @property
    def groups_are_items(self) -> bool:
        """An item's rows are never parted, so without other groups they make one."""
        flags = self.roles.options.roles
        return self.roles.repeated in ("samples", "items") and flags.group is None and flags.group_pattern is None

    @functools.cached_property
    def sampling(self) -> Sampling:
        weight, tasks = self.of_items.get("weight"), None if self.tasks is None else self.tasks.codes
        weights = self._as_joined(None if weight is None else checked_weights(weight.numbers(), weight.place))
        if self.item is None or self.roles.repeated not in ("samples", "items"):
            return Sampling(self._groups(), weights, tasks)
        items = renumbered(self.item.codes)
        if self.roles.repeated == "samples" and np.ptp(counts := np.bincount(items)):
            # Each item counts the same, however many attempts it had.
            weights = (np.ones(len(items)) if weights is None else weights) / counts[items]
        return Sampling(items if self.groups_are_items else self._groups(), weights, tasks)

    def _groups(self) -> Ints | None:
        cells = self.of_items.get("group") or self.of_items.get("id")
        if cells is not None:
            return _grouping(cells, self.roles.options.roles.group_pattern).codes
        return _grouping(self.of_items["own group"], None).codes if "own group" in self.of_items else None

    @functools.cached_property
    def crossed(self) -> Factor | None:
        """The groups of a second `--group`."""
        return _grouping(self.of_items["crossed"], None) if "crossed" in self.of_items else None

    @functools.cached_property
    def times(self) -> Ints | None:
        """The rank of each item in the order of `--time`."""
        if (cells := self.of_items.get("time")) is None:
            return None
        given = self.roles.options.roles.time
        name = given if isinstance(given, str) else "time"
        ranks = ranks_in_time(Factor.of(cells.filled("time")), name, self.roles.options.reading)
        if ranks.max() + 1 < _FEWEST_TIMES:
            raise InputError(
                f'--time "{name}" has {counted(int(ranks.max()) + 1, "different time")}, too few to show how '
                "neighbours depend on each other. Name it with --group, or leave it out."
            )
        return ranks

    def digest(self) -> str:
        outputs = [runs[run].cells.values for run in range(len(self.origins)) for runs in self.values.values()]
        references, sampling = [cells.values for cells in self.references], self.sampling
        if "event" in self.of_items:
            references.append(self.of_items["event"].values)
        values = (own if isinstance(own, PackedTexts) else by_content(own) for own in (*outputs, *references))
        return digest(*values, sampling.groups, sampling.weights, self.levels and self.levels.texts())


def _grouping(cells: Cells, pattern: str | None) -> Factor:
    groups = Factor.of(captured(cells.filled("group"), pattern, cells.place))
    if len(groups.labels) == 1:
        raise InputError(
            f'Every item is in one group, "{groups[0]}" ({cells.place(0)}), so there is nothing to resample. '
            "Group more finely, or leave out --group."
        )
    return groups


def _tasks_alike(tasks: Factor | None, weights: Floats | None) -> Floats | None:
    """Weights by which each task counts the same."""
    if tasks is None:
        raise InputError("--average task needs tasks. Give folders of evaluation logs, or name the tasks with --by.")
    if len(tasks.labels) == 1:
        return weights
    each = np.ones(len(tasks)) if weights is None else weights
    totals = np.bincount(tasks.codes, each)
    if not totals.all():
        raise InputError(
            f'Every item of the task "{tasks.labels[int(totals.argmin())]}" has the weight 0, so it has no score to '
            "average. Remove that task, or give it weight."
        )
    return np.asarray(each / totals[tasks.codes])


def grids_of(found: Observations, folds: int | None) -> list[Grid]:
    """One for all systems or, where each has a sample of its own, one for each."""
    keys = _keys(found)
    if found.roles.options.unpaired:
        return [_grid(found, runs, keys, folds) for runs in found.systems.values()]
    return [_grid(found, found.runs, keys, folds)]


def _keys(found: Observations) -> Factor | None:
    """What a row must share with those of other runs that it is paired with."""
    keys = found.item if found.fold is None else tests_of(found)
    return keys if keys is None or found.sample is None else _with_numbers(keys, found.sample)


def _with_numbers(keys: Factor, numbers: Ints) -> Factor:
    if not numbers.any():
        return keys
    suffixes = ["", *(f" (row {number + 1} of it)" for number in range(1, numbers.max() + 1))]
    return Factor.crossed([keys, Factor(numbers, suffixes)], "")


def _keys_of_shuffled_groups(found: Observations, runs: Sequence[int]) -> Factor | None:
    """For tables without ids that list the same groups in other orders. Within a group, the order does not matter."""
    group = found.roles.options.roles.group
    if len(runs) < 2 or not all(origin.has(group) for origin in found.origins):
        return None
    groups = Factor.stacked([origin.labels([group]) for origin in found.origins])
    first, *others = (groups.take(found.rows_of(run)) for run in runs)
    if all(np.array_equal(first.codes, other.codes) for other in others):
        return None
    if not all(np.array_equal(first.counts(), other.counts()) for other in others):
        return None
    return _with_numbers(groups, occurrences(combined(found.run, groups.codes)))


def _grid(found: Observations, runs: Sequence[int], keys: Factor | None, folds: int | None) -> Grid:
    roles = found.roles
    lined = Alignment(found, runs, _keys_of_shuffled_groups(found, runs) if keys is None else keys)
    lined.line_up()
    first, listings = lined.runs[0], [*lined.references, *lined.runs]
    ids = next((Factor(one.ids, lined.names) for one in listings if one.ids is not None), None)
    item = ids if found.fold is None else None
    if found.sample is not None and found.item is not None:
        item = found.item.take(lined.observation_of_each())
    scatter = _Scatter(lined.runs, ids)
    described = scatter.described(item or ids)
    remarks = [*lined.remarks, *_check_agreement(found, runs, lined, ids)]
    notices = [notice for one in listings for notice in (*one.origin.source.notices, *one.origin.roles.notices)]
    notices += lined.notices
    order: Order = "start" if roles.options.sequential else "same"
    of_items = _of_items(described, roles.options, order if lined.follows_a_file else "none", notices)
    folding = None if folds is None else Folding(folds, 1 / folds)
    if found.fold is not None:
        folding, assumed = folding_of(found, lined.observation_of_each(), described, folds)
        remarks += assumed
    references = [column_of(described, name, "ref") for name in roles.reference_columns]
    references += [one.cells.take(one.rows) for one in lined.references]
    if GOLD in described.shared:
        references.append(described.shared[GOLD])
    return Grid(
        roles,
        [one.origin for one in lined.runs],
        {key: [scatter.outputs(at, each[run]) for at, run in enumerate(runs)] for key, each in found.values.items()},
        {key: [scatter.cells(at, each[run]) for at, run in enumerate(runs)] for key, each in found.labels.items()},
        references,
        of_items,
        None if first.ids is None else ids,
        item,
        [one.rows for one in lined.runs],
        folding,
        (*notices, *remarks),
        lined.skipped,
    )


class _Scatter:
    """Puts what each run has into the order of the grid."""

    def __init__(self, runs: Sequence[Listing], ids: Factor | None) -> None:
        self._runs, self._ids = runs, ids
        self._has_holes = any((run.rows == ABSENT).any() for run in runs)

    def _hole(self, run: int, at: int) -> str:
        assert self._ids is not None
        return f'{self._runs[run].name}, id "{self._ids[at]}"'

    def cells(self, run: int, cells: Cells) -> Cells:
        rows = self._runs[run].rows
        if not self._has_holes:
            return cells if np.array_equal(rows, np.arange(len(cells))) else cells.take(rows)
        return Cells(
            [None if row == ABSENT else cells.values[row] for row in rows.tolist()],
            lambda at: self._hole(run, at) if rows[at] == ABSENT else cells.place(int(rows[at])),
            cells.decimal,
            cells.columns,
        )

    def outputs(self, run: int, outputs: Outputs) -> Outputs:
        tally = outputs.tally
        if tally is not None:
            # A hole picks the last row, which counts no attempts.
            tally = np.append(tally, np.zeros(1, tally.dtype))[self._runs[run].rows]
        return Outputs(self.cells(run, outputs.cells), tally, outputs.declared)

    def described(self, ids: Factor | None) -> Rows:
        """The first run's other columns. What it lacks of an item is taken from the first run that has it."""
        first = self._runs[0].origin
        # Clusters are of the items, whichever log declares them.
        declared = [CLUSTER] if any(CLUSTER in run.origin.source.columns for run in self._runs) else []

        def column(name: str) -> Callable[[], Cells]:
            return lambda: self._borrowed(lambda origin: origin.column(name))

        def shared(what: str) -> Cells:
            return self._borrowed(
                lambda origin: origin.own(origin.source.shared[what]) if what in origin.source.shared else None
            )

        return Rows(
            first.name,
            first.source.format,
            {OUTPUT: self.cells(0, self._runs[0].cells)},
            None if ids is None else ids.in_rows(),
            {GOLD: shared(GOLD)} if GOLD in first.source.shared else {},
            {name: column(name) for name in (*first.source.columns, *declared)},
            counted_ids=self._runs[0].counted,
        )

    def _borrowed(self, part: Callable[[Origin], Cells | None]) -> Cells:
        first, own = next((at, own) for at, run in enumerate(self._runs) if (own := part(run.origin)) is not None)
        found = self.cells(first, own)
        holes = np.flatnonzero(self._runs[first].rows == ABSENT)
        lenders: dict[int, tuple[Cells, int]] = {}
        for run in self._runs[first + 1 :]:
            if len(holes) and (cells := part(run.origin)) is not None:
                lenders |= {at: (cells, int(run.rows[at])) for at in holes.tolist() if run.rows[at] != ABSENT}
                holes = holes[run.rows[holes] == ABSENT]
        if not lenders:
            return found
        values = list(found.values)
        for at, (cells, row) in lenders.items():
            values[at] = cells.values[row]
        return dataclasses.replace(
            found,
            values=values,
            place=lambda at: lenders[at][0].place(lenders[at][1]) if at in lenders else found.place(at),
        )


def _of_items(described: Rows, options: OutputOptions, order: Order, notices: list[Notice]) -> dict[str, Cells]:
    flags = options.roles
    found = {
        key: attribute(
            given, key.replace("crossed", "group"), described, options.reading.encoding, notices, order=order
        )
        for key, given in flags.of_items.items()
        if given is not None
    }
    if flags.group is None and flags.group_pattern is not None:
        if described.ids is None:
            raise InputError(f"--group-pattern needs ids to look in, and {described.name} has none. Add --group.")
        found["id"] = Cells(described.ids, described.output.place)
    if isinstance(described.format, LogFormat):
        found["task"] = described.columns[TASK]()
        if BENCHMARK in described.columns:
            found["benchmark"] = described.columns[BENCHMARK]()
        if flags.group is None and flags.group_pattern is None and (own := _logged_groups(described, notices)):
            found["own group"] = own
    return found


def _logged_groups(described: Rows, notices: list[Notice]) -> Cells | None:
    """Each item's cluster, or else its document if several tasks ask that, or else its place."""
    labels: list[Any] = [None] * len(described)
    for column, why in (
        (ASKED_AGAIN, "are asked by several tasks"),
        (CLUSTER, "are in clusters that the logs declare"),
    ):
        own = described.columns[column]().values if column in described.columns else []
        if len(set(grouped := list(filter(None, own)))) < len(grouped):
            labels = [mine or other for mine, other in zip(own, labels, strict=True)]
            message = f"{counted(len(grouped), 'item')} {why}, so they count in groups. --group id would part them."
            notices.append(Notice("logged-groups", message))
    if not any(labels):
        return None
    return Cells([label or str(at) for at, label in enumerate(labels)], described.output.place)


def _copies(found: Observations, run: int) -> dict[str, Cells]:
    """What a run says of its items that every other must say alike."""
    origin, roles = found.origins[run], found.roles
    copies = {what: origin.own(cells) for what, cells in origin.source.shared.items()}
    if found.fold is not None:
        copies["fold"] = Cells(found.fold.take(found.rows_of(run)).texts(), found.cells(run).place)
    if origin.roles.systems and not roles.runs:
        return copies  # The systems of a wide table share their columns.
    for name in roles.reference_columns:
        if (cells := origin.column(name)) is not None:
            copies[f'reference "{name}"'] = cells
    if (cells := origin.column(roles.options.roles.event)) is not None:
        copies["event"] = Cells(cells.labels(), cells.place)
    if not origin.is_log and (cells := origin.column(roles.options.roles.group)) is not None:
        copies["group"] = Cells(cells.filled("group"), cells.place)
    return copies


def _check_agreement(found: Observations, runs: Sequence[int], lined: Alignment, ids: Factor | None) -> list[Notice]:
    listings = [*lined.references, *lined.runs]
    if len(listings) == 1:
        return []
    copies = [*(one.origin.source.shared for one in lined.references), *(_copies(found, run) for run in runs)]
    said: dict[str, list[tuple[Cells, Ints, Bools]]] = {}
    prompts_differ = set()
    for number, (one, own) in enumerate(zip(listings, copies, strict=True)):
        for what, cells in own.items():
            # Each item is held against the first listing that has it.
            unchecked = one.rows != ABSENT
            for other, rows, is_first in said.setdefault(what, []):
                at, unchecked = np.flatnonzero(unchecked & is_first), unchecked & ~is_first
                theirs, mine = other.take(rows[at]), cells.take(one.rows[at])
                if (differing := first_difference(theirs, mine, canonical)) is None:
                    continue
                if what == PROMPT:
                    prompts_differ.add(number)
                    continue
                place = int(at[differing])
                item = f"item {place + 1}" if ids is None or one.ids is None else f'id "{ids[place]}"'
                raise InputError(
                    f"{theirs.place(differing)} and {mine.place(differing)} differ in the {what} of {item}, so they "
                    "are not the same test. Evaluate all systems alike, on one version of the data."
                )
            if unchecked.any():
                said[what].append((cells, one.rows, unchecked))
    message = (
        f"The prompts of {counted(len(prompts_differ), 'run')} differ from the first one's, as chat templates or "
        "few-shot examples make them. The documents and targets agree, but part of any gap may be due to the prompt."
    )
    return [Notice("prompts-differ", message)] if prompts_differ else []
