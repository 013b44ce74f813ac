"""The scores of a race, each written as it arrives, so that no finished call is paid for twice."""

import contextlib
import dataclasses
import json
import math
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.store.atomic import locked
from fairtrial.store.own_files import OR_FORCE

CALLS = "calls.jsonl"
FORMAT = 2

_OPENINGS = [f'{{"format": {number}, "system": '.encode() for number in range(1, FORMAT + 1)]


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
    format: int = FORMAT
    """Format 1 has the same fields, but made both hashes in another way."""


class CallLog:
    def __init__(self, folder: Location, file: IO[bytes]) -> None:
        self.folder, self._file, self._writing = folder, file, threading.Lock()
        self.calls: dict[tuple[str, str], Call] = {}
        self.parts: dict[str, Mapping[str, str]] = {}
        """For the hash of a function, those of the values that it reached, by which a change can be named."""
        self.files: dict[str, set[str]] = {}
        """For each file that the calls of earlier races read, the hashes that it has had."""
        self.damaged = 0
        """How many lines could not be read. Each counts as absent, and its call is made again."""

    def add(self, call: Call, parts: Mapping[str, str], files: Mapping[str, str | None]) -> None:
        with self._writing:
            line: dict[str, Any] = {"format": call.format} | dataclasses.asdict(call)
            if call.code not in self.parts:
                line["parts"] = self.parts[call.code] = parts
            if files:
                line["files"] = files
            self._file.write(json.dumps(line).encode() + b"\n")
            self._file.flush()
            self.calls[call.system, call.key] = call

    def _read(self, line: bytes) -> None:
        try:
            found = json.loads(line)
            if found["format"] > FORMAT and "system" in found:
                raise InputError(f"{self.folder} has scores in format {found['format']}. Upgrade fairtrial.")
            texts = {name: str(found[name]) for name in ("system", "key", "code")}
            call = Call(item=int(found["item"]), score=float(found["score"]), format=int(found["format"]), **texts)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            self.damaged += 1
            return
        if math.isfinite(call.score):
            self.calls[call.system, call.key] = call
        if isinstance(found.get("parts"), dict):
            self.parts[call.code] = found["parts"]
        if isinstance(found.get("files"), dict):
            for path, content in found["files"].items():
                if content is None:
                    self.files.pop(path, None)
                else:
                    self.files.setdefault(path, set()).add(str(content))


@contextlib.contextmanager
def call_log(folder: Location, *, force: bool = False) -> Iterator[CallLog]:
    """One race has it at a time. `force` gives up a file of the same name, but only one that holds no score."""
    path = Path(folder).expanduser() / CALLS
    with locked(path, if_busy=f"Another race is running in {folder}. Wait for it, or choose another folder.") as file:
        # On Windows the lock bars any other handle, even of this process.
        file.seek(0)
        content, log = file.read(), CallLog(folder, file)
        lines = list(filter(bytes.strip, content.splitlines()))
        for line in lines:
            log._read(line)
        if lines and not log.calls and not any(map(_begins_as_a_call, lines)):
            if not force:
                raise InputError(f"{path} exists, and holds no scores of a race. {OR_FORCE}")
            file.truncate(0)
            log.damaged = 0
        elif content and not content.endswith(b"\n"):
            file.write(b"\n")
        yield log


def _begins_as_a_call(line: bytes) -> bool:
    """Also one that a kill has cut short."""
    return any(opening.startswith(line[: len(opening)]) for opening in _OPENINGS) and len(line) > len(b'{"')


@contextlib.contextmanager
def spare_call_log() -> Iterator[CallLog]:
    """For a race without a folder. Only one that breaks off, in whatever way, leaves its scores behind."""
    folder, wanted = tempfile.mkdtemp(prefix="fairtrial-race-"), False
    try:
        with call_log(folder) as log:
            try:
                yield log
            except BaseException:
                wanted = bool(log.calls)
                raise
    finally:
        if not wanted:
            shutil.rmtree(folder, ignore_errors=True)
