"""The doubts that stop a command until `--accept` waives them. docs/reference/warnings.md lists them from here."""

from collections.abc import Iterable
from dataclasses import dataclass

from fairtrial.core.errors import choose

CHANGED_FUNCTION, SUMMARY_ROW = "changed-function", "summary-row"


@dataclass(frozen=True)
class DeclaredDoubt:
    meaning: str
    """Its row in the manual, as Markdown."""
    waiver: str
    """What holds once it is accepted. The answer and the methods paragraph state this."""


DOUBTS = {
    CHANGED_FUNCTION: DeclaredDoubt(
        "a race has [stored scores](../guides/race.md#going-on-after-a-break) of a function that has changed since",
        "stored scores count even if their function has changed since",
    ),
    SUMMARY_ROW: DeclaredDoubt(
        "a row has [the label of a summary](formats.md#rows-that-are-no-data), and not its numbers",
        "every row counts, even one that looks like a summary of others",
    ),
}


def checked_codes(codes: Iterable[str]) -> tuple[str, ...]:
    """Return the codes given to `--accept` in their declared spelling, each once. An unknown one is refused."""
    return tuple(dict.fromkeys(choose(code, DOUBTS, "--accept: there is no doubt") for code in codes))


def waiver_of(code: str) -> str:
    """A result stored by another release may have a code that is not declared here."""
    return DOUBTS[code].waiver if code in DOUBTS else "this doubt was waived"
