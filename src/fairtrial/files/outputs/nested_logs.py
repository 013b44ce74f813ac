"""One reader for logs in nested JSON or Parquet. A tool is a `Layout`, which names its fields by dotted paths."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.files.outputs.eval_log import (
    COST,
    Log,
    LogFormat,
    Sample,
    Texts,
    Total,
    expecting,
    is_score,
    not_a_number,
    plain_fields,
    score_at,
    settings_in,
    without_corpus_metrics,
)
from fairtrial.files.outputs.format import File
from fairtrial.files.outputs.rows import DOCUMENT, Declared
from fairtrial.files.tables.frames import is_parquet, parquet_records
from fairtrial.files.text import parse_json

Record = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """What a tool says of one of its tasks."""

    higher_is_better: Mapping[str, bool] = field(default_factory=dict)
    scenario: str | None = None
    benchmark: str | None = None
    """That whose score is the plain mean of this task's and others'."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a tool keeps what a `Log` needs."""

    tool: str
    records: Callable[[Any], Iterable[Record]] = list
    """Finds them in the document. That of a Parquet file is the list of its rows."""

    # Paths within a record
    id: str
    scores: Mapping[str, str] | str
    """The path of each metric, the main one first; or that of an object whose keys are the metrics."""
    costs: Mapping[str, str] = field(default_factory=dict)
    shared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fields: str = ""
    """The object whose plain values flags may name."""
    task: str | None = None
    system: str | None = None
    null: Literal["missing", "failed"] = "missing"
    """What a score of null means."""
    texts: Callable[[Record, Any], Texts] = lambda *_: Texts()
    """From a record and the summary."""
    text_paths: tuple[str, ...] = ()
    """What only `texts` needs of a Parquet file."""

    # Paths within the summary, where {task} and {metric} stand for those names
    beside: Callable[[str], Any] = lambda _: None
    """Finds the file that describes a log's run. The summary has it as "beside", and the document as "log"."""
    reported: Callable[[str, Any], tuple[str, ...]] = lambda *_: ()
    """From a log's name and the summary: the tasks that should have logs beside it."""
    model: tuple[str, ...] = ()
    """The parts of the system's name, where the records have none."""
    settings: tuple[str, ...] = ()
    planned: str | None = None
    """The number of items that the run was to score."""
    mean: str | None = None
    sum: str | None = None
    about: Callable[[str, Any], Task]
    """From the task's name and the summary."""


def nested_format(layout: Layout, **fields: Any) -> LogFormat:
    """`fields` are those of a `LogFormat`, but for `read`."""
    known: LogFormat = LogFormat(read=lambda file: _read(file, layout, known), also_table=True, **fields)
    return known


def at(value: Any, path: str, **names: str) -> Any:
    """None where the path leads nowhere. The names are put in after it is cut, since they may hold dots."""
    for key in path.split(".") if path else ():
        value = value.get(key.format(**names) if names else key) if isinstance(value, dict) else None
    return value


def keyed_by(*levels: str) -> Callable[[Any], Iterator[Record]]:
    """For records that stand under keys, as in {system: {id: record}}. Each key becomes a field of its record."""

    def records(document: Any, levels: tuple[str, ...] = levels) -> Iterator[Record]:
        for key, inner in document.items():
            for record in records(inner, levels[1:]) if levels[1:] else [inner]:
                yield {**record, levels[0]: key}

    return records


def listed_under(outcomes: Mapping[str, bool | None]) -> Callable[[Any], Iterator[Record]]:
    """For a list of ids under the key of each outcome. A record has the `id`, the `outcome` and that key as `list`."""

    def records(document: Any) -> Iterator[Record]:
        keys: dict[str, str] = {}
        for key in outcomes:
            for item in document.get(key, []):
                if keys.setdefault(item, key) != key and outcomes[keys[item]] != outcomes[key]:
                    raise ValueError(f'"{item}" is in both {keys[item]} and {key}')
        return ({"id": item, "outcome": outcomes[keys[item]], "list": keys[item]} for item in sorted(keys))

    return records


def _read(file: File, layout: Layout, known: LogFormat) -> list[Log]:
    notices: tuple[Notice, ...] = ()
    if isinstance(file.content, bytes) and is_parquet(file.content):
        paths = [*_paths(layout), *(layout.text_paths if file.with_texts else ())]
        document = parquet_records(file.content, file.name, paths)
    else:
        document, notices = parse_json(file.text.content, file.name), file.text.notices
    parts: dict[tuple[str | None, str], list[tuple[str, Record]]] = {}
    with expecting(file.name, f"{layout.tool} writes its results"):
        for number, record in enumerate(layout.records(document), 1):
            place = f"{file.name}, record {number}"
            system = None if layout.system is None else _label(record, layout.system, place)
            task = known.name if layout.task is None else _label(record, layout.task, place)
            parts.setdefault((system, task), []).append((place, record))
        if not parts:
            raise InputError(f"{file.name} holds no result. Run {layout.tool} again.")
        summary = {"log": document, "beside": layout.beside(file.name)}
        model = " ".join(str(part) for path in layout.model if (part := at(summary, path))) or None
        empty = Log(file.name, known, "", [], list(notices), absent=layout.reported(file.name, summary))
        logs = [
            _log(dataclasses.replace(empty, task=task, system=system or model), records, layout, summary)
            for (system, task), records in parts.items()
        ]
    if file.with_texts:
        for log, records in zip(logs, parts.values(), strict=True):
            for sample, (_, record) in zip(log.samples, records, strict=True):
                sample.texts = layout.texts(record, summary)
    return logs


