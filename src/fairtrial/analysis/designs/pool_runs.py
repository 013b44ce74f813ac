"""Results of `run` on single tables, as scores on many data sets."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairtrial.analysis.assemble import Compared, for_each_metric, record_of
from fairtrial.analysis.claims import Claim
from fairtrial.analysis.designs.on_datasets import rank_systems, with_cliques
from fairtrial.analysis.designs.on_folds import Measure
from fairtrial.core.errors import InputError, choose
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging
from fairtrial.core.record import Notice, Part, Record
from fairtrial.core.wording import listing
from fairtrial.files.tables.score_tables import Entry, ScoreTable


def dataset_names(sources: Sequence[str]) -> list[str]:
    """The files' stems, or as much more as tells them apart."""
    for names in ([Path(source).stem for source in sources], list(sources)):
        if len(set(names)) == len(names):
            return names
    return [f"{Path(source).stem} {number}" for number, source in enumerate(sources, 1)]


def check_one_task(tasks: dict[str, str]) -> None:
    """`tasks` maps each data set to its task."""
    usual = Counter(tasks.values()).most_common(1)[0][0]
    if odd := [name for name, task in tasks.items() if task != usual]:
        raise InputError(
            f"{odd[0]} is a {tasks[odd[0]]}, but {next(name for name in tasks if name not in odd)} is a "
            f"{usual}. No metric "
            "scores both, so learners cannot be ranked across them. Run each kind on its own, or pass --task."
        )


def parts_of(record: Record, place: str) -> list[Part]:
    if record.datasets:
        return list(record.datasets)
    if record.kind == "rank":
        raise InputError(f"{place} is itself a ranking. Give the scores or the runs that it was made from.")
    return [
        Part(str(record.data.get("source", place)), record.n, record.groups, record.metrics, record.data, record.plan)
    ]


def common_measures(parts: Sequence[Part], asked: Sequence[str] = ()) -> list[Measure]:
    common = {
        metric.name: metric
        for metric in parts[0].metrics
        if all(metric.name in (other.name for other in part.metrics) for part in parts)
    }
    if not common:
        raise InputError(
            f"{listing(part.name for part in parts)} have no metric in common. Run them with the same --metric."
        )
    chosen = [choose(name, common, "Not every result has the metric") for name in asked] or list(common)
    return [Measure(name, common[name].higher_is_better) for name in chosen]


def entries_of(parts: Sequence[Part], measure: Measure) -> list[Entry]:
    return [
        (part.name, system.name, float("nan") if system.score is None else system.score)
        for part in parts
        for metric in part.metrics
        if metric.name == measure.name
        for system in metric.systems
    ]


def ranking_record(
    tables: dict[Measure, ScoreTable],
    source: str,
    judging: Judging,
    claims: Sequence[Claim],
    notices: Sequence[Notice] = (),
) -> Record:
    judgings = for_each_metric(judging)
    drafts = [rank_systems(measure, table, next(judgings)) for measure, table in tables.items()]
    measure, first = next(iter(tables.items()))
    data = {"source": source, "datasets": first.datasets}
    fixed_by = {
        "data": digest(*(part for table in tables.values() for part in (table.systems, table.scores))),
        "better": "higher" if measure.higher_is_better else "lower",
    }
    record = with_cliques(
        record_of(
            Compared("rank", "general", len(first.datasets), None, data, fixed_by), drafts, judging, claims, notices
        )
    )
    return dataclasses.replace(
        record, details={"scores": dict(zip(first.systems, first.scores.T.tolist(), strict=True))}
    )
