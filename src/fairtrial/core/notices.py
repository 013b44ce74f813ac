"""Warnings and failed fits: what went wrong, or may have, without stopping the work.

Each code of a warning is declared in warning_codes.py.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """A warning."""

    code: str
    """What it is about. Programs may rely on this."""
    message: str
    """For people. Its wording may change."""
    leak: bool | None = None
    """From `audit`: whether the finding is a leak."""
    count: int | None = None
    """From `audit`: how many rows, items or groups it concerns."""
    examples: tuple[str, ...] = ()
    """From `audit`: where some of them are."""


@dataclass(frozen=True)
class Failure:
    learner: str
    split: int
    error: str
    dataset: str | None = None


def unused_option(flags: Sequence[str], why: str) -> Notice:
    """Warn of options that were given, and that change nothing for this input."""
    verb = "was" if len(flags) == 1 else "were"
    return Notice("unused-option", f"{', '.join(flags)} {verb} not used: {why}.")


def unused(given: Mapping[str, object], why: str) -> list[Notice]:
    """Return one warning that names each flag in `given` whose value is true, or none if there is no such flag."""
    flags = [flag for flag, value in given.items() if value]
    return [unused_option(flags, why)] if flags else []
