"""A question to the user: what the input leaves open, and the flags that would settle it."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fairtrial.core.errors import InputError
from fairtrial.core.keywords import keyword_of, with_keywords

Flag = tuple[str, str | None]
"""A flag's name without its hyphens, and its value unless it is a switch."""


@dataclass(frozen=True)
class Advice:
    """One reading of the input, as the flags to add to the command."""

    flags: tuple[Flag, ...]
    meaning: str

    def then(self, other: "Advice") -> "Advice":
        said = self.meaning.endswith(other.meaning)
        return Advice((*self.flags, *other.flags), self.meaning if said else f"{self.meaning}, and {other.meaning}")

    def as_typed(self) -> str:
        return " ".join(_typed(name, value) for name, value in self.flags)

    def as_keywords(self, given: Mapping[str, Sequence[str]]) -> str:
        """A keyword cannot be repeated, so it also lists the values that it was `given` before."""
        values: dict[str, list[str | None]] = {}
        for name, value in self.flags:
            values.setdefault(keyword_of(name), [*given.get(keyword_of(name), ())]).append(value)
        spelt = {
            key: ["True" if value is None else json.dumps(value, ensure_ascii=False) for value in each]
            for key, each in values.items()
        }
        return ", ".join(
            f"{key}={each[0]}" if len(each) == 1 else f"{key}=[{', '.join(each)}]" for key, each in spelt.items()
        )


def advice(meaning: str, *flags: Flag) -> Advice:
    return Advice(flags, meaning)


def for_each(flag: str, values: Iterable[str]) -> list[Flag]:
    return [(flag, value) for value in values]


def _typed(name: str, value: str | None) -> str:
    if value is None:
        return f"--{name}"
    return f"--{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


class Question(InputError):
    """The input can be read in several ways. The workflow tries each of the `readings` before the user sees it."""

    def __init__(
        self, cause: str = "", readings: Iterable[Advice] = (), given: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.cause, self.readings = cause, list(readings)
        super().__init__("\n".join([cause, *self.lines()]))
        for_python = [(reading.as_keywords(given or {}), reading.meaning) for reading in self.readings]
        self.args = ("\n".join([with_keywords(cause), *_aligned(for_python)]),)

    def lines(self) -> list[str]:
        """A line for each reading, as the command shows it."""
        return _aligned([(reading.as_typed(), reading.meaning) for reading in self.readings])


def _aligned(rows: Sequence[tuple[str, str]]) -> list[str]:
    width = max((len(flags) for flags, _ in rows if len(flags) <= 50), default=0)
    return [f"  {flags.ljust(width)}   {meaning}" for flags, meaning in rows]
