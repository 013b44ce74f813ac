"""The scores that a race already has. It uses them only if it can vouch for them, or if the user does.

Each is stored under a hash of its item and a hash of its function.
"""

import contextlib
import functools
import inspect
import json
import threading
import types
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.warning_codes import CHANGED_FUNCTION
from fairtrial.core.wording import counted, listing
from fairtrial.experiment.code_origin import globals_read, inner_imports, reads_environment
from fairtrial.experiment.fingerprint import ITSELF, content_of, fingerprint, is_examined
from fairtrial.experiment.opened_files import FileWatch, content_of_file
from fairtrial.experiment.racing.functions import Function
from fairtrial.store.calls import Call, CallLog

_DIGITS_OF_A_PART = 3
"""Enough to name what has changed, and too few to find a password by."""
_DIGITS_OF_A_FILE = 6
"""More, since nothing else shows that a file has changed."""
_WAS: dict[str, str] = {}
"""For each state in which a race of this process left a function, the state in which the function began."""
_DEEPEST = 4


class StoredScores:
    """The usable scores in the log of a race. Items are given by their place, from 0."""

    def __init__(
        self, log: CallLog, functions: Mapping[str, Function], items: Sequence[Any], bounds: tuple[float, float]
    ) -> None:
        self._log, self._functions, self._bounds = log, functions, bounds
        self._items = _item_keys(items)
        self._keys = {name: FunctionKey(function) for name, function in functions.items()}
        self._files, self._adding = FileWatch(), threading.Lock()
        # Format 1 had other keys for items that are no JSON, so only its places are left to go by.
        known = {item.key for item in self._items if item.form == "json"}
        self._by_place = {
            (call.system, call.item - 1): call
            for call in log.calls.values()
            if call.format == 1 and call.key not in known
        }

    def score(self, name: str, at: int) -> float | None:
        call = self._call(name, at)
        return None if call is None else call.score

    def add(self, name: str, at: int, score: float) -> None:
        key = self._keys[name]
        with self._adding:
            files = {path: content and content[:_DIGITS_OF_A_FILE] for path, content in self._files.news().items()}
            self._log.add(Call(name, at + 1, score, self._items[at].key, key.code), key.parts, files)

    def check_unchanged(self) -> None:
        """Refuse stored scores whose function or items may have changed. Call it before any call is paid for."""
        doubts = [doubt for name in self._functions if (doubt := self._doubt(name))]
        if files := self._changed_files():
            doubts.append(f"what the systems read in {listing(files, 4)} has changed or is gone")
        if doubts:
            same = "the systems still score as they did"
            if any(item.form != "json" for item in self._items):
                same += ", and the items are the same and in the same order"
            raise InputError(
                f"The race cannot vouch for the scores in {self._log.folder}: {'; '.join(doubts)}. Nothing was called "
                f"or erased. If {same}, pass --accept {CHANGED_FUNCTION} to use those "
                "scores. To score all anew, choose a new folder for --out."
            )

    @contextlib.contextmanager
    def while_calling(self) -> Iterator[None]:
        """Note the files that the calls read, and what they do to their own functions."""
        try:
            with self._files.watching():
                yield
        finally:
            for key in self._keys.values():
                key.note_own_changes()

    def _changed_files(self) -> list[str]:
        """A file counts for all systems, since one may read it and keep it in memory for the others."""
        return [
            path
            for path, then in self._log.files.items()
            if then != {(content_of_file(path) or "")[:_DIGITS_OF_A_FILE]}
        ]

    def _call(self, name: str, at: int) -> Call | None:
        """A score outside the bounds has stopped an earlier race. If they are the same, the function was mended."""
        item = self._items[at]
        call = self._log.calls.get((name, item.key))
        if call is None and item.form != "json":
            call = self._by_place.get((name, at))
        return call if call is not None and self._bounds[0] <= call.score <= self._bounds[1] else None

    def _doubt(self, name: str) -> str | None:
        stored = [(call, item) for at, item in enumerate(self._items) if (call := self._call(name, at))]
        known_as: set[str | None] = {*self._keys[name].known_as}
        if any(call.format == 1 for call, _ in stored):
            known_as.add(format_1_code(self._functions[name]))
        if other := [call for call, _ in stored if call.code not in known_as]:
            scores = counted(len(other), "score")
            if other[-1].format == 1:
                return f"an earlier release stored {scores} of {name}, which may have changed since"
            return f"{name} has changed since it gave {scores}{self._changes(name, other[-1].code)}"
        if unsure := [call for call, item in stored if item.form == "unreadable" or call.key != item.key]:
            return f"{name} has {counted(len(unsure), 'score')} for items that cannot be shown to be the same"
        return None

    def _changes(self, name: str, code: str) -> str:
        then, now = self._log.parts.get(code, {}), self._keys[name].parts
        changed = [part for part in now if then.get(part, now[part]) != now[part]]
        named = ("its code or its own values" if part == ITSELF else part for part in changed)
        return f" (in {listing(named, 4)})" if changed else ""


