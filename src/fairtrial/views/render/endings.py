"""Output formats, by the ending of the file's name."""

from pathlib import Path

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location

FIGURES = ("svg", "png", "pdf")
REPORTS = ("html", "md", "tex", "csv", "bib")


def format_of(path: Location, known: tuple[str, ...]) -> str:
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in known:
        raise InputError(f"The format of {path} is not known. End its name in .{', .'.join(known)}.")
    return ending


def figure_format(path: Location) -> str:
    return format_of(path, FIGURES)
