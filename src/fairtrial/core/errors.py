"""Errors that reach users. Each message gives the place, the cause and the remedy."""

import difflib
import unicodedata
from collections.abc import Iterable

from fairtrial.core.keywords import with_keywords
from fairtrial.core.wording import listing


class FairtrialError(Exception):
    """Base of every error that fairtrial raises on purpose."""

    def __init__(self, message: str = "") -> None:
        super().__init__(with_keywords(message))
        self._with_flags = message


class InputError(FairtrialError, ValueError):
    """A file, flag or keyword cannot be used as given."""


class CellError(InputError):
    """One cell of the input cannot be read as what is needed."""

    def __init__(self, message: str = "", row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class LearnerError(FairtrialError):
    """Your code failed: no learner is left to compare, or a system of a race gave no score."""


class ClaimError(FairtrialError, AssertionError):
    """A claim is not established. `Result.require` raises it, and a test runner shows it as a failed assertion."""


def with_flags(error: FairtrialError) -> str:
    """Return the error's message as the command line shows it, with flags in place of Python's keywords."""
    return error._with_flags


def suggestion(name: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """The remedy for an unknown name: the nearest known one, or else `otherwise` or all of them."""
    by_folded = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[close[0]]}"?'
    return otherwise or f"Choose from: {listing(by_folded.values(), 40)}."


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def choose(name: str, known: Iterable[str], absent: str) -> str:
    """The known spelling of `name`, in whatever case it was typed. `absent` opens the error."""
    options = list(known)
    if name in options:
        return name
    alike = [option for option in options if _folded(option) == _folded(name.strip())]
    if len(alike) == 1:
        return alike[0]
    raise InputError(f'{absent} "{name}". {suggestion(name, options)}')
