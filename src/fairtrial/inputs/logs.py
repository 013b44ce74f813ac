"""The logs of one run as rows: one score for each item and metric, over all tasks."""

import contextlib
import dataclasses
import functools
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.files.outputs.eval_log import UNNAMED, Log, Sample, Total, agree
from fairtrial.files.outputs.lm_eval_results import families, is_known_family
from fairtrial.files.outputs.rows import DOCUMENT, Benchmark, Declared, Rows, constant
from fairtrial.files.values.cells import Cells
from fairtrial.metrics.attempts import TALLY, Reducer, mean_of_attempts, reducer_named, tally, unscored
from fairtrial.metrics.metric import UndefinedScoreError
from fairtrial.metrics.summaries import ratio_metric

TASK, BENCHMARK = "task", "benchmark"
"""The columns that name each item's task and, among several tasks, its benchmark."""
CLUSTER, ASKED_AGAIN = "declared cluster", "document of several tasks"
"""The columns of the items that belong together. They are blank for any other."""
_AS_JSON = json.JSONEncoder(sort_keys=True, default=str).encode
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
    benchmark_of, benchmarks = _benchmarks(tasks, scored)
    owners = [task for task in tasks for _ in items[task]]
    samples = [attempts[0] for task in tasks for attempts in items[task]]

    def cells(values: Any) -> Cells:
        return Cells(values, lambda at: samples[at].place)

    def column(name: str) -> Callable[[], Cells]:
        return functools.cache(lambda: cells([sample.fields.get(name) for sample in samples]))

    values, tallies, declared = {}, {}, {}
    for key in dict.fromkeys(key for scores in scored.values() for key in scores):
        parts = [scored[task].get(key) or _absent(len(items[task])) for task in tasks]
        values[key] = cells(np.concatenate([part.values for part in parts]))
        tallies[key] = np.concatenate([part.tally for part in parts])
        declared[key] = _over_tasks([scores[key].declared for scores in scored.values() if key in scores])
    columns = {name: column(name) for name in _keys_of(sample.fields for sample in samples)}
    columns[TASK] = constant(cells(owners))
    if name_tasks:
        columns[BENCHMARK] = constant(cells(list(map(benchmark_of.__getitem__, owners))))
        columns[ASKED_AGAIN] = functools.cache(lambda: cells(_asked_again(owners, samples)))
    if any(log.group for log in logs):
        clusters = [_cluster(tasks[task], sample) for task, sample in zip(owners, samples, strict=True)]
        columns[CLUSTER] = constant(cells(clusters))
    has_texts = any(log.samples[0].texts is not None for log in logs if log.samples)
    shared = _keys_of(sample.shared for sample in samples)
    return Rows(
        _name(logs),
        logs[0].format,
        values,
        [f"{task}/{sample.id}" if name_tasks else sample.id for task, sample in zip(owners, samples, strict=True)],
        {what: cells([sample.shared.get(what) for sample in samples]) for what in shared},
        columns,
        tuple(notice for log in tasks.values() for notice in log.notices),
        declared=declared,
        tallies=tallies,
        benchmarks=benchmarks,
        logs=tuple(log.name for log in logs),
        texts=cells([_typical(one).texts for task in tasks for one in items[task]]) if has_texts else None,
    )


def _typical(attempts: Sequence[Sample]) -> Sample:
    """The one whose first score is nearest to their mean."""
    scores = np.array([next(iter(one.scores.values()), math.nan) for one in attempts])
    scored = np.flatnonzero(np.isfinite(scores))
    if not len(scored):
        return attempts[0]
    return attempts[int(scored[np.abs(scores[scored] - scores[scored].mean()).argmin()])]


