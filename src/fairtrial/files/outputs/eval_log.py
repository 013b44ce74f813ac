"""What the logs of lm-evaluation-harness and Inspect have in common: scored samples, in tasks."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.record import Notice
from fairtrial.files.outputs.source import Source, constant
from fairtrial.files.values.cells import Cells

PROMPT = "prompt"


@dataclass(frozen=True)
class Sample:
    id: str
    place: str
    scores: dict[str, float]
    shared: dict[str, Any]
    fields: dict[str, Any]


@dataclass(frozen=True)
class Log:
    name: str
    format: str
    task: str
    samples: list[Sample]
    notices: list[Notice] = field(default_factory=list)


def source_of(name: str, logs: Sequence[Log]) -> Source:
    """The logs are the tasks of one run."""
    tasks: dict[str, Log] = {}
    faults: dict[str, str] = {}
    for log in logs:
        if (earlier := tasks.setdefault(log.task, log)) is not log:
            raise InputError(
                f'{earlier.name} and {log.name} are both of task "{log.task}". Keep one; or, if they are runs with '
                "different seeds, give each as NAME=FILE with the same NAME."
            )
        for metric in dict.fromkeys(metric for sample in log.samples for metric in sample.scores):
            if lacking := [sample for sample in log.samples if not math.isfinite(sample.scores.get(metric, math.nan))]:
                faults[metric] = (
                    f'{lacking[0].place} has no score for "{metric}" that is a number. Score it again, since '
                    "it is neither dropped nor counted as 0, or pick another --metric."
                )
    rows = [(task, sample) for task, log in sorted(tasks.items()) for sample in log.samples]

    def cells(values: Any) -> Cells:
        return Cells(values, lambda at: rows[at][1].place)

    def keys(part: str) -> list[str]:
        return list(dict.fromkeys(key for _, sample in rows for key in getattr(sample, part)))

    columns = {key: [sample.fields.get(key) for _, sample in rows] for key in keys("fields")} | {
        "task": [task for task, _ in rows]
    }
    return Source(
        name,
        logs[0].format,
        {key: cells(np.array([sample.scores.get(key, math.nan) for _, sample in rows])) for key in keys("scores")},
        [sample.id if len(tasks) == 1 else f"{task}/{sample.id}" for task, sample in rows],
        {key: cells([_canonical(sample.shared.get(key)) for _, sample in rows]) for key in keys("shared")},
        {key: constant(cells(values)) for key, values in columns.items()},
        tuple(notice for log in logs for notice in log.notices),
        faults,
    )


def plain_fields(record: object) -> dict[str, Any]:
    return (
        {key: value for key, value in record.items() if isinstance(value, str | int | float)}
        if isinstance(record, dict)
        else {}
    )


def _canonical(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
