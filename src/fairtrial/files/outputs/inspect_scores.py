"""The scores in an Inspect log, and what it declares of them: reductions, clusters, and samples that do not count."""

import dataclasses
import json
import math
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.eval_log import (
    COST,
    GAIN,
    Log,
    LogFormat,
    Sample,
    Texts,
    Total,
    agree,
    is_score,
    not_a_number,
    plain_fields,
    settings_in,
)
from fairtrial.files.outputs.inspect_texts import texts_of
from fairtrial.files.outputs.rows import DOCUMENT, Declared

_SETTINGS = ("model_args", "model_base_url", "model_generate_config", "model_roles", "task_args", "task_version")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SPREAD = re.compile(r"std|\bvar|(\b|_)(ci|se)(\b|_)")
_TIMES, _USAGE = ("total_time", "working_time"), ("total_cost", "total_tokens")


@dataclasses.dataclass(frozen=True)
class _Epoch:
    number: int
    sample: Sample
    """With what it has cost as its only scores."""
    values: dict[str, Any]
    """The scores as the scorers gave them."""
    invalidated: bool
    edited: bool
    """A score was changed afterwards, and the log may not have been summed up again."""


def log_of(name: str, format: LogFormat, header: Any, records: Iterable[Any], *, with_texts: bool) -> Log:
    try:
        spec, results = header["eval"], header.get("results") or {}
        model, task, status = spec.get("model"), str(spec["task"]), header.get("status", "started")
        clusters = list(dict.fromkeys(_clusters([results.get("scores"), spec.get("scorers"), spec.get("metrics")])))
        epochs = [_epoch(record, name, model, clusters, with_texts=with_texts) for record in records]
        reducers = list(map(str, (spec.get("config") or {}).get("epochs_reducer") or ["mean"]))
        totals, headline = list(_totals(results, reducers[0])), _headline(results, reducers[0])
        dataset = spec.get("dataset") or {}
        planned = len(dataset.get("sample_ids") or ()) or dataset.get("samples") or math.inf
        reductions = _reductions(header.get("reductions") or results.get("sample_reductions") or [], reducers[0])
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} lacks part of an Inspect log ({error!r}). Write it again with `inspect log convert`."
        ) from None
    if not epochs:
        raise InputError(f"{name} holds no samples. Run the evaluation without --no-log-samples.")
    if not any(epoch.values for epoch in epochs):
        raise InputError(f"{name} was never scored, so it has no score to give. Run `inspect score` on it first.")
    notices, logged = [], len({epoch.sample.id for epoch in epochs})
    if status != "success":
        message = f'{name} has the status "{status}". Only its {logged:,} logged samples count.'
        notices.append(Notice("unfinished-log", message))
    # Samples are written as they finish, in no fixed order.
    epochs.sort(key=lambda epoch: (len(epoch.sample.id), epoch.sample.id, epoch.number))

    keys = list(dict.fromkeys(key for epoch in epochs for key in epoch.values))
    numeric = [key for key in keys if any(math.isfinite(_number(epoch.values.get(key))) for epoch in epochs)]
    # A scorer that gives several values may explain itself in one of them.
    texts = [key for key in keys if key not in numeric and "/" in key and numeric]
    if texts:
        notices.append(Notice("undefined-metric", f"Left out, since they hold no number: {listing(texts)}."))
    keys = [key for key in keys if key not in texts]
    columns = {_reduced_name(key, reducer, reducers[0]): (key, reducer) for reducer in reducers for key in keys}
    columns = dict(sorted(columns.items(), key=lambda column: column[0] != headline))
    costs = dict.fromkeys(cost for epoch in epochs for cost in epoch.sample.scores if cost not in columns)
    declared = {
        column: Declared(_direction(key, epochs), reducer=reducer, fault=_fault(key, epochs))
        for column, (key, reducer) in columns.items()
    }
    samples = []
    for epoch in epochs:
        scores = {column: _number(epoch.values.get(key)) for column, (key, _) in columns.items()}
        scores |= {cost: epoch.sample.scores.get(cost, math.nan) for cost in costs}
        samples.append(dataclasses.replace(epoch.sample, scores=scores, texts=_by_column(epoch.sample.texts, columns)))
    log = Log(
        name,
        format,
        task,
        samples,
        notices,
        declared | dict.fromkeys(costs, COST),
        totals,
        system=str(model) if model else None,
        unfinished=status != "success" and not (is_score(planned) and logged >= planned),
        # Items can be grouped in one way only, and the fewest clusters claim the least.
        group=min(clusters, key=lambda field: len({sample.fields.get(field) for sample in samples}), default=None),
        reductions=_usable(reductions, samples, edited={epoch.sample.id for epoch in epochs if epoch.edited}),
        settings=settings_in(**{part: header["eval"].get(part) for part in _SETTINGS}, plan=header.get("plan")),
    )
    invalidated = [epoch.invalidated for epoch in epochs]
    return _without_invalidated(log, invalidated) if any(invalidated) else log


