"""`fairtrial.rank`."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from fairtrial.analysis.claims import settled
from fairtrial.analysis.designs.on_folds import Measure
from fairtrial.analysis.designs.pool_runs import check_one_task, common_measures, entries_of, parts_of, ranking_record
from fairtrial.api.options import parsed
from fairtrial.api.result import Result
from fairtrial.api.write_out import check_outputs, deliver
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.options import Reading, names
from fairtrial.core.raw_options import RankOptions, ReadingOptions, checked, mentioned, picked
from fairtrial.core.record import Notice
from fairtrial.core.wording import listing
from fairtrial.files.tables.read import read_table
from fairtrial.files.tables.score_tables import Entry, score_table, table_entries
from fairtrial.metrics.registry import is_loss
from fairtrial.store.results import is_result, load_record, result_file


def rank(scores: Any, **options: Unpack[RankOptions]) -> Result:
    """Rank systems across many data sets.

    `scores` is a frame or file with a row for each data set and a column for each system, a long table,
    results of `run`, or a list of any of these. The keywords are the flags of `fairtrial rank`.

    >>> result = rank({"old": [0.70, 0.81, 0.64, 0.90, 0.55, 0.77], "new": [0.72, 0.85, 0.65, 0.93, 0.60, 0.83]})
    >>> result.to_dict()["metrics"][0]["best"]
    ['new']
    """
    options = checked(options, RankOptions, "rank")
    judging = parsed(Judging, options)
    several = isinstance(scores, list | tuple) and all(
        isinstance(entry, str | os.PathLike | Result | pd.DataFrame) for entry in scores
    )
    sources = list(scores) if several else [scores]
    if not sources:
        raise InputError("There is nothing to rank. Give a table of scores, or saved results of run.")
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    check_outputs(options, map(result_file, paths))
    saved = [
        isinstance(source, Result) or (isinstance(source, str | os.PathLike) and is_result(source))
        for source in sources
    ]
    if any(saved) and not all(saved):
        raise InputError("Saved results and tables of scores cannot be ranked together. Give one kind.")
    entries, notices = _from_results(sources, options) if all(saved) else _from_tables(sources, options)

    place = listing(paths, 3) or "the table"
    tables = {
        measure: score_table(own, place, notices, drop_incomplete=bool(options.get("drop_incomplete")))
        for measure, own in entries.items()
    }
    judging, claims = settled(judging, next(iter(tables.values())).systems)
    return deliver(ranking_record(tables, place, judging, claims), options)


def _from_tables(sources: list[Any], options: RankOptions) -> tuple[dict[Measure, list[Entry]], list[Notice]]:
    reading = Reading(
        **picked(options, ReadingOptions), expected=mentioned(options, "system", "dataset", "value", "ignore")
    )
    entries, notices = [], []
    for source in sources:
        if isinstance(source, Mapping) and all(isinstance(column, Mapping) for column in source.values()):
            source = pd.DataFrame(source)
        if isinstance(source, pd.DataFrame) and source.index.nlevels > 1:
            # The first level names the data set, and the others count its repeats.
            source = (
                source.reset_index()
                if "system" in options
                else source.set_axis(source.index.get_level_values(0).astype(str))
            )
        if (
            isinstance(source, pd.DataFrame)
            and not isinstance(source.index, pd.RangeIndex)
            and "system" not in options
            and (source.index.name or source.index.dtype.kind == "O")
        ):
            source = source.rename_axis(index=source.index.name or "dataset").reset_index()
        found, remarks = table_entries(read_table(source, reading), options)
        entries += found
        notices += remarks
    name = next(iter(names(options.get("metrics"))), options.get("value", "score"))
    return {Measure(name, not options.get("lower_is_better", is_loss(name))): entries}, notices


def _from_results(sources: list[Any], options: RankOptions) -> tuple[dict[Measure, list[Entry]], list[Notice]]:
    if options.get("lower_is_better"):
        raise InputError("Saved results know which way is better. Leave out --lower-is-better.")
    parts = []
    for number, source in enumerate(sources, 1):
        record, place = (
            (source._record, f"result {number}") if isinstance(source, Result) else (load_record(source), str(source))
        )
        # Results on the same data are repeats; results on different data never are, whatever their files are called.
        parts += [dataclasses.replace(part, data={"digest": place} | part.data) for part in parts_of(record, place)]
    first_names = {part.data["digest"]: Path(part.name).name for part in reversed(parts)}
    clash = len(set(first_names.values())) < len(first_names)
    parts = [
        dataclasses.replace(part, name=first_names[part.data["digest"]] + f" ({part.data['digest']})" * clash)
        for part in parts
    ]
    check_one_task({part.name: part.data.get("task", "comparison of outputs") for part in parts})
    return {
        measure: entries_of(parts, measure) for measure in common_measures(parts, names(options.get("metrics")))
    }, []
