"""The logs of one run as a source: one score for each item and metric, over all tasks."""

import dataclasses
import json
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.files.outputs.eval_log import Log, Sample
from fairtrial.files.outputs.source import Source, constant
from fairtrial.files.values.cells import Cells

TASK = "task"
"""The column that names each item's task."""


def source_of_logs(logs: Sequence[Log]) -> Source:
    tasks: dict[str, Log] = {}
    for log in map(_one_sample_an_item, logs):
        if log.task in tasks:
            raise InputError(
                f'{tasks[log.task].name} and {log.name} are both of task "{log.task}". Keep one; or, if they are runs '
                "with different seeds, give each as NAME=FILE with the same NAME."
            )
        tasks[log.task] = log
    rows = [(task, sample) for task, log in sorted(tasks.items()) for sample in log.samples]
    samples = [sample for _, sample in rows]

    def cells(values: Any) -> Cells:
        return Cells(values, lambda at: samples[at].place)

    scores = _columns([sample.scores for sample in samples], math.nan)
    shared = _columns([sample.shared for sample in samples], None)
    columns = _columns([sample.fields for sample in samples], None) | {TASK: [task for task, _ in rows]}
    return Source(
        logs[0].name if len(logs) == 1 else str(Path(logs[0].name).parent),
        logs[0].format,
        {key: cells(np.array(values)) for key, values in scores.items()},
        [sample.id if len(tasks) == 1 else f"{task}/{sample.id}" for task, sample in rows],
        {key: cells(list(map(_canonical, values))) for key, values in shared.items()},
        {key: constant(cells(values)) for key, values in columns.items()},
        tuple(notice for log in tasks.values() for notice in log.notices),
        {metric: fault for log in tasks.values() for metric, fault in _faults(log).items()},
        declared=_declared(logs),
    )


def _declared(logs: Sequence[Log]) -> dict[str, set[bool]]:
    found: dict[str, set[bool]] = {}
    for log in logs:
        for metric, higher in log.higher_is_better.items():
            found.setdefault(metric, set()).add(higher)
    return found


def _one_sample_an_item(log: Log) -> Log:
    """Several attempts at an item count as their mean."""
    attempts: dict[str, list[Sample]] = {}
    for sample in log.samples:
        attempts.setdefault(sample.id, []).append(sample)
    if len(attempts) == len(log.samples):
        return log
    notices = list(log.notices)
    if log.reducers not in ([], ["mean"]):
        message = f"{log.name}: the epochs of each sample were averaged, though the log reduces them by {log.reducers}."
        notices.append(Notice("epochs-averaged", message))
    return dataclasses.replace(log, samples=list(map(_averaged, attempts.values())), notices=notices)


def _averaged(attempts: Sequence[Sample]) -> Sample:
    scores = _columns([attempt.scores for attempt in attempts], math.nan)
    return dataclasses.replace(attempts[0], scores={key: statistics.fmean(values) for key, values in scores.items()})


def _faults(log: Log) -> dict[str, str]:
    """Why each metric that some sample lacks cannot be used."""
    faults = {}
    for metric, scores in _columns([sample.scores for sample in log.samples], math.nan).items():
        if not np.isfinite(scores).all():
            faults[metric] = (
                f'{log.samples[np.isfinite(scores).argmin()].place} has no score for "{metric}" that is a number. '
                "Score it again, since it is neither dropped nor counted as 0, or pick another --metric."
            )
    return faults


def _columns(records: Sequence[dict[str, Any]], absent: object) -> dict[str, list[Any]]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key, absent) for record in records] for key in keys}


def _canonical(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