def _by_column(texts: Texts | None, columns: dict[str, tuple[str, str]]) -> Texts | None:
    """A scorer's answer is that of each of its values, under each reducer."""
    if texts is None:
        return None
    of_metrics = {
        column: answer
        for scorer, answer in texts.of_metrics.items()
        for column, (key, _) in columns.items()
        if f"{key}/".startswith(f"{scorer}/")
    }
    return dataclasses.replace(texts, of_metrics=of_metrics)


def _clusters(declared: Any) -> Iterator[str]:
    """The fields that metrics such as stderr(cluster=...) name. One metric may wrap another, as grouped() does."""
    if isinstance(declared, list):
        for part in declared:
            yield from _clusters(part)
    elif isinstance(declared, dict):
        if "metrics" in declared:
            # This is a scorer, whose own arguments say nothing of the samples.
            yield from _clusters(declared["metrics"])
        elif isinstance(declared.get("cluster"), str):
            yield declared["cluster"]
        else:
            yield from _clusters(list(declared.values()))


def _reductions(reported: Any, first_reducer: str) -> dict[str, dict[str, float]]:
    """A reducer's name omits its arguments, such as the threshold of at_least(), so only these give its result."""
    found: dict[str, dict[str, float]] = {}
    for reduction in reported:
        for sample in reduction["samples"]:
            for key, value in _values(reduction["scorer"], sample["value"]):
                if math.isfinite(number := _number(value)):
                    column = _reduced_name(key, reduction.get("reducer"), first_reducer)
                    found.setdefault(column, {})[str(sample.get("sample_id"))] = number
    return found


def _usable(
    reductions: dict[str, dict[str, float]], samples: list[Sample], *, edited: set[str]
) -> dict[str, dict[str, float]]:
    """Those of items that have a score, and still the one that was reduced."""
    found: dict[str, dict[str, float]] = {}
    for column, own in reductions.items():
        for sample in samples:
            if sample.id in own and sample.id not in edited and is_score(sample.scores.get(column)):
                found.setdefault(column, {})[sample.id] = own[sample.id]
    return found


def _without_invalidated(log: Log, invalidated: list[bool]) -> Log:
    """Inspect keeps their scores, and its figures include them, until they are run again."""
    touched = {sample.id for sample, invalid in zip(log.samples, invalidated, strict=True) if invalid}
    samples = [dataclasses.replace(sample, scores=dict(sample.scores)) for sample in log.samples]
    totals, reductions = log.totals, {}
    for column, declared in log.declared.items():
        means, own = _means(log.samples, column), log.reductions.get(column, {})
        # Only a plain mean means the same over fewer epochs. Under any other reducer the whole item is missing.
        is_mean = declared.reducer == "mean" and all(agree(means[item], score) for item, score in own.items())
        for sample, invalid in zip(samples, invalidated, strict=True):
            if invalid or (sample.id in touched and not is_mean):
                sample.scores[column] = math.nan
        if own:
            reductions[column] = {item: score for item, score in own.items() if item not in touched}
        # A total that all samples would give differs for a known reason. Any other remains a doubt.
        of_all = statistics.fmean((means | own).values()) if means else math.nan
        totals = [total for total in totals if total.metric != column or not agree(total.value, of_all)]
    message = f"{log.name} marks {counted(sum(invalidated), 'sample')} as invalidated. Such a sample has no score."
    notices = [*log.notices, Notice("unfinished-log", message)]
    return dataclasses.replace(log, samples=samples, totals=totals, reductions=reductions, notices=notices)


def _means(samples: list[Sample], column: str) -> dict[str, float]:
    scores: dict[str, list[float]] = {}
    for sample in samples:
        if is_score(sample.scores[column]):
            scores.setdefault(sample.id, []).append(sample.scores[column])
    return {item: statistics.fmean(each) for item, each in scores.items()}


