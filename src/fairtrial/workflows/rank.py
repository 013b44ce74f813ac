"""The steps of `rank`."""

from typing import Any

import numpy as np
import pandas as pd

from fairtrial.analysis.across_datasets import (
    OnDataset,
    check_one_task,
    common_measures,
    datasets_in,
    entries_of,
    named_by_data,
    ranking_record,
    with_parts,
)
from fairtrial.analysis.claims import settled
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.options import RankOptions
from fairtrial.core.results.header import Header
from fairtrial.core.wording import listing
from fairtrial.files.paths import is_path
from fairtrial.files.tables.score_tables import Entry, read_entries
from fairtrial.inputs.score_table import score_table
from fairtrial.metrics.direction import Subject, all_negative, directions_of
from fairtrial.metrics.metric import Measure
from fairtrial.metrics.name_words import shared_loss
from fairtrial.store.results import is_result, load_record, result_file
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out

Entries = dict[Measure, list[Entry]]


def rank_systems(given: Any, options: RankOptions) -> Outcome:
    several = isinstance(given, list | tuple) and all(
        is_path(entry) or isinstance(entry, Header | pd.DataFrame) for entry in given
    )
    sources = list(given) if several else [given]
    if not sources:
        raise InputError("There is nothing to rank. Give a table of scores, or saved results of run.")
    paths = list(filter(is_path, sources))
    check_destination(options.destination, list(map(result_file, paths)))

    saved = [isinstance(source, Header) or (is_path(source) and is_result(source)) for source in sources]
    if any(saved) and not all(saved):
        raise InputError("Saved results and tables of scores cannot be ranked together. Give one kind.")
    results = _saved_results(sources) if all(saved) else []
    entries, notices = _from_results(results, options) if results else _from_tables(sources, options)
    notices += unused_force(options.destination)
    place = listing(paths, 3) or "the table"
    tables = {
        measure: score_table(scores, place, notices, drop_incomplete=options.drop_incomplete)
        for measure, scores in entries.items()
    }
    judging, claims = settled(options.judging, next(iter(tables.values())).systems)
    return write_out(with_parts(ranking_record(tables, place, judging, claims), results), options.destination)


def _from_tables(sources: list[Any], options: RankOptions) -> tuple[Entries, list[Notice]]:
    entries, notices = [], []
    for source in sources:
        found, remarks = read_entries(source, options.roles, options.reading)
        entries += found
        notices += remarks
    names = [*options.metrics[:1], *filter(None, [options.roles.value])]
    if not names and (loss := shared_loss(list(dict.fromkeys(system for _, system, _ in entries)))):
        names = ["score", loss]
    negative = all_negative([np.array([score for _, _, score in entries])])
    subject = Subject((*names, "score"), negative=negative, nameless=not names)
    (direction,) = directions_of([subject], options.directions)
    notices += direction.notices
    if len(options.metrics) > 1:
        notices.append(unused_option([f"--metric {name}" for name in options.metrics[1:]], "a table has one score"))
    return {direction.of(Measure(subject.names[0], True)): entries}, notices


def _saved_results(sources: list[Any]) -> list[OnDataset]:
    results = []
    for number, source in enumerate(sources, 1):
        if is_path(source):
            results += datasets_in(load_record(source), str(source))
        else:
            results += datasets_in(source, f"result {number}")
    return named_by_data(results)


def _from_results(results: list[OnDataset], options: RankOptions) -> tuple[Entries, list[Notice]]:
    if options.directions.lower_is_better:
        raise InputError("Saved results know which way is better. Leave out --lower-is-better.")
    check_one_task({result.name: result.task for result in results})
    measures = common_measures(results, options.metrics)
    subjects = [Subject((measure.name,), measure.higher_is_better) for measure in measures]
    directions = directions_of(subjects, options.directions)
    entries = {way.of(measure): entries_of(results, measure) for way, measure in zip(directions, measures, strict=True)}
    given = [
        f"--{key}"
        for part in (options.roles, options.reading)
        for key, value in vars(part).items()
        if value not in (None, ())
    ]
    return entries, [unused_option(given, "saved results are no tables")] if given else []
