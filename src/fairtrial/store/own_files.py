"""Telling what fairtrial wrote from what it must not write over. Only proof counts, and a failed read is none."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.store.atomic import check_writable
from fairtrial.store.marks import is_marked

Proof = Callable[[Path], bool]


OR_FORCE = "Choose another place, or pass --force to write over it."
OR_MOVE = "Choose another place, or move that file away."


def check_replaceable(
    path: Location, inputs: Iterable[object], proof: Proof, what: str, *, force: bool, remedy: str = OR_FORCE
) -> None:
    """`force` gives up a file of the user's, but never an input."""
    check_writable(path, inputs)
    if not force and is_foreign(Path(path).expanduser(), proof):
        raise InputError(f"{path} exists, and is not {what}. {remedy}")


def is_foreign(file: Path, proof: Proof) -> bool:
    """An empty file, as a shell or `mktemp` leaves one, holds nothing to lose."""
    try:
        return file.exists() and file.stat().st_size > 0 and not proof(file)
    except OSError as error:
        raise InputError(
            f"{file} cannot be read: {error.strerror or error}. It was left as it is. "
            "Close any program that has it open, and check its permissions."
        ) from error


def by_mark(form: str) -> Proof:
    return functools.partial(_has_mark, form)


def _has_mark(form: str, file: Path) -> bool:
    return is_marked(file.read_bytes(), form)


def start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(4096)