def _reduced_name(key: str, reducer: str | None, first_reducer: str) -> str:
    return key if reducer in (None, first_reducer) else f"{key}/{reducer}"


def _column(scorer: str, part: str, reducer: str | None, first_reducer: str) -> str:
    """`part` is the scorer's own name, unless it gives several values."""
    return _reduced_name(scorer if part == scorer else f"{scorer}/{part}", reducer, first_reducer)


def _totals(results: Any, first_reducer: str) -> Iterator[Total]:
    for score in results.get("scores") or []:
        column = _column(score.get("scorer", score["name"]), score["name"], score.get("reducer"), first_reducer)
        figures = {name: metric["value"] for name, metric in score["metrics"].items() if not _SPREAD.search(name)}
        headline = results.get("headline") or {}
        of_headline = [headline.get("metric")] if column == _headline(results, first_reducer) else []
        # A metric of the user's own may be the mean under another name. If none is, we do not have the tool's figure.
        named = [figures[name] for name in (*of_headline, "accuracy", "mean") if name in figures]
        if values := list(filter(is_score, named[:1] or figures.values())):
            in_percent = [] if named else [value / 100 for value in values]
            yield Total(column, values[0], or_else=(*values[1:], *in_percent))


def _headline(results: Any, first_reducer: str) -> str | None:
    """The score that the task declares as its main one. By Inspect's convention it is otherwise the first."""
    if (headline := results.get("headline")) and headline.get("scorer"):
        scorer = headline["scorer"]
        return _column(scorer, headline.get("score") or scorer, headline.get("reducer"), first_reducer)
    for score in results.get("scores") or []:
        return _column(score.get("scorer", score["name"]), score["name"], score.get("reducer"), first_reducer)
    return None


def _direction(key: str, epochs: list[_Epoch]) -> frozenset[bool]:
    """The grades stand for correct and incorrect. A plain number could be anything."""
    graded = any(isinstance(value := epoch.values.get(key), str) and value in _GRADES for epoch in epochs)
    return GAIN.higher_is_better if graded else frozenset()


def _fault(key: str, epochs: list[_Epoch]) -> str | None:
    """Inspect counts as 0 a value that it cannot read. One that was never given is only missing."""
    for epoch in epochs:
        value = epoch.values.get(key)
        if value is not None and math.isnan(_number(value)) and not epoch.invalidated:
            return not_a_number(epoch.sample.place, key, value)
    return None


def _epoch(record: Any, name: str, model: str | None, clusters: list[str], *, with_texts: bool) -> _Epoch:
    invalidated = record.get("invalidation") is not None
    place = f"{name}, {'invalidated ' if invalidated else ''}sample {record['id']}"
    scores = record.get("scores") or ({"score": record["score"]} if record.get("score") else {})
    values = {key: value for scorer, score in scores.items() for key, value in _values(scorer, score["value"])}
    asked, target = record.get("input"), record.get("target")
    if isinstance(asked, list):
        # Messages carry ids that are drawn anew for each run.
        asked = [message.get("content") for message in asked if message.get("role") == "user"]
    # Shuffled choices move the target's letter, not its text.
    choices = record.get("choices") or []
    letters = {chr(ord("A") + at): choice for at, choice in enumerate(choices)}
    target = sorted(str(letters.get(str(part), part)) for part in (target if isinstance(target, list) else [target]))
    usage = (record.get("model_usage") or {}).get(model) or {}
    spent = {key: record.get(key) for key in _TIMES} | {key: usage.get(key) for key in _USAGE}
    costs = {key: float(value) for key, value in spent.items() if is_score(value)}
    shared = {DOCUMENT: asked, "target": target}
    metadata = record.get("metadata") or {}
    # A cluster may be labelled by several values.
    labels = {field: json.dumps(metadata[field]) for field in clusters if metadata.get(field) is not None}
    sample = Sample(str(record["id"]), place, costs, shared, labels | plain_fields(metadata))
    if with_texts:
        sample.texts = texts_of(record)
    edited = any(score.get("history") for score in scores.values())
    return _Epoch(int(record.get("epoch") or 1), sample, values, invalidated, edited)


def _values(scorer: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _values(f"{scorer}/{key}", part)
    elif value is not None and value == value:
        yield scorer, value


def _number(value: Any) -> float:
    try:
        known = _GRADES.get(value, _WORDS.get(value.lower())) if isinstance(value, str) else None
        number = float(value) if known is None else known
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    return number if math.isfinite(number) else math.nan
