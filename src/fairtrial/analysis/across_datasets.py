"""Results of `run` on single tables, as scores on many data sets."""

import dataclasses
import functools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairtrial.analysis.claims import Claim
from fairtrial.analysis.clustering import ItemChecks, grouping_doubt, if_grouped, level_for, of_column
from fairtrial.analysis.dependence import Estimand
from fairtrial.analysis.designs.datasets import ManyDatasets, table_of, with_cliques
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.judge_panels import judge_panels
from fairtrial.analysis.metric_drafts import drafts_of
from fairtrial.core.errors import InputError, choose
from fairtrial.core.factor import Factor
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.facts import PlanFacts
from fairtrial.core.results.judged import Fitted, RankRecord, RunRecord, TablePart
from fairtrial.core.results.record import Record, metrics_of
from fairtrial.core.wording import listing
from fairtrial.inputs.compared import Compared, Judgeable
from fairtrial.inputs.dataset_scores import DatasetPanel, DatasetScores
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.possible_groups import PossibleGroups, possible_groups_among
from fairtrial.metrics.metric import Certainty, Measure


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


@dataclass(frozen=True)
class OnDataset:
    """What one result found on one data set."""

    name: str
    digest: str
    """The same for results on the same data."""
    task: str
    metrics: tuple[Comparison, ...]
    part: TablePart | None = None
    """The whole of it, if it is a run on a table."""


def datasets_in(record: Record, place: str) -> list[OnDataset]:
    if isinstance(record, RankRecord):
        if not record.datasets:
            raise InputError(f"{place} is itself a ranking. Give the scores or the runs that it was made from.")
        return list(map(on_table, record.datasets))
    if isinstance(record, Fitted):
        found = on_table(
            TablePart(record.data["source"], record.n, record.groups, record.metrics, record.data, record.plan)
        )
        return [found if isinstance(record, RunRecord) else dataclasses.replace(found, part=None)]
    if any(system.dropped_at for metric in metrics_of(record) for system in metric.systems):
        raise InputError(f"{place} is a race, whose dropped systems were scored on fewer items. Rank full evaluations.")
    return [OnDataset(place, place, "comparison of outputs", metrics_of(record))]


def on_table(part: TablePart) -> OnDataset:
    return OnDataset(part.name, part.data["digest"], part.data["task"], part.metrics, part)


def with_parts(record: RankRecord, results: Sequence[OnDataset]) -> RankRecord:
    """Where each data set had one run, all by one plan, the ranking keeps their standard errors and verdicts."""
    ranked = [result for result in results if result.name in record.data["datasets"]]
    parts = [dataclasses.replace(result.part, name=result.name) for result in ranked if result.part]
    turned = any(
        found.higher_is_better != metric.higher_is_better
        for metric in record.metrics
        for part in parts
        for found in part.metrics
        if found.name == metric.name
    )
    if not len(parts) == len(ranked) == record.n or len({_but_for_repeats(part.plan) for part in parts}) > 1 or turned:
        return record
    return dataclasses.replace(record, datasets=tuple(parts))


def _but_for_repeats(plan: PlanFacts) -> str | int:
    """The default plan has fewer repeats on a large table."""
    return plan["folds"] if plan["kind"] == "folds" and "given" not in plan else plan["name"]


def named_by_data(results: Sequence[OnDataset]) -> list[OnDataset]:
    """Results on the same data are repeats; results on different data never are, whatever their files are called."""
    names = {result.digest: Path(result.name).name for result in reversed(results)}
    if len(set(names.values())) < len(names):
        names = {key: f"{name} ({key})" for key, name in names.items()}
    return [dataclasses.replace(result, name=names[result.digest]) for result in results]


def common_measures(parts: Sequence[OnDataset], asked: Sequence[str] = ()) -> list[Measure]:
    common = {
        metric.name: metric
        for metric in parts[0].metrics
        # A score that can miss its ideal on either side has no ranks.
        if metric.ideal is None and all(metric.name in (other.name for other in part.metrics) for part in parts)
    }
    if not common:
        raise InputError(
            f"{listing(part.name for part in parts)} have no metric in common. Run them with the same --metric."
        )
    chosen = [choose(name, common, "Not every result has the metric") for name in asked] or list(common)
    return [_measure(common[name]) for name in chosen]


