"""The logs of one run as rows: one score for each item and metric, over all tasks."""

import contextlib
import dataclasses
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.files.outputs.eval_log import UNNAMED, Log, Sample, Total
from fairtrial.files.outputs.rows import Declared, Rows, constant
from fairtrial.files.values.cells import Cells
from fairtrial.metrics.attempts import TALLY, mean_of_attempts, reducer_named, tally, unscored
from fairtrial.metrics.metric import UndefinedScoreError
from fairtrial.metrics.summaries import ratio_metric

TASK = "task"
"""The column that names each item's task."""
CLUSTER = "declared cluster"
"""The column of the groups that logs declare. An item of any other log is a group by itself."""
_ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]+>")
"""Python writes it into the text of an object, such as an image. It differs from run to run."""


@dataclass(frozen=True, eq=False)
class _Scores:
    """One metric on the items of one task."""

    values: Floats
    tally: Any
    declared: Declared


def rows_of_logs(logs: Sequence[Log], *, name_tasks: bool) -> Rows:
    """`name_tasks`: an id starts with its task."""
    tasks = _by_task(logs)
    items = {task: _attempts_by_item(log) for task, log in tasks.items()}
    scored = {task: _scored(log, items[task]) for task, log in tasks.items()}
    rows = [(task, attempts[0]) for task in tasks for attempts in items[task]]
    samples = [sample for _, sample in rows]

    def cells(values: Any) -> Cells:
        return Cells(values, lambda at: samples[at].place)

    values, tallies, declared = {}, {}, {}
    for key in dict.fromkeys(key for scores in scored.values() for key in scores):
        parts = [scored[task].get(key) or _absent(len(items[task])) for task in tasks]
        values[key] = cells(np.concatenate([part.values for part in parts]))
        tallies[key] = np.concatenate([part.tally for part in parts])
        declared[key] = _over_tasks([scores[key].declared for scores in scored.values() if key in scores])
    shared = _columns([sample.shared for sample in samples])
    columns = _columns([sample.fields for sample in samples]) | {TASK: [task for task, _ in rows]}
    if any(log.group for log in logs):
        columns[CLUSTER] = [_cluster(tasks[task], sample) for task, sample in rows]
    return Rows(
        _name(logs),
        logs[0].format,
        values,
        [f"{task}/{sample.id}" if name_tasks else sample.id for task, sample in rows],
        {key: cells(list(map(_canonical, each))) for key, each in shared.items()},
        {key: constant(cells(each)) for key, each in columns.items()},
        tuple(notice for log in tasks.values() for notice in log.notices),
        declared=declared,
        tallies=tallies,
    )


def _cluster(log: Log, sample: Sample) -> str:
    label = sample.fields.get(log.group or "")
    return f"{log.task}: item {sample.id}" if label is None else f"{log.task}: {log.group} {label}"


def _name(logs: Sequence[Log]) -> str:
    first = logs[0]
    place = first.name if len(logs) == 1 else str(Path(first.name).parent)
    return place if first.system is None else f'"{first.system}" in {place}'


def _by_task(logs: Sequence[Log]) -> dict[str, Log]:
    seen: dict[str, Log] = {}
    for log in logs:
        if (other := seen.setdefault(log.test_set, log)) is log:
            continue
        if log.task == UNNAMED:
            raise InputError(
                f"Nothing says which tasks {other.name} and {log.name} are of. "
                "Put the run's results.json beside them, or compare one task at a time."
            )
        raise InputError(
            f'{other.name} and {log.name} are both of task "{log.task}". Keep one; or, if they are runs '
            "with different seeds, give each as NAME=FILE with the same NAME."
        )
    return {log.task: log for log in sorted(logs, key=lambda log: log.task)}


def _attempts_by_item(log: Log) -> list[list[Sample]]:
    attempts: dict[str, list[Sample]] = {}
    for sample in log.samples:
        attempts.setdefault(sample.id, []).append(sample)
    return list(attempts.values())


def _absent(items: int) -> _Scores:
    return _Scores(np.full(items, math.nan), np.zeros(items, TALLY), Declared())


