"""The doubts that `--accept` can waive."""

from collections.abc import Iterable

from fairtrial.core.errors import choose

CHANGED_FUNCTION, SUMMARY_ROW = "changed-function", "summary-row"

WAIVERS = {
    CHANGED_FUNCTION: "stored scores count even if their function has changed since",
    SUMMARY_ROW: "every row counts, even one that looks like a summary of others",
}
"""What it means to accept each."""


def checked_codes(codes: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(choose(code, WAIVERS, "--accept: there is no doubt") for code in codes))
