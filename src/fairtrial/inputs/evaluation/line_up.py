"""The systems, references, groups and weights of one comparison, lined up."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.options import Named, OutputOptions
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.format import Format
from fairtrial.files.outputs.from_python import source_of_values, streams_of
from fairtrial.files.outputs.read import read_reference
from fairtrial.files.outputs.source import GOLD, Source
from fairtrial.files.paths import exists, is_path
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.groups import captured, group_codes
from fairtrial.files.values.weights import checked_weights
from fairtrial.inputs.evaluation.aligning import aligned, by_group_if_shuffled, check_distinct, judged_topics
from fairtrial.inputs.evaluation.arrange import Arrangement
from fairtrial.inputs.evaluation.folded import Folding, folding_of, groups_parted
from fairtrial.inputs.evaluation.item_attributes import Order, attribute, unknown
from fairtrial.inputs.evaluation.logs import TASK
from fairtrial.inputs.evaluation.missing import Gaps, StandIn, filled, gaps_of
from fairtrial.inputs.evaluation.padding import padded
from fairtrial.inputs.evaluation.samples import spread_over
from fairtrial.inputs.evaluation.so_far import so_far
from fairtrial.inputs.evaluation.systems import Systems


@dataclass(frozen=True, eq=False)
class Evaluation:
    format: Format
    systems: Systems
    references: list[Cells]
    groups: Ints | None
    weights: Floats | None
    tasks: Ints | None
    levels: list[str] | None
    """Each item's level of `--by`."""
    notices: tuple[Notice, ...]
    folding: Folding | None = None
    items: int | None = None
    """How many there are, where one may have several rows."""
    groups_given: bool = True
    """False where each group is only the rows of one item."""
    gaps: Gaps | None = None
    """What the systems lacked, before `--missing` dealt with it."""

    @property
    def first(self) -> Source:
        return next(iter(self.systems.values()))[0]

    @property
    def runs(self) -> list[Source]:
        return [run for runs in self.systems.values() for run in runs]

    def __len__(self) -> int:
        return len(self.first)

    def digest(self) -> str:
        outputs = [cells.values for runs in self.systems.values() for run in runs for cells in run.values.values()]
        return digest(*outputs, *(cells.values for cells in self.references), self.groups, self.weights, self.levels)


def line_up(
    arrangement: Arrangement, folds: int | None = None, stand_ins: Mapping[str, StandIn] | None = None
) -> Evaluation:
    """`stand_ins` take the place of missing values, whatever `--missing` says."""
    options, roles = arrangement.options, arrangement.options.roles
    columns, files = _references(arrangement.sources[0], options)
    notices = [notice for source in (*files, *arrangement.sources) for notice in source.notices]
    files, runs, in_order = _with_the_same_items(files, arrangement.sources, columns, options, notices)

    # References lead, since files of groups follow their order.
    ordered, remarks = aligned([*files, *runs])
    files, rest = ordered[: len(files)], iter(ordered[len(files) :])
    systems = {name: [next(rest) for _ in system_runs] for name, system_runs in arrangement.systems.items()}
    first = ordered[len(files)]
    first = dataclasses.replace(first, ids=first.items or next((source.ids for source in ordered if source.ids), None))
    references = [cells for name in columns if (cells := first.column(name)) is not None]
    references += [file.output for file in files]
    if GOLD in first.shared:
        references.append(first.shared[GOLD])

    gaps, kept, whole = gaps_of(systems, options.missing, judged=bool(references)), None, first
    if gaps is not None and (stand_ins is not None or options.missing == "zero"):
        systems = filled(systems, gaps, stand_ins or {}, references)
    elif gaps is not None and gaps.counts:
        kept = _complete(gaps)
        systems = {name: [run.take(kept) for run in system_runs] for name, system_runs in systems.items()}
        first, references = first.take(kept), [cells.take(kept) for cells in references]

    order: Order = "start" if options.sequential else "same"
    if not in_order:
        order = "none"

    def of_each_item(flag: str, given: Any) -> Cells | None:
        if given is None:
            return None
        cells = attribute(given, flag, whole, options.reading.encoding, notices, order=order)
        return cells if kept is None else cells.take(kept)

    by, weight = of_each_item("by", roles.by), of_each_item("weight", roles.weight)
    levels = None if by is None else by.filled("--by value")
    weights = None if weight is None else checked_weights(weight.numbers(), weight.place)
    logged_tasks = first.column(TASK) if _is_log(first) else None
    tasks = group_codes(logged_tasks.texts()) if logged_tasks else None
    if options.by_task:
        tasks, weights = _tasks_alike(tasks, levels, weights)
    groups = _groups(of_each_item("group", roles.group), first, roles.group_pattern)
    if groups is None:
        groups = _own_groups(first)
    found = Evaluation(
        first.format, systems, references, groups, weights, tasks, levels, (*notices, *remarks), gaps=gaps
    )
    if roles.fold is not None:
        folding, assumed = folding_of(first, roles.fold, arrangement.passes, folds)
        items = len(set(first.items)) if first.items else len(first) * folding.folds // folding.count
        remarks = [*found.notices, *assumed, *groups_parted(folding, groups)]
        return dataclasses.replace(found, folding=folding, items=items, notices=tuple(remarks))
    return found if first.items is None else _with_rows_of_items(found, group_codes(first.items), arrangement)