def _paths(layout: Layout) -> list[str]:
    """Only these are read of a Parquet file, whose tokens and logits may be far larger."""
    scores = [layout.scores] if isinstance(layout.scores, str) else layout.scores.values()
    shared = [path for paths in layout.shared.values() for path in paths]
    paths = (layout.id, layout.task, layout.system, layout.fields, *scores, *layout.costs.values(), *shared)
    return [path for path in paths if path]


def _label(record: Record, path: str, place: str) -> str:
    if not isinstance(label := at(record, path), str | int):
        raise InputError(f'{place} has no "{path}". Give the file as the tool wrote it.')
    return str(label)


def _log(empty: Log, records: list[tuple[str, Record]], layout: Layout, summary: Any) -> Log:
    task = layout.about(empty.task, summary)
    samples = _told_apart([_sample(place, record, layout) for place, record in records])
    values = [_values(place, record, layout) for place, record in records]
    keys = list(dict.fromkeys(key for own in values for key in own))
    of_corpus = [key for key in keys if any(isinstance(own.get(key), dict | list) for own in values)]
    keys = [key for key in keys if key not in of_corpus]
    declared = {}
    for key in keys:
        fault = _add_scores(samples, key, [own.get(key) for own in values], layout)
        higher = task.higher_is_better.get(key)
        declared[key] = Declared(frozenset([higher] if isinstance(higher, bool) else []), fault=fault)
    for key, path in layout.costs.items():
        spent = [score_at(place, path, at(record, path)) for place, record in records]
        # An agent that does not count what it spends logs 0 throughout, and would pass for the cheapest.
        counted = any(cost > 0 for cost in spent)
        for sample, cost in zip(samples, spent, strict=True):
            sample.scores[key] = cost if counted else math.nan
        declared[key] = COST
    totals = [
        Total(key, value, summed)
        for path, summed in ((layout.mean, False), (layout.sum, True))
        for key in keys
        if path and is_score(value := at(summary, path, task=empty.task, metric=key))
    ]
    settings = settings_in(**{path.rpartition(".")[2]: at(summary, path) for path in layout.settings}, **task.settings)
    planned = layout.planned and at(summary, layout.planned)
    log = dataclasses.replace(
        empty,
        samples=samples,
        notices=[*empty.notices, *task.notices],
        declared=declared,
        totals=totals,
        unfinished=is_score(planned) and len({sample.id for sample in samples}) < planned,
        scenario=task.scenario,
        benchmark=task.benchmark,
        subtasks_alike=task.benchmark is not None,
        settings=settings,
    )
    return without_corpus_metrics(log, of_corpus, layout.tool)


def _sample(place: str, record: Record, layout: Layout) -> Sample:
    shared = {what: [at(record, path) for path in paths] for what, paths in layout.shared.items()}
    return Sample(_label(record, layout.id, place), place, {}, shared, plain_fields(at(record, layout.fields)))


def _told_apart(samples: list[Sample]) -> list[Sample]:
    """Ids that start anew in each split of a data set would make two questions attempts at one."""
    documents: dict[str, set[str]] = {}
    for sample in samples:
        documents.setdefault(sample.id, set()).add(repr(sample.shared.get(DOCUMENT)))
    return [
        dataclasses.replace(sample, id=f"{sample.id} {digest(sample.shared[DOCUMENT])[:8]}")
        if len(documents[sample.id]) > 1
        else sample
        for sample in samples
    ]


def _values(place: str, record: Record, layout: Layout) -> dict[str, Any]:
    if isinstance(layout.scores, str):
        return dict(at(record, layout.scores) or {})
    for path in layout.scores.values():
        # Only a null that the tool has written has a meaning.
        above, _, key = path.rpartition(".")
        if key not in at(record, above):
            raise InputError(f'{place} has no "{path}". Give the file as the tool wrote it.')
    return {key: at(record, path) for key, path in layout.scores.items()}


def _add_scores(samples: list[Sample], key: str, values: list[Any], layout: Layout) -> str | None:
    """Gives the metric's fault, if it has one."""
    fault = None
    scored = {sample.id for sample, value in zip(samples, values, strict=True) if value is not None}
    for sample, value in zip(samples, values, strict=True):
        if is_score(value):
            sample.scores[key] = float(value)
        elif value is None and layout.null == "failed":
            sample.scores[key] = 0.0
        elif value is None and sample.id in scored and isinstance(layout.scores, str):
            continue  # An item has a record for each kind of metric, with null for the metrics of the other kinds.
        else:
            sample.scores[key] = math.nan
            if value is not None and value == value:
                fault = fault or not_a_number(sample.place, key, value)
    return fault
