"""What a format of systems' outputs declares about itself. Other code reads these fields, never the name."""

import enum
import functools
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from fairtrial.files.text import Text, decode

_HEAD_LINES = 500


@dataclass(frozen=True)
class Glimpse:
    """What there is to recognise a text file by."""

    text: Text
    alone: bool = False
    """It is the only input, so it may hold all the systems."""
    columns_named: bool = False
    """An option names one of its columns, or says how they are cut."""
    rows_named: bool = False
    """An option names the column of systems, items or runs."""
    has_reference: bool = False
    has_reference_file: bool = False

    @functools.cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank."""
        start = Text(self.text.name, self.text.content[: 1 << 20])
        return [line for _, line in itertools.islice(start.numbered(), _HEAD_LINES)]

    def has_fields(self, *names: str) -> bool:
        """It is JSON, with each of these keys near its start."""
        # A pattern that starts with plain text is found many times faster than one that starts by looking behind.
        keys = (re.compile(rf'"{name}"(?<!\\"{name}")\s*:') for name in names)
        return self.text.is_json() and all(key.search(self.text.content, 0, 1 << 20) for key in keys)

    @functools.cached_property
    def is_one_document(self) -> bool:
        """It is JSON, and no second object starts a line, as it would in JSON lines. This reads the whole text."""
        return self.text.is_json() and not re.search(r"\}\s*\n\s*\{", self.text.content)


class Sign(enum.Enum):
    """The kinds of evidence for a format, from the strongest."""

    FIELDS = enum.auto()
    """The JSON has fields that only one tool writes."""
    SYNTAX = enum.auto()
    """It is JSON, or nothing but numbers."""
    NAME = enum.auto()
    """The file's name or an option says so."""
    COLUMNS = enum.auto()
    """Its columns are those of the format."""
    HINT = enum.auto()
    """Most lines look right, though prose could too."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Format:
    name: str
    aliases: tuple[str, ...] = ()
    signs: Mapping[Sign, Callable[[Glimpse], bool]] = field(default_factory=dict)
    recognises_bytes: Callable[[bytes], bool] | None = None
    item: str = "item"
    """What an answer calls one item."""
    entry: str = "item"
    """What a message calls the part of a file that holds one."""
    holds: Literal["tags", "rankings"] | None = None
    """What its outputs always are. With None, their content tells."""
    text_metrics: tuple[str, ...] = ()
    """The usual metrics, where its outputs are text."""
    ignores_case: bool = False
    alternations: bool = False
    """A reference may offer choices, as in { a / b }."""
    padded: bool = False
    """Blank lines at its end may be no items."""
    also_table: bool = False
    """Whoever names its column of systems, items or runs reads it as a table."""
    id_remedy: str = ""
    """What else to do about an id that repeats."""


@dataclass(frozen=True)
class File:
    name: str
    format: Format
    content: Text | bytes
    with_texts: bool = False
    """The user wants to see the items, so a log's reader is to fill in the `texts` of its samples."""

    @property
    def text(self) -> Text:
        return self.content if isinstance(self.content, Text) else decode(self.content, self.name)
