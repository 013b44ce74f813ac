"""The steps of `rank`."""

from typing import Any

import pandas as pd

from fairtrial.analysis.across_datasets import (
    check_one_task,
    common_measures,
    datasets_in,
    entries_of,
    named_by_data,
    ranking_record,
)
from fairtrial.analysis.claims import settled
from fairtrial.analysis.drafts import Measure
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import RankOptions
from fairtrial.core.results.header import Header
from fairtrial.core.wording import listing
from fairtrial.files.paths import is_path
from fairtrial.files.tables.score_tables import Entry, read_entries
from fairtrial.inputs.score_table import score_table
from fairtrial.metrics.registry import is_loss
from fairtrial.store.results import is_result, load_record, result_file
from fairtrial.workflows.write_out import Outcome, check_destination, write_out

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
    entries, notices = (_from_results(sources, options), []) if all(saved) else _from_tables(sources, options)
    place = listing(paths, 3) or "the table"
    tables = {
        measure: score_table(scores, place, notices, drop_incomplete=options.drop_incomplete)
        for measure, scores in entries.items()
    }
    judging, claims = settled(options.judging, next(iter(tables.values())).systems)
    return write_out(ranking_record(tables, place, judging, claims), options.destination)


def _from_tables(sources: list[Any], options: RankOptions) -> tuple[Entries, list[Notice]]:
    entries, notices = [], []
    for source in sources:
        found, remarks = read_entries(source, options.roles, options.reading)
        entries += found
        notices += remarks
    name = options.metrics[0] if options.metrics else options.roles.value or "score"
    lower_is_better = (
        is_loss(name) if options.directions.lower_is_better is None else options.directions.lower_is_better
    )
    return {Measure(name, not lower_is_better): entries}, notices


def _from_results(sources: list[Any], options: RankOptions) -> Entries:
    if options.directions.lower_is_better:
        raise InputError("Saved results know which way is better. Leave out --lower-is-better.")
    results = []
    for number, source in enumerate(sources, 1):
        if is_path(source):
            results += datasets_in(load_record(source), str(source))
        else:
            results += datasets_in(source, f"result {number}")
    results = named_by_data(results)
    check_one_task({result.name: result.task for result in results})
    return {measure: entries_of(results, measure) for measure in common_measures(results, options.metrics)}
