"""A result as plain text: the answer, the scores, the warnings, then how it came about."""

from collections.abc import Iterator

from fairtrial.core.errors import counted
from fairtrial.core.record import Record
from fairtrial.views.answers import answer, joined
from fairtrial.views.layout import paragraph
from fairtrial.views.methods import (
    INTERVAL_NAMES,
    choices,
    omnibus_words,
    outputs_words,
    plan_words,
    scope,
    table_words,
    test_words,
)
from fairtrial.views.parts import part_tables
from fairtrial.views.scores import legend, score_tables


def render(record: Record) -> str:
    blocks = [
        [paragraph(sentence, "  ") for sentence in answer(record)],
        ["\n\n".join(score_tables(record.metrics, record)), legend(record)],
        part_tables(record),
        [paragraph(text, "  ") for text in troubles(record)],
        [paragraph(text, "  ") for text in [*_ACCOUNTS[record.kind](record), scope(record)]],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def troubles(record: Record) -> Iterator[str]:
    for failure in record.failures:
        where = f" of {failure.dataset}" if failure.dataset else ""
        yield f"failed: {failure.learner} has no score. On split {failure.split}{where}: {failure.error}"
    for notice in record.warnings:
        yield f"warning ({notice.code}): {notice.message}"


def _run(record: Record) -> Iterator[str]:
    data = record.data
    yield f"Data: {table_words(data, record.groups)}"
    yield f"Plan: {'; '.join(filter(None, [plan_words(record.plan, data), test_words(record)]))}."
    yield from choices(record.metrics[0])
    if encoded := [name for name, learner in record.plan["learners"].items() if learner["input"] == "encoded"]:
        yield f"For {joined(encoded)}, missing values were filled in and other columns than numbers encoded."
    if model := record.model:
        tied = " It has the best score, but is not shown to beat all others." * (len(record.metrics[0].best) > 1)
        yield (
            f"Saved {model['learner']} to {model['path']}, tuned and refitted on all "
            f"{counted(model['rows'], 'row')}.{tied} "
            "The score describes the method, not that one model."
        )


def _compare(record: Record) -> Iterator[str]:
    yield f"Data: {outputs_words(record)}"
    intervals = dict.fromkeys(
        INTERVAL_NAMES.get(metric.interval, metric.interval) for metric in record.metrics if metric.interval
    )
    if parts := list(filter(None, [test_words(record), f"{' and '.join(intervals)} intervals" * bool(intervals)])):
        yield f"Method: {'; '.join(parts)}."


def _rank(record: Record) -> Iterator[str]:
    yield f"Data: {counted(record.n, 'data set')}, from {record.data['source']}."
    if record.datasets:
        yield f"Plan: {plan_words(record.datasets[0].plan, record.datasets[0].data)}, on each."
    yield f"Method: {test_words(record)}."
    yield omnibus_words(record)


_ACCOUNTS = {"run": _run, "compare": _compare, "rank": _rank}
