"""Options about the form of a file that mean nothing for its format."""

from collections.abc import Collection

from fairtrial.core.notices import Notice, unused_option
from fairtrial.core.options import Reading

OF_CELLS = ("decimal", "dates")
"""These apply wherever a cell may hold text."""
_OPTIONS = ("sheet", "header", "delimiter", "encoding", *OF_CELLS)


def unused_reading(reading: Reading, used: Collection[str], what: str) -> tuple[Notice, ...]:
    """`used` names fields of `reading`, and `what` the kind of input, as in "a workbook"."""
    flags = [
        "--no-header" if getattr(reading, option) is False else f"--{option}"
        for option in _OPTIONS
        if option not in used and getattr(reading, option) is not None
    ]
    return (unused_option(flags, f"{what} needs no such setting"),) if flags else ()
