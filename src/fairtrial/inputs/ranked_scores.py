"""Tables of scores on many data sets, as `rank` reads them: each metric with its direction and its scores."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.errors import InputError, choose
from fairtrial.core.factor import ABSENT, Factor, count_distinct
from fairtrial.core.notices import Notice
from fairtrial.core.options import Directions, RankOptions, Reading, ScoreRoles, columns_in, mentioned
from fairtrial.core.results.details import StepCurve
from fairtrial.core.results.facts import ColumnRole
from fairtrial.core.wording import listing
from fairtrial.files.outputs.registry import TABLE
from fairtrial.files.outputs.rows import Rows, rows_of_table
from fairtrial.files.tables.formats import read_table
from fairtrial.files.tables.summary_rows import without_summary_rows
from fairtrial.files.values.cells import in_column
from fairtrial.inputs.dataset_scores import DatasetScores
from fairtrial.inputs.gaps import numbers_or_gaps
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.datasets import dataset_columns, settle_datasets
from fairtrial.inputs.roles.metric_column import metrics_in, several_metrics
from fairtrial.metrics.direction import Subject, all_negative, directions_of, which_way
from fairtrial.metrics.metric import Measure
from fairtrial.metrics.score_names import shared_name


@dataclass(frozen=True, eq=False)
class RankedScores:
    by_measure: dict[Measure, DatasetScores]
    notices: Sequence[Notice] = ()
    roles: tuple[ColumnRole, ...] = ()
    curves: Mapping[str, StepCurve] = dataclasses.field(default_factory=dict)


def open_scores(source: Any, flags: ScoreRoles, reading: Reading) -> Rows:
    expected = mentioned(
        flags.system, flags.dataset, flags.value, flags.by, flags.ignore, flags.step, columns_in(flags.where)
    )
    flat = _index_as_column(source, long=bool(flags.system))
    table = read_table(flat, dataclasses.replace(reading, expected=expected))
    if table.matrix is not None:
        cells = pd.DataFrame({name: table.column(name) for name in table.names})
        table = dataclasses.replace(table, cells=cells, matrix=None, matrix_names=())
    naming = [table.find(flags.dataset)] if flags.dataset is not None else dataset_columns(table.names)
    if not (naming or flags.system or flags.value):
        naming = [name for name in table.names if in_column(table, name).numeric_share() < 0.5][:1]
    is_long = bool(flags.system or flags.value)
    return rows_of_table(without_summary_rows(table, naming=naming or (() if is_long else None)), TABLE)


def _index_as_column(source: Any, *, long: bool) -> Any:
    if isinstance(source, Mapping) and all(isinstance(column, Mapping) for column in source.values()):
        source = pd.DataFrame(source)
    if not isinstance(source, pd.DataFrame):
        return source
    index = source.index
    if index.nlevels > 1:
        if long or all(index.names):
            return source.reset_index()
        # The first level names the data set, and the others count its repeats.
        index = index.get_level_values(0).astype(str)
    if not isinstance(index, pd.RangeIndex) and (index.name or index.dtype.kind == "O") and index.name not in source:
        return source.set_axis(index).rename_axis(index=index.name or "name").reset_index()
    return source


def ranked_scores(tables: Sequence[Rows], options: RankOptions) -> RankedScores:
    settled = [settle_datasets(rows, options.roles) for rows in tables]
    accounts = [account for account, _, _ in settled]
    ignored = [name for name in options.roles.ignore if all(name in lacking for _, _, lacking in settled)]
    parts: dict[str, list[tuple[DatasetScores, Factor | None]]] = {}
    for account in accounts:
        for name, own in _by_metric(account).items():
            parts.setdefault(name if len(account.values) > 1 or several_metrics(account) else "", []).append(own)
    if "" in parts:
        parts = {name or _name_of_scores(accounts): each for name, each in parts.items()}
    parts = _asked_for(parts, options.metrics)
    stacked = {name: DatasetScores.stacked([scores for scores, _ in each]) for name, each in parts.items()}
    mixed = {
        name: Factor.stacked([metrics for _, metrics in each if metrics is not None])
        for name, each in parts.items()
        if all(metrics is not None for _, metrics in each)
    }
    by_measure, notices = _directed(stacked, mixed, accounts, options)
    notices = [*(notice for one in accounts for notice in (*one.rows.notices, *one.notices)), *notices]
    roles = {entry.column: entry for account in reversed(accounts) for entry in account.report()}
    order = dict.fromkeys(entry.column for account in accounts for entry in account.report())
    return RankedScores(
        {measure: scores.without(ignored, tables[0].columns) for measure, scores in by_measure.items()},
        notices,
        tuple(roles[name] for name in order),
        settled[0][1],
    )


def _name_of_scores(accounts: Sequence[Account]) -> str:
    names = {account.measure or account.values[0] for account in accounts}
    return names.pop() if len(names) == 1 else shared_name(sorted(names), of_columns=False) or "score"


def _by_metric(account: Account) -> dict[str, tuple[DatasetScores, Factor | None]]:
    """Each set of scores. Where the metric differs from one data set to the next, they come with each row's."""

    def labels(column: str, what: str) -> Factor:
        if ((coded := account.rows.coded(column)).codes == ABSENT).any():
            account.cells(column).filled(what)
        return coded

    (dataset,), by = account.having("dataset"), account.having("by")
    datasets, systems = labels(dataset, "data set"), labels(str(account.system), "system")
    level = labels(by[0], "--by value") if by else None
    each = {
        name: DatasetScores(datasets, systems, numbers_or_gaps(account.cells(name)), level) for name in account.values
    }
    if (column := several_metrics(account)) is None:
        return {name: (scores, None) for name, scores in each.items()}
    ((value, scores),), metrics = each.items(), account.rows.coded(column)
    known = metrics.codes != ABSENT
    if (unnamed := ~known & np.isfinite(scores.scores)).any():
        raise InputError(
            f'{account.table.place(int(unnamed.argmax()))} has a score and no "{column}". Name its metric.'
        )
    if count_distinct(datasets.codes[known], metrics.codes[known]) == count_distinct(datasets.codes[known]):
        return {value: (scores, account.labels(column))}
    rows = {name: np.flatnonzero(metrics.codes == metrics.labels.index(name)) for name in metrics_in(account, column)}
    return {name: (scores.take(own), None) for name, own in rows.items()}


