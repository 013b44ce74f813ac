"""The steps of `rank`."""

from typing import Any

import pandas as pd

from fairtrial.analysis.across_datasets import (
    OnDataset,
    check_one_task,
    common_measures,
    datasets_in,
    named_by_data,
    ranking_record,
    scores_on_datasets,
    with_parts,
)
from fairtrial.analysis.claims import settled
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.options import RankOptions
from fairtrial.core.results.header import Header
from fairtrial.core.wording import listing
from fairtrial.files.paths import is_path
from fairtrial.inputs.dataset_scores import DatasetScores, dataset_panel, read_scores
from fairtrial.metrics.direction import Subject, all_negative, directions_of
from fairtrial.metrics.metric import Measure
from fairtrial.metrics.score_names import shared_loss
from fairtrial.store.results import is_result, load_record, result_file
from fairtrial.workflows.write_out import Outcome, check_destination, unused_force, write_out

_Scores = dict[Measure, DatasetScores]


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
    by_measure, notices = _from_results(results, options) if results else _from_tables(sources, options)
    notices += unused_force(options.destination)
    place = listing(paths, 3) or "the table"
    each = [
        dataset_panel(scores, measure, place, notices, drop_incomplete=options.drop_incomplete)
        for measure, scores in by_measure.items()
    ]
    judging, claims = settled(options.judging, each[0].panel.systems)
    return write_out(with_parts(ranking_record(each, place, judging, claims), results), options.destination)


def _from_tables(sources: list[Any], options: RankOptions) -> tuple[_Scores, list[Notice]]:
    read = [read_scores(source, options.roles, options.reading) for source in sources]
    found = DatasetScores.stacked([scores for scores, _ in read])
    notices = [notice for _, remarks in read for notice in remarks]
    names = [*options.metrics[:1], *filter(None, [options.roles.value])]
    if not names and (loss := shared_loss(list(found.system.labels))):
        names = ["score", loss]
    negative = all_negative([found.scores])
    subject = Subject((*names, "score"), negative=negative, nameless=not names)
    (direction,) = directions_of([subject], options.directions)
    notices += direction.notices
    if len(options.metrics) > 1:
        notices.append(unused_option([f"--metric {name}" for name in options.metrics[1:]], "a table has one score"))
    return {direction.of(Measure(subject.names[0], True)): found}, notices


def _saved_results(sources: list[Any]) -> list[OnDataset]:
    results = []
    for number, source in enumerate(sources, 1):
        if is_path(source):
            results += datasets_in(load_record(source), str(source))
        else:
            results += datasets_in(source, f"result {number}")
    return named_by_data(results)


def _from_results(results: list[OnDataset], options: RankOptions) -> tuple[_Scores, list[Notice]]:
    if options.directions.lower_is_better:
        raise InputError("Saved results know which way is better. Leave out --lower-is-better.")
    check_one_task({result.name: result.task for result in results})
    measures = common_measures(results, options.metrics)
    subjects = [Subject((measure.name,), measure.higher_is_better) for measure in measures]
    directions = directions_of(subjects, options.directions)
    by_measure = {
        way.of(measure): scores_on_datasets(results, measure) for way, measure in zip(directions, measures, strict=True)
    }
    given = [
        f"--{key}"
        for part in (options.roles, options.reading)
        for key, value in vars(part).items()
        if value not in (None, ())
    ]
    return by_measure, [unused_option(given, "saved results are no tables")] if given else []
