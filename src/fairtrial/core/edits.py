"""Whether the user's code has edited objects that all systems share. The next system would get what is left of them.

They cannot simply be copied, as Python's own containers are, since they may be compared by identity.
"""

import contextlib
import functools
import hashlib
import inspect
import io
import pickle
import sys
import tarfile
import types
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from fairtrial.core.errors import FairtrialError, InputError
from fairtrial.core.hashing import digest
from fairtrial.core.object_state import data_in, pickled_parts

_ATOMS = frozenset({str, bytes, int, float, complex, bool, type(None)})
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType)
_MOST_ENTRIES = 10_000
_UNSEEN = ["what a value holds besides"]

Score = TypeVar("Score", float, list[float])


class EditError(FairtrialError):
    """No score from now on can be trusted. It is no `InputError`, after which another reading may be tried."""


class Watch:
    """The state of some values at the time when the watch is made."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._values = [value for value in values if not _is_atom(value)]
        self._before, self.sees_all = _state(self._values)
        self._pickled = _pickle_hash(self._values)

    @contextlib.contextmanager
    def unedited(self, who: str) -> Iterator[None]:
        """An edit is told in place of any error, which it may well have caused."""
        try:
            yield
        except (KeyboardInterrupt, EditError):
            raise
        except BaseException:
            self._check(who)
            raise
        self._check(who)

    def scored(self, who: str, score: Callable[[], Score]) -> Score:
        """An object that cannot be pickled may hide a change. One that matters shows in scoring once more."""
        with self.unedited(who):
            first = score()
        if self.sees_all:
            return first
        with contextlib.suppress(InputError):
            if np.array_equal(score(), first, equal_nan=True):
                return first
        raise EditError(
            f"{who} gave another result when it was called again on the same items, so it may have changed an object "
            "that it was given. Let it leave them as they are. If it is random, give items that can be pickled, such "
            "as a path in place of a connection."
        )

    def _check(self, who: str) -> None:
        # A pickle is made many times sooner, but also changes where a cache was filled.
        pickled = _pickle_hash(self._values)
        if (pickled is None or pickled != self._pickled) and _state(self._values)[0] != self._before:
            raise EditError(
                f"{who} changed an object that it was given, if only by storing a result in it or by using up an "
                "iterator. Whatever comes next would get what is left. Give lists in place of iterators, let it work "
                "on copy.deepcopy(...) of its arguments, and load your data anew."
            )
        self._pickled = pickled


def _pickle_hash(values: list[Any]) -> bytes | None:
    found = hashlib.sha256()
    try:
        pickle.dump(values, types.SimpleNamespace(write=found.update))
    except Exception:  # The user's objects may refuse in any way.
        return None
    return found.digest()


def _is_atom(value: Any) -> bool:
    return type(value) in _ATOMS or (isinstance(value, np.generic) and not isinstance(value, np.void))


def _state(values: list[Any]) -> tuple[str, bool]:
    """A digest, and whether it covers all. A loop, since a chain of linked tokens is deeper than Python may recurse."""
    tokens, waiting = [], list(values)
    seen: dict[int, Any] = {}
    while waiting:
        value = waiting.pop()
        if _is_atom(value):
            tokens.append(value)
        elif id(value) not in seen:
            seen[id(value)] = value  # It is held, so that its id goes to no other.
            members = _members(value)
            tokens.append(len(members))
            waiting += members
    return digest(tokens), id(_UNSEEN) not in seen


def _members(value: Any) -> list[Any]:
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return list(value)
    if kind is dict:
        return [*value, *value.values()]
    if issubclass(kind, _CODE):
        return []
    if issubclass(kind, zipfile.ZipFile | tarfile.TarFile | np.lib.npyio.NpzFile):
        return [_UNSEEN]  # Each member is sought anew, wherever the last read has left the file.
    if kind.__module__.startswith("scipy.sparse"):
        # Merely reading one may sort its entries.
        ordered = value.tocoo(copy=True)
        ordered.sum_duplicates()
        return [ordered.row, ordered.col, ordered.data]
    if inspect.isgenerator(value):
        return [inspect.getgeneratorstate(value), inspect.getgeneratorlocals(value)]
    if found := data_in(value):
        return [*found, np.ma.getmask(value)] if isinstance(value, np.ndarray) and kind is not np.ndarray else found
    parts = pickled_parts(value)
    if parts is None:
        attributes = _without_caches(getattr(value, "__dict__", None), kind)
        return [attributes, _compiled_attributes(value), _entries(value), _position(value), _schema(value), _UNSEEN]
    return [*parts[:2], *(_without_caches(state, kind) for state in parts[2:3]), *parts[3:]]


def _compiled_attributes(value: Any) -> list[Any]:
    """Plain values only, such as the text of an lxml element. Other objects may be made anew by each look."""
    found = []
    for name, member in inspect.getmembers_static(type(value)):
        if inspect.isgetsetdescriptor(member) or inspect.ismemberdescriptor(member):
            with contextlib.suppress(Exception):
                if _is_atom(held := getattr(value, name)):
                    found += [name, held]
    return found


def _position(value: Any) -> int | None:
    """How far an iterator has been read. One that cannot tell is refused, since it could be used up unseen."""
    if issubclass(type(value), io.IOBase):
        if value.closed or not value.readable():
            return None
        with contextlib.suppress(OSError):  # A pipe cannot tell, nor a text file in the midst of a loop over its lines.
            return int(value.tell())
    elif not issubclass(type(value), Iterator):
        return None
    raise EditError(
        f"An item holds a {type(value).__name__}, which can be read only once, so that only its first reader would "
        "get all of it. Give a list of what it yields, or what is needed to open it anew, such as a path or a "
        "connection."
    )


def _schema(value: Any) -> list[Any]:
    """Of a SQLite database. Its attributes count the rows that were changed, but not the tables that were dropped."""
    sqlite, found = sys.modules.get("sqlite3"), []
    if sqlite is not None and isinstance(value, sqlite.Connection):
        # What was found so far stands where the connection allows nothing but SELECT.
        with contextlib.suppress(sqlite.Error), contextlib.closing(value.cursor()) as cursor:
            cursor.row_factory = None
            found += cursor.execute("select sql from sqlite_master union all select sql from sqlite_temp_master")
            for place, name, _ in cursor.execute("pragma database_list").fetchall():
                if place > 1 and isinstance(name, str):
                    found += cursor.execute('select sql from "{}".sqlite_master'.format(name.replace('"', '""')))
    return found


def _entries(value: Any) -> list[Any]:
    """Those of a compiled container that cannot be pickled, such as an element of lxml."""
    with contextlib.suppress(Exception):
        if isinstance(value, Collection) and len(value) <= _MOST_ENTRIES:
            return [*value, *(value.items() if hasattr(value, "items") else ())]
    return []


def _without_caches(state: Any, kind: type) -> Any:
    """A state is a dict of attributes, a pair of them where the class has slots, or else of the class's own making."""
    if type(state) is tuple:
        return [_without_caches(part, kind) for part in state]
    if state is None:
        return {}
    if type(state) is not dict:
        return state
    return {name: held for name, held in state.items() if not _is_cache(kind, str(name))}


def _is_cache(kind: type, name: str) -> bool:
    return "cache" in name.casefold() or isinstance(getattr(kind, name, None), functools.cached_property)