@dataclass(frozen=True)
class ItemKey:
    key: str
    form: Literal["json", "object", "unreadable"]
    """An unreadable item holds something like an open file, so an equal key does not prove an equal item."""


def _item_keys(items: Sequence[Any]) -> list[ItemKey]:
    """Return a key for each item by its content, so that items can be added or reordered. Copies get their own."""
    seen, keys = Counter[str](), []
    for one in map(_item_key, items):
        seen[one.key] += 1
        keys.append(one if seen[one.key] == 1 else ItemKey(f"{one.key}-{seen[one.key]}", one.form))
    return keys


def _item_key(item: Any) -> ItemKey:
    try:
        return ItemKey(digest(json.dumps(item, sort_keys=True)), "json")
    except (TypeError, ValueError):
        content = content_of(dict(sorted(item.items(), key=lambda pair: repr(pair[0]))) if type(item) is dict else item)
        return ItemKey(content.digest, "object" if content.complete else "unreadable")


class FunctionKey:
    """The hash of a function at the start of a race. What its own calls do to its counters and caches is no change."""

    def __init__(self, function: Function) -> None:
        self._function, found = function, fingerprint(function)
        self.parts = {name: part[:_DIGITS_OF_A_PART] for name, part in found.parts.items()}
        self.code = _WAS.get(found.digest, found.digest)
        """What its scores are stored under."""
        self.known_as = {found.digest, self.code}

    def note_own_changes(self) -> None:
        """Record its state at the end of a race, so that a further race in this process knows it as the same."""
        _WAS.setdefault(fingerprint(self._function).digest, self.code)


class _PassedOverError(Exception):
    """The function reaches something that could have changed without changing the hash."""


def format_1_code(function: Any) -> str | None:
    """Return the hash that format 1 stored for this function, or None if that hash would prove nothing.

    It held the source, and the texts, fractions and functions of the same module that the source names. It passed over
    all else, such as a list, a whole number that is no argument, or a class.
    """
    try:
        return _code(function, 0)
    except (_PassedOverError, OSError, TypeError, ValueError):  # Code that was typed at a prompt has no source.
        return None


def _code(function: Any, depth: int) -> str:
    if isinstance(function, functools.partial):
        given = {**{str(at): value for at, value in enumerate(function.args)}, **function.keywords}
        return digest(_code(function.func, depth), _settings(given, depth, whole_numbers=True))
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        raise _PassedOverError
    read = inspect.getclosurevars(function)
    own = {
        name: value
        for name, value in read.globals.items()
        if getattr(value, "__module__", function.__module__) == function.__module__
    }
    unseen = [
        value for module, name, value in globals_read(function) if module != function.__module__ or name not in own
    ]
    imports_own_code = any(isinstance(reached, types.CodeType) for reached in inner_imports(function).values())
    if imports_own_code or reads_environment(function) or any(map(is_examined, unseen)):
        raise _PassedOverError
    defaults = {name: one.default for name, one in inspect.signature(function).parameters.items()}
    return digest(
        function.__qualname__,
        _settings(vars(function), depth),
        inspect.getsource(function),
        _settings(defaults, depth, whole_numbers=True),
        _settings(read.nonlocals, depth),
        _settings(own, depth),
    )


def _settings(values: Mapping[Any, Any], depth: int, *, whole_numbers: bool = False) -> list[tuple[str, object]]:
    found: dict[str, object] = {}
    for name, value in list(values.items()):
        if isinstance(value, str | float) or (whole_numbers and isinstance(value, int)):
            found[str(name)] = value
        elif depth < _DEEPEST and isinstance(value, dict) and (inner := _settings(value, depth + 1)):
            found[str(name)] = inner
        elif depth < _DEEPEST and inspect.isfunction(value):
            found[str(name)] = _code(value, depth + 1)
        elif is_examined(value):
            raise _PassedOverError
    return sorted(found.items())