def _with_the_same_items(
    files: list[Source], runs: list[Source], columns: list[str], options: OutputOptions, notices: list[Notice]
) -> tuple[list[Source], list[Source], bool]:
    """The references and runs, ready to be aligned, and whether their order is that of any one file."""
    group, files = options.roles.group, [dataclasses.replace(file, is_reference=True) for file in files]
    if runs[0].format.holds == "rankings":
        if len(files) != 1:
            raise InputError(f"{runs[0].name} is a TREC run, which needs one file of judgments. Pass --ref QRELS.")
        files[0], runs, unmatched = judged_topics(files[0], runs, complete=options.missing == "zero")
        notices += unmatched
    if len(runs) > 1 and runs[0].columns is not runs[1].columns:
        runs = [_sharing(run, columns, group) for run in by_group_if_shuffled(runs, group)]
    for run in runs:
        check_distinct(run)
    if options.sequential:
        judged = bool(files or columns or GOLD in runs[0].shared)
        files, runs = so_far(files, runs, judged=judged, notices=notices)
    in_order = True
    if options.missing and runs[0].items is not None:
        # The rows of an item come first, so that the references can be spread over them.
        runs, in_order = padded([], runs)
    files = [spread_over(file, runs[0]) for file in files]
    for file in files:
        check_distinct(file)
    if options.missing and runs[0].items is None:
        runs, in_order = padded(files, runs)
    return files, runs, in_order


def _complete(gaps: Gaps) -> Ints:
    kept = np.flatnonzero(~gaps.anywhere)
    if not len(kept):
        name, count = max(gaps.counts.items(), key=lambda entry: entry[1])
        raise InputError(
            f"No item is left that all systems have: {name} alone lacks {count:,} of the {len(gaps.anywhere):,}. "
            "Leave that system out, or score it again."
        )
    return kept


def _own_groups(first: Source) -> Ints | None:
    """Those that a format implies, as the turns of one conversation are."""
    cells = first.column(first.format.group) if isinstance(first.format, LogFormat) else None
    codes = None if cells is None else group_codes(cells.filled("group"))
    return codes if codes is not None and 0 < codes.max() < len(codes) - 1 else None


def _with_rows_of_items(evaluation: Evaluation, items: Ints, arrangement: Arrangement) -> Evaluation:
    """An item's rows are never parted. If they are attempts at it, each item counts the same."""
    if arrangement.items_as_groups:
        evaluation = dataclasses.replace(evaluation, groups=items, groups_given=arrangement.most_samples == 1)
    if arrangement.most_samples == 1:
        return evaluation
    counts, weights = np.bincount(items), evaluation.weights
    if np.ptp(counts):
        weights = (np.ones(len(items)) if weights is None else weights) / counts[items]
    return dataclasses.replace(evaluation, weights=weights, items=len(counts))


def _is_log(source: Source) -> bool:
    return isinstance(source.format, LogFormat)


def _tasks_alike(tasks: Ints | None, levels: list[str] | None, weights: Floats | None) -> tuple[Ints, Floats | None]:
    """The tasks, and weights by which each counts the same. With under two tasks, the levels of `--by` stand in."""
    if levels and (tasks is None or not tasks.any()):
        tasks = group_codes(levels)
    if tasks is None:
        raise InputError("--average task needs tasks. Give folders of evaluation logs, or name the tasks with --by.")
    if not tasks.any():
        return tasks, weights
    each = np.ones(len(tasks)) if weights is None else weights
    return tasks, each / np.bincount(tasks, each)[tasks]


def _sharing(run: Source, columns: list[str], group: Any) -> Source:
    """Each system's own copy of the reference and of the groups must agree with the others'."""
    copies = {f'reference "{name}"': run.column(name) for name in columns}
    if (groups := run.column(group)) is not None and not _is_log(run):
        copies["group"] = Cells(groups.filled("group"), groups.place)
    return dataclasses.replace(
        run, shared=run.shared | {what: cells for what, cells in copies.items() if cells is not None}
    )


def _references(first: Source, options: OutputOptions) -> tuple[list[str], list[Source]]:
    """The references that are columns of the systems' table, and those that stand apart."""
    given = options.roles.reference
    if given is None:
        return [], []
    if _is_log(first):
        raise InputError(f"{first.name} is a log with scores of its own. Leave out --ref.")

    def names_something(entry: Any) -> bool:
        return isinstance(entry, os.PathLike | Named) or (
            isinstance(entry, str) and (first.column(entry) is not None or exists(entry))
        )

    several = isinstance(given, list | tuple) and len(given) > 0 and all(map(names_something, given))
    if not (is_path(given) or several):
        streams = streams_of(given, first.output)
        return [], [
            source_of_values("reference" if len(streams) == 1 else f"reference {at}", stream)
            for at, stream in enumerate(streams, 1)
        ]
    entries = list(given) if several else [given]
    columns = [entry for entry in entries if first.column(entry) is not None]
    return columns, [_reference_file(entry, first, options) for entry in entries if entry not in columns]


def _reference_file(path: Any, first: Source, options: OutputOptions) -> Source:
    if first.columns and not exists(str(path)):
        raise unknown("ref", str(path), first)
    return read_reference(path, first, options)


def _groups(cells: Cells | None, first: Source, pattern: str | None) -> Ints | None:
    if cells is None and pattern is not None:
        if first.ids is None:
            raise InputError(f"--group-pattern needs ids to look in, and {first.name} has none. Add --group.")
        cells = Cells(first.ids, first.output.place)
    if cells is None:
        return None
    labels = captured(cells.filled("group"), pattern, cells.place)
    if len(set(labels)) == 1:
        raise InputError(
            f'Every item is in one group, "{labels[0]}" ({cells.place(0)}), so there is nothing to resample. '
            "Group more finely, or leave out --group."
        )
    return group_codes(labels)
