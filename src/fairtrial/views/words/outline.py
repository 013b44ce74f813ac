"""What any kind of result says, in the order that every view follows."""

from collections.abc import Callable, Iterable, Iterator

from fairtrial.core.record import Record
from fairtrial.core.wording import counted
from fairtrial.views.words import audit_text, followup_text
from fairtrial.views.words.account import (
    INTERVAL_NAMES,
    choices,
    omnibus_words,
    outputs_words,
    plan_words,
    scope,
    settings_words,
    table_words,
    test_words,
)
from fairtrial.views.words.followup_text import TextRows
from fairtrial.views.words.number_format import level
from fairtrial.views.words.verdict_sentences import answer, claim_sentences, joined

_ANSWERS: dict[str, Callable[[Record], Iterable[str]]] = {
    "curve": followup_text.curve_answer,
    "sweep": followup_text.sweep_answer,
    "power": followup_text.power_answer,
    "synth": followup_text.synth_answer,
    "split": audit_text.split_answer,
    "audit": audit_text.audit_answer,
    "blind": audit_text.blind_answer,
}
_TABLES: dict[str, Callable[[Record], TextRows]] = {
    "curve": followup_text.curve_rows,
    "sweep": followup_text.sweep_rows,
    "split": audit_text.split_rows,
    "blind": audit_text.blind_rows,
}
ORACLE_TITLE = "Oracles. They have seen the answers, so they are bounds, and enter no verdict:"


def compares_systems(record: Record) -> bool:
    return record.kind not in _ANSWERS


def sentences(record: Record) -> list[str]:
    floor = followup_text.floor_words(record) if record.metrics else ()
    return [
        *claim_sentences(record),
        *_ANSWERS.get(record.kind, answer)(record),
        *floor,
        *audit_text.ledger_words(record),
    ]


def own_table(record: Record) -> tuple[TextRows, str]:
    """The table of a command that does not just compare systems, and its legend."""
    rows = _TABLES[record.kind](record) if record.kind in _TABLES else []
    stars = {
        "curve": " * No other is shown to beat it at that size." * (len(record.curves) > 1),
        "sweep": " * Not shown to be worse than the best.",
    }
    return rows, f"In brackets: {level(record.alpha)} intervals.{stars[record.kind]}" if record.kind in stars else ""


def troubles(record: Record) -> Iterator[str]:
    for failure in record.failures:
        where = f" of {failure.dataset}" if failure.dataset else ""
        yield f"failed: {failure.learner} has no score. On split {failure.split}{where}: {failure.error}"
    for notice in record.warnings:
        examples = f" For example: {'; '.join(notice.examples)}." * bool(notice.examples)
        yield f"{'leak' if notice.leak else 'warning'} ({notice.code}): {notice.message}{examples}"


def account(record: Record) -> list[str]:
    """How the result came about, and what it speaks of."""
    if not record.metrics:
        return []
    return [*{"compare": _compare, "rank": _rank}.get(record.kind, _run)(record), scope(record)]


def _run(record: Record) -> Iterator[str]:
    yield f"Data: {table_words(record.data, record.groups)}"
    yield f"Plan: {'; '.join(filter(None, [plan_words(record.plan, record.data), test_words(record)]))}."
    yield from choices(record.metrics[0])
    for name, learner in record.plan["learners"].items():
        if record.kind == "sweep" and "settings" in learner:
            yield f"{name} was held at {settings_words(learner['settings'])}."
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
