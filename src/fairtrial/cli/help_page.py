"""The layout of `--help`: first the few flags that most people need, and then the rest by their subject.

Commands share their flags, and differ in which of them matter most. So each flag is declared both under its subject and
in the first panel, and a command's `HelpPage` shows it in just one of the two.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cyclopts import Group

if TYPE_CHECKING:
    from cyclopts.help import DefaultFormatter, HelpEntry, HelpPanel
    from rich.console import Console, ConsoleOptions

MOST_USED = Group("Most used", sort_key=0)


def subject(title: str, place: float) -> tuple[Group, Group]:
    """Return the groups of a flag that is about this subject. Panels are shown by their place, from 1."""
    return MOST_USED, Group(title, sort_key=place)


@dataclass(frozen=True)
class HelpPage:
    """Prints one panel of a command's help at a time."""

    most_used: tuple[str, ...]

    def __call__(self, console: "Console", options: "ConsoleOptions", panel: "HelpPanel") -> None:
        if panel.title == MOST_USED.name:
            entries = [entry for flag in self.most_used for entry in panel.entries if flag in entry.names]
        else:
            entries = [entry for entry in panel.entries if not set(entry.names) & set(self.most_used)]
        if entries:
            _formatter()(console, options, panel.copy(entries=list(map(_with_one_value, entries))))

    def render_usage(self, console: "Console", options: "ConsoleOptions", usage: Any) -> None:
        _formatter().render_usage(console, options, usage)


def _formatter() -> "DefaultFormatter":
    """It is imported late, since only the help needs it."""
    from cyclopts.help import DefaultFormatter

    return DefaultFormatter()


def _with_one_value(entry: "HelpEntry") -> "HelpEntry":
    """From version 5, cyclopts writes `--ref STR...` for a flag that can be repeated, though each takes one value."""
    placeholder = getattr(entry, "metavar", None)
    return entry.copy(metavar=placeholder.removesuffix("...")) if placeholder else entry
