"""The ledger beside a sealed file: JSON lines that are only ever appended, and hold no data."""

import contextlib
import datetime
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.store.atomic import locked

ENDING, FORMAT = ".ledger.jsonl", 1

_REQUIRED: dict[str, dict[str, type]] = {
    "seal": {"sha256": str},
    "look": {"sha256": str, "systems": list, "pairs": list},
    "declare": {"settings": dict},
    "run": {},
}


@dataclass
class Ledger:
    path: Path
    entries: list[dict[str, Any]] = field(default_factory=list)
    torn: int = 0
    """Lines that could not be read, as a writer that was killed leaves one."""
    _file: IO[bytes] | None = None
    _whole: bool = True

    def of(self, event: str, sha256: str | None = None) -> list[dict[str, Any]]:
        return [entry for entry in self.entries if entry["event"] == event and sha256 in (None, entry.get("sha256"))]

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
        self.entries.append(entry)
        self._whole = True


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
            ledger.entries.append(entry)
        else:
            ledger.torn += 1
    return ledger
