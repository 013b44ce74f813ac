"""Failures and warnings: those that can change the verdict, and the rest."""

from fairtrial.core.notices import Notice
from fairtrial.core.results.judged import Judged, RankRecord
from fairtrial.core.results.record import Record, failures_of

# Named by what cannot change a verdict, so that a new warning stands beside the answer until someone decides otherwise.
_HARMLESS = frozenset(
    """
    id-column missing-target rare-class first-sheet skipped-lines encoding-guessed header-guessed merged-labels
    mixed-column ignored-column summary-row conflicting-labels distribution-shift unused-option blank-reference
    fewer-splits grid-edge fit-remark undefined-metric identical-systems skewed-scores more-resamples small-level
    epochs-averaged uneven-repeats no-oracle stale-truth stale-part untested-rows unpaired-labels
    """.split()  # noqa: SIM905
)
_OF_ONE_TABLE = "skewed-differences"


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
    return notice.code not in _HARMLESS and not (isinstance(record, RankRecord) and notice.code == _OF_ONE_TABLE)


def _words(notice: Notice) -> str:
    examples = f" For example: {'; '.join(notice.examples)}." if notice.examples else ""
    return f"{'leak' if notice.leak else 'warning'} ({notice.code}): {notice.message}{examples}"
