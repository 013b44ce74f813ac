"""The scores of a race, each written as it arrives, so that no finished call is paid for twice."""

import contextlib
import dataclasses
import json
import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.store.atomic import locked
from fairtrial.store.own_files import is_foreign, start_of

CALLS = "calls.jsonl"
FORMAT = 1

_OPENING = f'{{"format": {FORMAT}, "system": '.encode()


@dataclass(frozen=True)
class Call:
    system: str
    item: int
    """Its place in the list of items, from 1. It is for people: an item is found again by its key."""
    score: float
    key: str
    """A hash of the item's content."""
    code: str
    """A hash of the function."""


def is_call_log(file: Path) -> bool:
    """Also one that a kill has cut short in its first line."""
    start = start_of(file)
    return start.startswith(b"{") and _OPENING.startswith(start.partition(b"\n")[0][: len(_OPENING)])


class CallLog:
    """Without a file, it only remembers."""

    def __init__(self, file: IO[bytes] | None = None, calls: Iterable[Call] = (), damaged: int = 0) -> None:
        self._file, self._writing = file, threading.Lock()
        self.calls = {(call.system, call.key): call for call in calls}
        self.damaged = damaged

    def add(self, call: Call) -> None:
        with self._writing:
            self.calls[call.system, call.key] = call
            if self._file is not None:
                self._file.write(json.dumps({"format": FORMAT, **dataclasses.asdict(call)}).encode() + b"\n")
                self._file.flush()


@contextlib.contextmanager
def call_log(folder: Location | None) -> Iterator[CallLog]:
    """It takes the place of any other file of its name, so that must have been checked. One race has it at a time."""
    if folder is None:
        yield CallLog()
        return
    path = Path(folder).expanduser() / CALLS
    with locked(path, if_busy=f"Another race is running in {folder}. Wait for it, or choose another folder.") as file:
        if is_foreign(path, is_call_log):
            file.truncate(0)
        file.seek(0)
        content = file.read()
        if content and not content.endswith(b"\n"):
            file.write(b"\n")
        calls = [_read(line, path) for line in content.splitlines() if line.strip()]
        yield CallLog(file, filter(None, calls), calls.count(None))


def _read(line: bytes, path: Path) -> Call | None:
    """A damaged line counts as absent, and its call is made again."""
    try:
        found = json.loads(line)
        call = Call(
            str(found["system"]), int(found["item"]), float(found["score"]), str(found["key"]), str(found["code"])
        )
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return None
    if found.get("format") != FORMAT:
        raise InputError(f"{path} has scores that are not in format {FORMAT}. Upgrade fairtrial.")
    return call if math.isfinite(call.score) else None