def _scored(log: Log, items: list[list[Sample]]) -> dict[str, _Scores]:
    found = {}
    for key in dict.fromkeys(key for sample in log.samples for key in sample.scores):
        scores = _reduced(log, key, items)
        notices = [*scores.declared.notices, *_against_totals(log, key, items, scores)]
        known = key in log.reductions or reducer_named(reducer := scores.declared.reducer) is not None
        if not known and scores.tally["asked"].max() > 1:
            message = (
                f'{log.name}: the epochs of each sample were averaged, though the log reduces them by "{reducer}".'
            )
            notices.append(Notice("epochs-averaged", message))
        found[key] = dataclasses.replace(scores, declared=dataclasses.replace(scores.declared, notices=tuple(notices)))
    return found


def _reduced(log: Log, key: str, items: list[list[Sample]]) -> _Scores:
    declared = log.declared.get(key, Declared())
    each = [[sample.scores[key] for sample in item if key in sample.scores] for item in items]
    owners = np.repeat(np.arange(len(items)), list(map(len, each)))
    counts = tally(np.array([score for attempts in each for score in attempts]), owners, len(items))
    counts["size"] = [item[0].sizes.get(key, 0) for item in items]
    reduce = reducer_named(declared.reducer) or mean_of_attempts

    def reduced(attempts: list[float], stand_in: float = math.nan) -> float:
        given = [stand_in if math.isnan(score) else score for score in attempts]
        given = [score for score in given if not math.isnan(score)]
        return reduce(given, len(attempts)) if given else math.nan

    own, ours = log.reductions.get(key, {}), list(map(reduced, each))
    values = [own.get(item[0].id, score) for item, score in zip(items, ours, strict=True)]
    # Where the tool reduces in a way that we cannot repeat, nothing can be put in for an unscored attempt.
    repeatable = np.allclose(values, ours, equal_nan=True)
    for at in np.flatnonzero(unscored(counts)).tolist():
        if repeatable or items[at][0].id not in own:
            counts["if_0"][at], counts["if_1"][at] = reduced(each[at], 0), reduced(each[at], 1)
        else:
            counts["if_0"][at] = counts["if_1"][at] = values[at]
    return _Scores(np.array(values, dtype=float), counts, declared)


def _against_totals(log: Log, key: str, items: list[list[Sample]], scores: _Scores) -> Iterator[Notice]:
    for total in log.totals:
        ours = _our_total(log, total, items, scores) if total.metric == key else None
        if ours is not None and not math.isclose(ours, total.value, rel_tol=1e-5, abs_tol=1e-9):
            within = "".join(f" in {field} {value}" for field, value in total.within.items() if value is not None)
            yield Notice(
                "totals-differ",
                f"{_name([log])} reports {total.value:.6g} for {'the sum of ' if total.summed else ''}{key}{within}, "
                f"but its items give {ours:.6g}, which is what counts here. The tool may convert or sum up the scores "
                "in its own way, or items may have been removed.",
            )


def _our_total(log: Log, total: Total, items: list[list[Sample]], scores: _Scores) -> float | None:
    if total.summed:
        return float(np.nansum([sample.scores.get(total.metric, 0) for sample in log.samples]))
    within = [all(item[0].fields.get(field) == value for field, value in total.within.items()) for item in items]
    rows = np.isfinite(scores.values) & within
    if not rows.any():
        return None
    if scores.declared.ratio is None:
        return float(scores.values[rows].mean())
    metric = ratio_metric(total.metric, scores.declared.ratio)
    with contextlib.suppress(UndefinedScoreError):
        return metric.score(Items(scores.tally["size"][rows], scores.values[rows]))
    return None


def _over_tasks(parts: Sequence[Declared]) -> Declared:
    return dataclasses.replace(
        parts[0],
        higher_is_better=frozenset[bool]().union(*(part.higher_is_better for part in parts)),
        reducer=" and ".join(dict.fromkeys(part.reducer for part in parts)),
        fault=next((part.fault for part in parts if part.fault), None),
        notices=tuple(notice for part in parts for notice in part.notices),
    )


def _columns(records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _canonical(value: object) -> str:
    return _ADDRESS.sub(">", value if isinstance(value, str) else json.dumps(value, sort_keys=True))
