"""The systems, references, groups and weights of one comparison, lined up."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError, choose
from fairtrial.core.hashing import digest
from fairtrial.core.options import Named
from fairtrial.core.raw_options import CompareOptions
from fairtrial.core.record import Notice
from fairtrial.files.outputs.conll import GOLD
from fairtrial.files.outputs.from_python import source_of_values, streams_of
from fairtrial.files.outputs.registry import LOGS, as_source, as_table, exists, is_path, open_file
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.groups import captured, group_codes
from fairtrial.files.values.weights import checked_weights
from fairtrial.inputs.evaluation.aligning import aligned, judged_topics
from fairtrial.inputs.evaluation.item_attributes import attribute, column_of, unknown
from fairtrial.inputs.evaluation.systems import Systems


@dataclass(frozen=True, eq=False)
class Evaluation:
    format: str
    systems: Systems
    references: list[Cells]
    groups: Ints | None
    weights: Floats | None
    tasks: Ints | None
    levels: list[str] | None
    """Each item's level of `--by`."""
    notices: tuple[Notice, ...]

    @property
    def first(self) -> Source:
        return next(iter(self.systems.values()))[0]

    def __len__(self) -> int:
        return len(self.first)

    def digest(self) -> str:
        outputs = [cells.values for runs in self.systems.values() for run in runs for cells in run.values.values()]
        return digest(*outputs, *(cells.values for cells in self.references), self.groups, self.weights, self.levels)


def line_up(systems: Systems, options: CompareOptions) -> Evaluation:
    runs = [run for own in systems.values() for run in own]
    kinds = {run.format in LOGS for run in runs}
    if len(kinds) > 1:
        other = next(run for run in runs if run.format not in LOGS)
        raise InputError(f"{other.name} is no evaluation log, but other inputs are. Compare files of one kind.")
    columns, files = _references(runs[0], options)
    notices = [notice for source in (*files, *runs) for notice in source.notices]
    if runs[0].format == "trec":
        if len(files) != 1:
            raise InputError(f"{runs[0].name} is a TREC run, which needs one file of judgments. Pass --ref QRELS.")
        files[0], runs, unmatched = judged_topics(files[0], runs)
        notices += unmatched
    if len(runs) > 1 and runs[0].columns is not runs[1].columns:
        runs = [_sharing(run, columns) for run in runs]

    # References lead, since files of groups follow their order.
    ordered, remarks = aligned([*files, *runs])
    files, rest = ordered[: len(files)], iter(ordered[len(files) :])
    systems = {name: [next(rest) for _ in own] for name, own in systems.items()}
    first = ordered[len(files)]
    first = dataclasses.replace(first, ids=next((source.ids for source in ordered if source.ids), None))
    references = [cells for name in columns if (cells := column_of(first, name)) is not None] + [
        file.output for file in files
    ]
    references += [first.shared[GOLD]] if GOLD in first.shared else []

    def named(flag: str) -> Cells | None:
        given = dict(options).get(flag)
        return None if given is None else attribute(given, flag, first, options.get("encoding"))

    by, weight = named("by"), named("weight")
    levels = None if by is None else by.filled("--by value")
    weights = None if weight is None else checked_weights(weight.numbers(), weight.place)
    own_tasks = column_of(first, "task") if first.format in LOGS else None
    tasks = group_codes(own_tasks.texts()) if own_tasks else None
    if choose(options.get("average", "item"), ("item", "task"), "There is no --average") == "task":
        if tasks is None and levels is None:
            raise InputError(
                "--average task needs tasks. Give folders of evaluation logs, or name the tasks with --by."
            )
        tasks = group_codes(levels or ()) if tasks is None or (not tasks.any() and levels) else tasks
        each = np.ones(len(tasks)) if weights is None else weights
        weights = each / np.bincount(tasks, each)[tasks] if tasks.any() else weights
    groups = _groups(named("group"), first, options.get("group_pattern"))
    return Evaluation(first.format, systems, references, groups, weights, tasks, levels, (*notices, *remarks))


def _sharing(run: Source, columns: list[str]) -> Source:
    """Each system's own copy of the reference must agree with the others'."""
    own = {f'reference "{name}"': column_of(run, name) for name in columns}
    return dataclasses.replace(
        run, shared=run.shared | {what: cells for what, cells in own.items() if cells is not None}
    )


def _references(first: Source, options: CompareOptions) -> tuple[list[str], list[Source]]:
    """The references that are columns of the systems' table, and those that stand apart."""
    given = options.get("reference")
    if given is None:
        return [], []
    if first.format in LOGS:
        raise InputError(f"{first.name} is a log with scores of its own. Leave out --ref.")

    def names_something(entry: Any) -> bool:
        return isinstance(entry, os.PathLike | Named) or (
            isinstance(entry, str) and (column_of(first, entry) is not None or exists(entry))
        )

    several = isinstance(given, list | tuple) and len(given) > 0 and all(map(names_something, given))
    if not (is_path(given) or several):
        streams = streams_of(given, first.output)
        return [], [
            source_of_values("reference" if len(streams) == 1 else f"reference {at}", stream)
            for at, stream in enumerate(streams, 1)
        ]
    entries = list(given) if several else [given]
    columns = [entry for entry in entries if column_of(first, entry) is not None]
    return columns, [_reference_file(entry, first, options) for entry in entries if entry not in columns]


def _reference_file(path: Any, first: Source, options: CompareOptions) -> Source:
    if first.columns and not exists(str(path)):
        raise unknown("ref", str(path), first)
    file = open_file(path, {"encoding": options["encoding"]} if "encoding" in options else {})
    if first.format == "lines" and file.format in ("id-text", "trn") and "format" not in options:
        raise InputError(
            f"{file.name} seems to have an id on each line, and {first.name} does not. "
            f"Pass --format lines or --format {file.format}."
        )
    if first.format in ("trec", "conll") or (
        first.format in ("lines", "id-text", "trn")
        and ("format" in options or file.format == "lines" or (file.format, first.format) == ("conll", "lines"))
    ):
        file = dataclasses.replace(file, format=first.format)
    if file.format in ("table", *LOGS):
        from fairtrial.files.outputs.from_table import reference_source

        return reference_source(as_table(file, options), options)
    return as_source(file, options, reference=True)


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
