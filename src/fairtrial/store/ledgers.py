"""The ledger beside a sealed file: JSON lines that are only ever appended, and hold no data."""

import contextlib
import datetime
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.store.atomic import locked

ENDING, FORMAT = ".ledger.jsonl", 1

_REQUIRED: dict[str, dict[str, Any]] = {
    "seal": {"sha256": str, "budget": int | None},
    "look": {"sha256": str, "systems": list, "pairs": list},
    "declare": {"settings": dict},
    "run": {},
    "split": {},
}
_EVENT = re.compile(rf'"event": "({"|".join(_REQUIRED)})"')
_STUB = re.compile(r'\{"format": \d+, "event": "look", "at": "[^"]*')
"""All that a writer left who was killed as it began, and so showed no score."""


@dataclass
class Ledger:
    path: Path
    entries: list[dict[str, Any]] = field(default_factory=list)
    torn: list[str] = field(default_factory=list)
    """Lines that could not be read."""
    _seal_torn: bool = False
    _file: IO[bytes] | None = None
    _whole: bool = True

    def of(self, event: str, sha256: str | None = None) -> list[dict[str, Any]]:
        return [entry for entry in self.entries if entry["event"] == event and sha256 in (None, entry.get("sha256"))]

    def knows(self, sha256: str) -> bool:
        return bool(self.of("seal", sha256) or self.of("look", sha256)) or any(sha256 in line for line in self.torn)

    def seal_of(self, sha256: str) -> dict[str, Any] | None:
        """The seal that is in force, unless it was lost to damage."""
        seals = self.of("seal", sha256)
        return seals[-1] if seals and not self._seal_torn else None

    def lost_looks(self, sha256: str) -> list[dict[str, Any]]:
        """What is left of each damaged entry that may have been a look at this content. Damage frees no look."""
        others = {entry["sha256"] for entry in self.of("seal")} - {sha256}
        lost = [look for look in self.of("look") if look["sha256"] not in {sha256, *others}]
        for line in self.torn:
            if _STUB.fullmatch(line) or (sha256 not in line and any(other in line for other in others)):
                continue
            systems = [{"outputs": digest} for digest in re.findall(r'"outputs": "(\w+)"', line)]
            events = _EVENT.findall(line) or ["look"]
            lost += [{"systems": systems, "pairs": []} for event in events if event == "look"]
        return lost

    def append(self, event: str, **fields: Any) -> None:
        assert self._file is not None
        entry = {
            "format": FORMAT,
            "event": event,
            "at": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            **fields,
        }
        end_of_torn_line = b"" if self._whole else b"\n"
        self._file.write(end_of_torn_line + json.dumps(entry, allow_nan=False).encode() + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())
        self._add(entry)
        self._whole = True

    def _add(self, entry: dict[str, Any]) -> None:
        self.entries.append(entry)
        if entry["event"] == "seal":
            self._seal_torn = False

    def _add_torn(self, line: str) -> None:
        self.torn.append(line)
        if "seal" in _EVENT.findall(line):
            self._seal_torn = True


def ledger_path(file: Location) -> Path:
    return Path(f"{str(file).removesuffix(ENDING)}{ENDING}").expanduser()


def read_ledger(path: Path) -> Ledger:
    try:
        return _parsed(path, path.read_bytes() if path.exists() else b"")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


@contextlib.contextmanager
def writing(path: Path) -> Iterator[Ledger]:
    """No other process writes between the reading and the last append."""
    with locked(path) as file:
        file.seek(0)
        ledger = _parsed(path, file.read())
        ledger._file = file
        yield ledger


def _parsed(path: Path, content: bytes) -> Ledger:
    ledger = Ledger(path, _whole=content.endswith(b"\n") or not content)
    for line in filter(bytes.strip, content.splitlines()):
        try:
            entry = json.loads(line)
            if entry["format"] > FORMAT:
                raise InputError(f"{path} is in format {entry['format']}, from a newer fairtrial. Upgrade it.")
            sound = all(isinstance(entry[key], kind) for key, kind in (_REQUIRED[entry["event"]] | {"at": str}).items())
            sound = sound and all({"name", "outputs", "score"} <= system.keys() for system in entry.get("systems", []))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            sound = False
        if sound:
            ledger._add(entry)
        else:
            ledger._add_torn(line.decode(errors="replace"))
    return ledger
