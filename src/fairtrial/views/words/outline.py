"""What any kind of result says, in the order that every view follows."""

from collections.abc import Iterable, Iterator

from fairtrial.core.results.audit import AuditRecord, SplitRecord
from fairtrial.core.results.blind import BlindRecord
from fairtrial.core.results.curve import CurveRecord, SweepRecord
from fairtrial.core.results.judged import CompareRecord, Fitted, RankRecord, RunRecord
from fairtrial.core.results.power import PowerRecord
from fairtrial.core.results.record import JudgedRecord, Record, failures_of
from fairtrial.core.results.synth import SynthRecord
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
from fairtrial.views.words.number_format import baseline_marks, level
from fairtrial.views.words.verdict_sentences import (
    answer,
    claim_sentence,
    claim_sentences,
    claimed_pair_sentences,
    joined,
)

ORACLE_TITLE = "Oracles. They have seen the answers, so they are bounds, and enter no verdict:"
_IN_THE_ANSWER = ("wide-margin", "folds-suspected", "reference-suspected")


def sentences(record: Record) -> list[str]:
    if not isinstance(record, JudgedRecord):
        return list(_answer(record))
    floor = followup_text.floor_words(record) if isinstance(record, Fitted) else ()
    return [*claim_sentences(record), *_answer(record), *_assumed(record), *floor, *audit_text.ledger_words(record)]


def _assumed(record: JudgedRecord) -> Iterator[str]:
    """What the verdicts rest on that nobody has said. A reader of the answer alone must not miss it."""
    if notes := dict.fromkeys(metric.note for metric in record.metrics if metric.note):
        yield " ".join(notes)
    for notice in record.warnings:
        if notice.code in _IN_THE_ANSWER:
            yield f"warning ({notice.code}): {notice.message}"


def unmet_claims(record: JudgedRecord) -> list[str]:
    """Each claim that is not established, then the verdicts and warnings that bear on it. Nothing if all are."""
    unmet = [claim_sentence(claim) for claim in record.claims if not claim.established]
    if not unmet:
        return []
    return [*unmet, *claimed_pair_sentences(record), *_assumed(record), *troubles(record)]


def _answer(record: Record) -> Iterable[str]:
    match record:
        case RunRecord() | CompareRecord() | RankRecord():
            return answer(record)
        case CurveRecord():
            return followup_text.curve_answer(record)
        case SweepRecord():
            return followup_text.sweep_answer(record)
        case PowerRecord():
            return followup_text.power_answer(record)
        case SynthRecord():
            return followup_text.synth_answer(record)
        case SplitRecord():
            return audit_text.split_answer(record)
        case AuditRecord():
            return audit_text.audit_answer(record)
        case BlindRecord():
            return audit_text.blind_answer(record)


def command_table(record: Record) -> tuple[TextRows, str]:
    """The table of a command that does not just compare systems, and its legend."""
    match record:
        case CurveRecord():
            star = " * No other is shown to beat it at that size." if len(record.curves) > 1 else ""
            if marks := baseline_marks(record.metrics[0], record.baseline):
                star = f" {marks}"
            return followup_text.curve_rows(record), f"In brackets: {level(record.alpha)} intervals.{star}"
        case SweepRecord():
            star = " * Not shown to be worse than the best."
            return followup_text.sweep_rows(record), f"In brackets: {level(record.alpha)} intervals.{star}"
        case SplitRecord():
            return audit_text.split_rows(record), ""
        case BlindRecord():
            return audit_text.blind_rows(record), ""
    return [], ""


def troubles(record: Record) -> Iterator[str]:
    for failure in failures_of(record):
        where = f" of {failure.dataset}" if failure.dataset else ""
        yield f"failed: {failure.learner} has no score. On split {failure.split}{where}: {failure.error}"
    for notice in record.warnings:
        if notice.code in _IN_THE_ANSWER:
            continue
        examples = f" For example: {'; '.join(notice.examples)}." if notice.examples else ""
        yield f"{'leak' if notice.leak else 'warning'} ({notice.code}): {notice.message}{examples}"


def account(record: Record) -> list[str]:
    """How the result came about, and what it speaks of."""
    match record:
        case CompareRecord():
            return [*_compare(record), scope(record)]
        case RankRecord():
            return [*_rank(record), scope(record)]
        case Fitted():
            return [*_run(record), scope(record)]
    return []


def _run(record: Fitted) -> Iterator[str]:
    yield f"Data: {table_words(record.data, record.groups)}"
    yield f"Plan: {'; '.join(filter(None, [plan_words(record.plan, record.data), test_words(record)]))}."
    yield from choices(record.metrics[0])
    for name, learner in record.plan["learners"].items():
        if isinstance(record, SweepRecord) and "settings" in learner:
            yield f"{name} was held at {settings_words(learner['settings'])}."
    if encoded := [name for name, learner in record.plan["learners"].items() if learner["input"] == "encoded"]:
        yield f"For {joined(encoded)}, missing values were filled in and other columns than numbers encoded."
    if isinstance(record, RunRecord) and (model := record.model):
        primary = record.metrics[0]
        open_rivals = len(primary.best) > 1 or (primary.systems[0].rank_high or 1) > 1
        tied = " It has the best score, but is not shown to beat all others." if open_rivals else ""
        yield (
            f"Saved {model.learner} to {model.path}, tuned and refitted on all {counted(model.rows, 'row')}.{tied} "
            "The score describes the method, not that one model."
        )


def _compare(record: CompareRecord) -> Iterator[str]:
    yield f"Data: {outputs_words(record)}"
    intervals = dict.fromkeys(
        INTERVAL_NAMES.get(metric.interval, metric.interval) for metric in record.metrics if metric.interval
    )
    parts = [test_words(record)]
    if intervals:
        parts.append(f"{' and '.join(intervals)} intervals")
    if any(parts):
        yield f"Method: {'; '.join(filter(None, parts))}."


def _rank(record: RankRecord) -> Iterator[str]:
    yield f"Data: {counted(record.n, 'data set')}, from {record.data['source']}."
    if record.datasets:
        yield f"Plan: {plan_words(record.datasets[0].plan, record.datasets[0].data)}, on each."
    yield f"Method: {test_words(record)}."
    yield omnibus_words(record)