def _measure(metric: Comparison) -> Measure:
    certainty: Certainty = "unknown" if metric.higher_is_better is None else "known"
    return Measure(metric.name, not metric.lower_is_better, certainty=certainty, label=metric.label)


def scores_on_datasets(parts: Sequence[OnDataset], measure: Measure) -> DatasetScores:
    found = [
        (part, system)
        for part in parts
        for metric in part.metrics
        if metric.name == measure.name
        for system in metric.systems
    ]
    return DatasetScores(
        Factor.of(part.name for part, _ in found),
        Factor.of(system.name for _, system in found),
        np.array([math.nan if system.score is None else system.score for _, system in found]),
    )


def direction_of(measure: Measure) -> str:
    """For the signature."""
    if measure.certainty == "unknown":
        return "unknown"
    return "higher" if measure.higher_is_better else "lower"


def as_ranked(each: Sequence[DatasetPanel], notices: Sequence[Notice] = ()) -> Compared[Panel]:
    first, panels = each[0], [one.panel for one in each]
    tables = list(map(table_of, panels))
    fixed_by = {
        "data": digest(*(part for panel, table in zip(panels, tables, strict=True) for part in (panel.systems, table))),
        "better": direction_of(first.panel.measure),
    }
    return Compared(panels, "rank", "general", len(first.datasets), None, fixed_by, notices, first.levels)


def ranking_record(
    each: Sequence[DatasetPanel],
    source: str,
    judging: Judging,
    claims: Sequence[Claim],
    notices: Sequence[Notice] = (),
    readings: Sequence[OtherReading[Panel]] = (),
) -> RankRecord:
    first = each[0]
    judged = judge_panels(as_ranked(each, notices), ManyDatasets(), judging, claims, readings=readings)
    verdicts = dataclasses.replace(
        judged.verdicts,
        metrics=tuple(map(with_cliques, judged.verdicts.metrics)),
        details={"scores": dict(zip(first.panel.systems, table_of(first.panel).T.tolist(), strict=True))},
    )
    return RankRecord(**vars(verdicts), data={"source": source, "datasets": first.datasets}, by=judged.by)


def if_datasets_are_related(
    each: Sequence[DatasetPanel], traits: Mapping[str, Mapping[str, str]]
) -> Iterator[OtherReading[Panel]]:
    """For each column without a role by which the systems' ranks cluster."""
    first = each[0]
    alike = [one.panel for one in each if one.datasets == first.datasets]
    of_rows = {
        name: Factor.of(labels[dataset] for dataset in first.datasets).take(first.panel.unit_of_each)
        for name, labels in traits.items()
    }
    columns = possible_groups_among(
        {name: labels for name, labels in of_rows.items() if 3 <= len(labels.labels) < len(first.datasets)},
        [level.among for level in first.levels[:1]],
        Factor.of(first.datasets).take(first.panel.unit_of_each),
    )

    def clustered(groups: PossibleGroups, panel: Panel) -> set[Estimand]:
        if panel not in alike:
            return set()
        table = table_of(panel)
        ranks = np.sign(table[:, :, None] - table[:, None, :]).sum(axis=2)
        parts = ItemChecks(
            Panel.of_scores(panel.measure, dict(zip(panel.systems, ranks.T, strict=True))), may_be_restated=False
        )
        of_datasets = np.zeros(len(ranks), dtype=np.intp)
        of_datasets[panel.unit_of_each] = groups.codes
        # Ranks show a clustering less readily than scores do, so the odds of the level are raised by half.
        level = level_for(groups, columns.values())
        return parts.clustered(of_datasets, level if groups.are_fixed_parts else 3 * level / (2 + level))

    for name, groups in columns.items():
        doubt = grouping_doubt(name, groups, such_as="families of related data sets")
        yield of_column(
            if_grouped(doubt, ManyDatasets(), groups.codes, functools.partial(clustered, groups)), name, groups
        )


def if_failures_rank_last(
    with_failures: Callable[[], Compared[Judgeable]], design: Design[Judgeable]
) -> OtherReading[Judgeable]:
    """For `--drop-incomplete`: the data sets that a system lacks may be those that it cannot do."""
    message = (
        "A verdict would not hold if each system ranked last on the data sets that it lacks. Score it there, "
        "or pass --failed-last."
    )
    compared = functools.cache(with_failures)
    return OtherReading(
        Notice("incomplete-datasets", message),
        lambda found: [drafts_of(design, found.judging, compared(), found.place)],
    )