def _keys_of(records: Iterable[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(itertools.chain.from_iterable(records)))


def _cluster(log: Log, sample: Sample) -> str | None:
    label = sample.fields.get(log.group or "")
    return None if label is None else f"{log.task}: {label}"


def _asked_again(tasks: Sequence[str], samples: Sequence[Sample]) -> list[str | None]:
    """The documents that several tasks ask, as with two prompts. One that recurs within a task names no item."""
    # Few documents have all their plain fields in common with another, and only those are spelt out.
    sketches = [tuple(sample.fields.values()) for sample in samples]
    counts = Counter(sketches)
    documents = [
        canonical(document) if counts[sketch] > 1 and (document := sample.shared.get(DOCUMENT)) else None
        for sample, sketch in zip(samples, sketches, strict=True)
    ]
    within = Counter(zip(tasks, documents, strict=True))
    across = Counter(document for (_, document), count in within.items() if count == 1)
    return [
        one if across[one] > 1 and within[task, one] == 1 else None for task, one in zip(tasks, documents, strict=True)
    ]


def _benchmarks(
    tasks: Mapping[str, Log], scored: dict[str, dict[str, _Scores]]
) -> tuple[dict[str, str], dict[str, Benchmark]]:
    """Each task's benchmark, and what is known of each benchmark. Subtasks that share no metric stand by themselves."""
    declared: dict[str, list[Log]] = {}
    revised = _unlike_tasks_parted(tasks.values())
    for log in tasks.values():
        declared.setdefault(revised.get(log.task) or log.benchmark or log.task, []).append(log)
    members: dict[str, list[Log]] = {}
    for name, logs in declared.items():
        members |= {name: logs} if logs[1:] and _common_keys(logs, scored) else {log.task: [log] for log in logs}
    benchmarks = {
        name: Benchmark(
            _common_keys(logs, scored),
            _joined_alike(name, logs, scored),
            tuple(dict.fromkeys(task for log in logs for task in log.absent if task not in tasks)),
            any(log.unfinished for log in logs),
            guessed=len(logs) > 1 and logs[0].benchmark_guessed and not is_known_family(name),
        )
        for name, logs in members.items()
    }
    return {log.task: name for name, logs in members.items() for log in logs}, benchmarks


def _unlike_tasks_parted(logs: Iterable[Log]) -> dict[str, str]:
    """The benchmarks of tasks that were joined for their names, though their documents or main metrics differ."""
    layouts: dict[str | None, dict[object, list[str]]] = {}
    for log in logs:
        if log.benchmark_guessed and log.samples and not any(total.tasks for total in log.totals):
            first = log.samples[0]
            document = first.shared.get(DOCUMENT)
            layout = frozenset(document if isinstance(document, dict) else ()), next(iter(first.scores), None)
            layouts.setdefault(log.benchmark, {}).setdefault(layout, []).append(log.task)
    parts = (tuple(tasks) for own in layouts.values() if len(own) > 1 for tasks in own.values())
    return {task: families(tasks).get(task, task) for tasks in parts for task in tasks}


def with_guesses_undone(rows: Rows) -> Rows:
    """Each task of a benchmark that was guessed is one by itself."""
    tasks, names = rows.columns[TASK](), rows.columns[BENCHMARK]().values
    own = [task if rows.benchmarks[name].guessed else name for task, name in zip(tasks.values, names, strict=True)]
    benchmarks = {new: rows.benchmarks[old] for new, old in zip(own, names, strict=True)}
    columns = {**rows.columns, BENCHMARK: constant(Cells(own, tasks.place))}
    return dataclasses.replace(rows, columns=columns, benchmarks=benchmarks)


def _common_keys(logs: Sequence[Log], scored: Mapping[str, Mapping[str, _Scores]]) -> tuple[str, ...]:
    """Those that the tool reports for the whole benchmark come first."""
    listed = dict.fromkeys([*(total.metric for total in logs[0].totals if total.tasks), *scored[logs[0].task]])
    return tuple(key for key in listed if all(key in scored[log.task] for log in logs))


def _joined_alike(name: str, logs: Sequence[Log], scored: dict[str, dict[str, _Scores]]) -> bool:
    """Whether each subtask counts the same. A total of the benchmark that neither way gives is a doubt."""
    first, alike = logs[0], logs[0].subtasks_alike
    for total in first.totals:
        parts = [scored[log.task][total.metric] for log in logs if total.metric in scored[log.task]]
        if set(total.tasks) != {log.task for log in logs} or len(parts) < len(logs):
            continue
        values, tallies = (
            np.concatenate(each) for each in zip(*((one.values, one.tally) for one in parts), strict=True)
        )
        by_item = _figure(
            total.metric, _Scores(values, tallies, parts[0].declared), of_totals=first.format.holds_totals
        )
        figures = [_figure(total.metric, part) for part in parts]
        if by_item is None or agree(by_item, total.value):
            continue
        if not parts[0].declared.ratio and agree(float(np.mean([one or 0 for one in figures])), total.value):
            alike = True
        else:
            doubt = _differing(f'"{name}" in {_name(logs)}', total, by_item)
            scored[first.task][total.metric] = _with_notices(parts[0], [doubt])
    return alike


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
    for key in _keys_of(sample.scores for sample in log.samples):
        scores = _reduced(log, key, items)
        notices, reducer = list(_against_totals(log, key, items, scores)), scores.declared.reducer
        if key not in log.reductions and reducer_named(reducer) is None and scores.tally["asked"].max() > 1:
            message = (
                f'{log.name}: the epochs of each sample were averaged, though the log reduces them by "{reducer}".'
            )
            notices.append(Notice("epochs-averaged", message))
        found[key] = _with_notices(scores, notices)
    return found


def _with_notices(scores: _Scores, notices: Sequence[Notice]) -> _Scores:
    declared = dataclasses.replace(scores.declared, notices=(*scores.declared.notices, *notices))
    return dataclasses.replace(scores, declared=declared)


def _reduced(log: Log, key: str, items: list[list[Sample]]) -> _Scores:
    declared = log.declared.get(key, Declared())
    owners = np.array([at for at, item in enumerate(items) for sample in item if key in sample.scores], dtype=np.intp)
    scores = np.array([sample.scores[key] for item in items for sample in item if key in sample.scores], dtype=float)
    counts = tally(scores, owners, len(items))
    if declared.ratio or log.format.holds_totals:
        counts["size"] = [item[0].sizes.get(key, 0) for item in items]
        counts["error"] = [(item[0].errors or {}).get(key, math.nan) for item in items]
    reduce = reducer_named(declared.reducer) or mean_of_attempts
    if reduce is mean_of_attempts:
        with np.errstate(invalid="ignore"):
            values = np.bincount(owners, np.nan_to_num(scores), len(items)) / counts["scored"]
    else:
        each = np.split(scores, np.cumsum(counts["asked"], dtype=np.intp)[:-1])
        values = np.array([_reduction(reduce, attempts) for attempts in each])
        for at in np.flatnonzero(unscored(counts)).tolist():
            counts["if_0"][at], counts["if_1"][at] = (_reduction(reduce, each[at], stand_in) for stand_in in (0, 1))
    if own := log.reductions.get(key):
        ours, values = values, np.array([own.get(item[0].id, one) for item, one in zip(items, values, strict=True)])
        if not np.allclose(values, ours, equal_nan=True):
            # The tool reduces in a way that we cannot repeat, so nothing can be put in for an unscored attempt.
            fixed = np.array([item[0].id in own for item in items])
            counts["if_0"][fixed] = counts["if_1"][fixed] = values[fixed]
    return _Scores(values, counts, declared)


def _reduction(reduce: Reducer, attempts: Floats, stand_in: float = math.nan) -> float:
    given = [stand_in if math.isnan(score) else score for score in attempts.tolist()]
    given = [score for score in given if not math.isnan(score)]
    return reduce(given, len(attempts)) if given else math.nan


def _against_totals(log: Log, key: str, items: list[list[Sample]], scores: _Scores) -> Iterator[Notice]:
    for total in log.totals:
        ours = _our_total(log, total, items, scores) if total.metric == key and not total.tasks else None
        if ours is not None and not any(agree(ours, theirs) for theirs in (total.value, *total.or_else)):
            yield _differing(_name([log]), total, ours)


def _differing(place: str, total: Total, ours: float) -> Notice:
    within = "".join(f" in {field} {value}" for field, value in total.within.items() if value is not None)
    return Notice(
        "totals-differ",
        f"{place} reports {total.value:.6g} for {'the sum of ' if total.summed else ''}{total.metric}{within}, "
        f"but its items give {ours:.6g}, which is what counts here. The tool may convert or sum up the scores "
        "in its own way, or items may have been removed.",
    )


def _our_total(log: Log, total: Total, items: list[list[Sample]], scores: _Scores) -> float | None:
    if total.summed:
        return float(np.nansum([sample.scores.get(total.metric, 0) for sample in log.samples]))
    if total.within:
        within = [all(item[0].fields.get(field) == value for field, value in total.within.items()) for item in items]
        scores = _Scores(scores.values[within], scores.tally[within], scores.declared)
    return _figure(total.metric, scores)


def _figure(key: str, scores: _Scores, *, of_totals: bool = False) -> float | None:
    rows = np.isfinite(scores.values)
    values, sizes = scores.values[rows], scores.tally["size"][rows]
    if not rows.any():
        return None
    if scores.declared.ratio is None:
        return float(np.average(values, weights=sizes if of_totals and sizes.all() else None))
    with contextlib.suppress(UndefinedScoreError):
        return ratio_metric(key, scores.declared.ratio).score(Items(sizes, values))
    return None


def _over_tasks(parts: Sequence[Declared]) -> Declared:
    return dataclasses.replace(
        parts[0],
        higher_is_better=frozenset[bool]().union(*(part.higher_is_better for part in parts)),
        reducer=" and ".join(dict.fromkeys(part.reducer for part in parts)),
        fault=next((part.fault for part in parts if part.fault), None),
        notices=tuple(notice for part in parts for notice in part.notices),
    )


def canonical(value: object) -> str:
    """What two runs must share of an item, as text that is the same wherever they agree."""
    return _ADDRESS.sub(">", value if isinstance(value, str) else _AS_JSON(value))
