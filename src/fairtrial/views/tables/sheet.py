"""A table before it is given any markup."""

from dataclasses import dataclass

TextRows = list[list[str]]
Places = frozenset[tuple[int, int]]
"""Some cells of a table, each as its row and its column."""


@dataclass(frozen=True)
class Sheet:
    key: str
    """Its id in an HTML page, if it has one."""
    title: str
    rows: TextRows
    """The first row is the header."""
    note: str = ""
    """The text under the table. It may name the two marks as {bold} and {light}, which each format spells its way."""
    bold: Places = frozenset()
    light: Places = frozenset()
    summary_rows: int = 0
    """How many rows, at the end, sum up the others."""
    telling: frozenset[int] = frozenset()
    """The rows that have a verdict, which are the last to be cut."""

    def legend(self, bold: str, light: str) -> str:
        """Return the note, with the given words for the two marks."""
        # Users' names come after the marks, and may hold anything.
        text = self.note.replace("{bold}", bold, 1) if self.bold else self.note
        return text.replace("{light}", light, 1) if self.light else text
