"""Advice is tried before it is given: a question reaches the user with only the readings that lead to a result."""

import dataclasses
from collections.abc import Callable, Collection, Iterator
from typing import Any, Generic, TypeVar

from fairtrial.core.errors import InputError, with_flags
from fairtrial.core.keywords import keyword_of
from fairtrial.core.questions import Advice, Question

Options = TypeVar("Options")
Read = TypeVar("Read")

_MOST_READINGS, _MOST_TRIALS, _MOST_IN_A_ROW = 8, 48, 5


def read_or_ask(
    read: Callable[[Options], Read],
    options: Options,
    check: Callable[[Read], object],
    flags: Collection[str] | None = None,
) -> Read:
    """Read the input with these options. For a trial, `check` raises whatever judging the result would.

    `flags` are those that the command has, if it lacks some that advice may name.
    """
    try:
        return read(options)
    except Question as question:
        trials = _Trials[Options](lambda tried: check(read(tried)), flags)
        working = trials.working(question, options, _MOST_IN_A_ROW, _MOST_READINGS)
        if not working:
            raise InputError(" ".join([question.cause, *trials.refusals[:1]])) from None
        given = {name: value for name, value in _fields(options) if isinstance(value, tuple)}
        raise Question(question.cause, working, given) from None


class _Trials(Generic[Options]):
    def __init__(self, attempt: Callable[[Options], object], flags: Collection[str] | None) -> None:
        self._attempt, self._flags, self._left = attempt, flags, _MOST_TRIALS
        self.refusals: list[str] = []

    def working(self, question: Question, options: Options, depth: int, most: int) -> list[Advice]:
        """A reading that raises a further question is completed with answers to that one."""
        found: list[Advice] = []
        each = max(most // max(len(question.readings), 1), 1)
        for reading in question.readings:
            if len(found) >= most or not self._left:
                break
            if self._flags is not None and not all(flag in self._flags for flag, _ in reading.flags):
                continue
            self._left -= 1
            tried = with_advice(options, reading)
            try:
                self._attempt(tried)
                found.append(reading)
            except Question as further:
                # Of two opposites, one alone would read as the only answer.
                wanted = max(each, 2) if len(further.readings) == 2 and most > 2 else each
                known = len(self.refusals)
                answers = self.working(further, tried, depth - 1, wanted) if depth else []
                found += map(reading.then, answers)
                if not answers:
                    self.refusals.insert(known, f"With {reading.as_typed()}: {further.cause}")
            except InputError as error:
                self.refusals.append(f"With {reading.as_typed()}: {with_flags(error)}")
        flags = [set(one.flags) for one in found]
        return [one for at, one in enumerate(found) if flags[at] not in flags[:at]]


def with_advice(options: Options, reading: Advice) -> Options:
    """The options as they would be with these flags added to the command."""
    for flag, value in reading.flags:
        options = _with_field(options, keyword_of(flag), value)
    return options


def _with_field(options: Any, name: str, value: str | None) -> Any:
    changes: dict[str, Any] = {}
    for field in dataclasses.fields(options):
        present = getattr(options, field.name)
        if _is_options(field):
            changes[field.name] = _with_field(present, name, value)
        elif field.name == name and isinstance(present, tuple):
            changes[name] = (*present, value)
        elif field.name == name and value is None:
            changes[name] = True
        elif field.name == name:
            changes[name] = int(value or 0) if field.type == int | None else value
    return dataclasses.replace(options, **changes)


def _fields(options: Any) -> Iterator[tuple[str, Any]]:
    for field in dataclasses.fields(options):
        value = getattr(options, field.name)
        yield from _fields(value) if _is_options(field) else [(field.name, value)]


def _is_options(field: "dataclasses.Field[Any]") -> bool:
    return isinstance(field.type, type) and dataclasses.is_dataclass(field.type)
