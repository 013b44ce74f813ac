"""Failures and warnings: those that can change the verdict, and the rest."""

from fairtrial.core.notices import Notice
from fairtrial.core.results.judged import Judged, RankRecord
from fairtrial.core.results.record import Record, failures_of
from fairtrial.core.warning_codes import kind_of


def cautions(record: Record) -> list[str]:
    """They stand next to the verdict."""
    found = []
    for failure in failures_of(record):
        where = f" of {failure.dataset}" if failure.dataset else ""
        found.append(f"failed: {failure.learner} has no score. On split {failure.split}{where}: {failure.error}")
    return found + [_words(notice) for notice in record.warnings if _bears_on_the_verdict(notice, record)]


def other_warnings(record: Record) -> list[str]:
    return [_words(notice) for notice in record.warnings if not _bears_on_the_verdict(notice, record)]


def _bears_on_the_verdict(notice: Notice, record: Record) -> bool:
    if not isinstance(record, Judged):
        return True  # Without a verdict, the warnings are findings.
    if isinstance(record, RankRecord) and notice.code == "skewed-differences":
        return False  # It is about one of the tables, and the verdict is about all of them.
    return kind_of(notice.code) == "caution"


def _words(notice: Notice) -> str:
    examples = f" For example: {'; '.join(notice.examples)}." if notice.examples else ""
    return f"{'leak' if notice.leak else 'warning'} ({notice.code}): {notice.message}{examples}"
