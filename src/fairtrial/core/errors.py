"""Errors that reach users. Each message gives the place, the cause and the remedy."""

import difflib
from collections.abc import Iterable


class FairtrialError(Exception):
    """Base of every error that fairtrial raises on purpose."""


class InputError(FairtrialError, ValueError):
    """A file, flag or argument cannot be used as given."""


class LearnerError(FairtrialError):
    """A learner could not be fitted or gave unusable predictions."""


def listing(names: Iterable[object], most: int = 12) -> str:
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    by_folded = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[close[0]]}"?'
    return f"Choose from: {listing(by_folded.values(), 40)}."


def choose(name: str, known: Iterable[str], absent: str) -> str:
    """The known spelling of `name`, in whatever case it was typed. `absent` opens the error."""
    options = list(known)
    if name in options:
        return name
    alike = [option for option in options if option.casefold() == name.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    raise InputError(f'{absent} "{name}". {suggestion(name, options)}')


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def described(error: BaseException) -> str:
    """An exception from a user's code, as one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
