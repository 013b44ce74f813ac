"""A table before it is given any markup."""

from dataclasses import dataclass

from fairtrial.views.words.followup_text import TextRows

Cells = frozenset[tuple[int, int]]
"""Of a row and a column."""


@dataclass(frozen=True)
class Sheet:
    key: str
    title: str
    rows: TextRows
    """The first is the header."""
    note: str = ""
    """It may name the two marks as {bold} and {light}, which each format spells in its own way."""
    bold: Cells = frozenset()
    light: Cells = frozenset()
    summary_rows: int = 0
    """How many rows, at the end, sum up the others."""

    def legend(self, bold: str, light: str) -> str:
        # Users' names come after the marks, and may hold anything.
        text = self.note.replace("{bold}", bold, 1) if self.bold else self.note
        return text.replace("{light}", light, 1) if self.light else text
