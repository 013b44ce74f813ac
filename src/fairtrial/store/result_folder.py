"""Writing a result folder, and losing nothing of the user's that stands in it.

The report carries fairtrial's mark, and the hashes of the files that were written with it. So it proves all three to
be ours. A result that has no such report, as one of an earlier release, is moved aside and not written over.
"""

import hashlib
import itertools
import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.core.results.record import FORMAT, Record
from fairtrial.store.atomic import Content, check_writable, locked, write_together
from fairtrial.store.marks import is_marked, marked
from fairtrial.store.own_files import OR_FORCE, Proof, check_replaceable, is_foreign, start_of
from fairtrial.store.results import (
    PREDICTIONS,
    REPORT,
    RESULT,
    as_json,
    is_part_of_result,
    opening_of,
    write_predictions,
)

_EARLIER = "earlier"
_WHAT = {
    RESULT: "a result as this version of fairtrial wrote it",
    PREDICTIONS: "part of a result in that folder, as fairtrial wrote it",
    REPORT: "a report as fairtrial wrote it",
}
_LISTED = re.compile(rb"^<!-- written with (\S+) (\w+) -->", re.MULTILINE)


def check_folder(folder: Location, inputs: Iterable[object], *, force: bool, remedy: str = OR_FORCE) -> None:
    sources, place = list(inputs), Path(folder).expanduser()
    for name in _WHAT:
        check_writable(place / name, sources)
    for name, what in _WHAT.items():
        check_replaceable(place / name, (), _can_give_way, what, force=force, remedy=remedy)


def save_result(folder: Location, record: Record, predictions: Any, report: str, *, force: bool) -> Path:
    place, result = Path(folder).expanduser(), as_json(record).encode()
    hashes = {RESULT: hashlib.sha256(result).hexdigest()}

    def write_table(file: Path) -> None:
        write_predictions(predictions, file)
        hashes[PREDICTIONS] = _hash_of(file)

    def write_report(file: Path) -> None:
        listed = "".join(f"\n<!-- written with {name} {found} -->" for name, found in hashes.items())
        file.write_bytes(marked((report + listed).encode(errors="backslashreplace"), "html"))

    # Two runs may end at once, and the three files must all be of the same one.
    with locked(place / ".lock"):
        check_folder(place, (), force=force)
        unproven = [place / name for name in _WHAT if _passes(place / name, _is_unproven)]
        files: dict[Path, Content] = {place / RESULT: result}
        if predictions is not None:
            files[place / PREDICTIONS] = write_table
        elif not is_foreign(place / PREDICTIONS, _can_give_way):
            # Those of an earlier result would pass for this one's.
            files[place / PREDICTIONS] = None
        files[place / REPORT] = write_report
        _move_aside(unproven)
        write_together(files)
    return place


def _passes(file: Path, proof: Proof) -> bool:
    return file.is_file() and file.stat().st_size > 0 and not is_foreign(file, proof)


def _can_give_way(file: Path) -> bool:
    return _is_proven(file) or _is_unproven(file)


def _is_proven(file: Path) -> bool:
    if file.name == REPORT:
        return is_marked(file.read_bytes(), "html")
    return _listed_hashes(file.parent).get(file.name) == _hash_of(file)


def _is_unproven(file: Path) -> bool:
    """It looks like a part of a result, and nothing in the folder says whether it has been changed."""
    opening = opening_of(file.with_name(RESULT))
    if opening is None or opening[0] != FORMAT or _listed_hashes(file.parent):
        return False
    if file.name == REPORT:
        return b"<title>fairtrial " in start_of(file) and b"<!-- fairtrial:" not in file.read_bytes()
    return file.name == RESULT or is_part_of_result(file)


def _listed_hashes(folder: Path) -> dict[str, str]:
    report = folder / REPORT
    found = _LISTED.findall(report.read_bytes()) if report.is_file() else []
    return {name.decode(errors="replace"): listed.decode() for name, listed in found}


def _hash_of(file: Path) -> str:
    """With plain line feeds, since version control may have changed those."""
    found = hashlib.sha256()
    with file.open("rb") as lines:
        for line in lines:
            found.update(line.replace(b"\r\n", b"\n"))
    return found.hexdigest()


def _move_aside(files: list[Path]) -> None:
    if not files:
        return
    names = itertools.chain([_EARLIER], (f"{_EARLIER}-{number}" for number in itertools.count(2)))
    aside = next(folder for folder in map(files[0].with_name, names) if not folder.exists())
    try:
        aside.mkdir()
        for file in files:
            file.rename(aside / file.name)
    except OSError as error:
        raise InputError(f"{aside} cannot be written: {error.strerror or error}. Choose another place.") from error
    logging.getLogger("fairtrial").info("The result that stood in %s is now in %s.", aside.parent, aside)