def _asked_for(parts: dict[str, Any], asked: Sequence[str]) -> dict[str, Any]:
    """`--metric` picks among several metrics, and names a single one."""
    if len(parts) > 1:
        return {
            name: parts[name] for name in (choose(one, parts, "The scores have no metric") for one in asked)
        } or parts
    if len(asked) > 1:
        raise InputError(f"--metric names {len(asked)} metrics, and the table has one score. Give one.")
    return {asked[0]: next(iter(parts.values()))} if asked else parts


def _directed(
    stacked: Mapping[str, DatasetScores], mixed: Mapping[str, Factor], accounts: Sequence[Account], options: RankOptions
) -> tuple[dict[Measure, DatasetScores], list[Notice]]:
    if mixed:
        ((name, scores),) = stacked.items()
        return _across_metrics(name, scores, mixed[name], options.directions)
    column = (_name_of_scores(accounts),) if len(stacked) == 1 else ()
    subjects = [
        Subject(
            (name, *column),
            accounts[0].higher_is_better,
            negative=all_negative([scores.scores]),
            aliases=("score",) * bool(column),
        )
        for name, scores in stacked.items()
    ]
    directions = directions_of(subjects, options.directions)
    by_measure = {
        way.of(Measure(name, True)): scores for way, (name, scores) in zip(directions, stacked.items(), strict=True)
    }
    return by_measure, [notice for way in directions for notice in way.notices]


def _across_metrics(
    name: str, scores: DatasetScores, metrics: Factor, said: Directions
) -> tuple[dict[Measure, DatasetScores], list[Notice]]:
    """Each data set has its own metric. Where they run different ways, the losses count with the opposite sign."""
    codes = {label: code for code, label in enumerate(metrics.labels) if label}
    subjects = [
        Subject((label,), negative=all_negative([scores.scores[metrics.codes == code]]), aliases=(name,))
        for label, code in codes.items()
    ]
    directions = dict(zip(codes, directions_of(subjects, said), strict=True))
    if unknown := [label for label, way in directions.items() if way.certainty == "unknown"]:
        raise which_way(unknown[0], "A ranking across several metrics")
    losses = [label for label, way in directions.items() if not way.higher_is_better]
    note = f"Each data set has its own metric: {listing(codes, 6)}."
    if 0 < len(losses) < len(codes):
        signs = np.where(np.isin(metrics.codes, [codes[label] for label in losses]), -1, 1)
        scores = dataclasses.replace(scores, scores=scores.scores * signs)
        note += f" Lower is better for {listing(losses, 6)}, so there a score counts with the opposite sign."
    measure = Measure(name, len(losses) < len(codes), note=note)
    return {measure: scores}, [notice for way in directions.values() for notice in way.notices]
