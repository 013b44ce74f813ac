"""Telling what fairtrial wrote from what it must not write over. Each sign holds for every release."""

from collections.abc import Callable, Iterable
from pathlib import Path

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.store.atomic import check_writable

Sign = Callable[[Path], bool]


OR_FORCE = "Choose another place, or pass --force to write over it."
OR_MOVE = "Choose another place, or move that file away."


def check_replaceable(
    path: Location, inputs: Iterable[object], sign: Sign, what: str, *, force: bool, remedy: str = OR_FORCE
) -> None:
    """`force` gives up a file of the user's, but never an input."""
    check_writable(path, inputs)
    if not force and is_foreign(Path(path).expanduser(), sign):
        raise InputError(f"{path} exists, and is not {what}. {remedy}")


def is_foreign(file: Path, sign: Sign) -> bool:
    """An empty file, as a shell or `mktemp` leaves one, holds nothing to lose."""
    try:
        return file.exists() and file.stat().st_size > 0 and not sign(file)
    except OSError:
        return True


def start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(4096)


def is_page(file: Path) -> bool:
    start = start_of(file)
    return b"Content-Security-Policy" in start and b"<title>fairtrial " in start


def is_figure(file: Path) -> bool:
    """Matplotlib drew ours, as it does the user's. Ours have no date, or as PNG have 200 dots an inch."""
    start = start_of(file)
    if start.startswith(b"%PDF-1.4\n%\xac\xdc \xab\xba\n"):
        return b"/CreationDate" not in file.read_bytes()
    if b"tEXtSoftware\0Matplotlib" in start:
        return b"pHYs" + round(200 / 0.0254).to_bytes(4) in start
    return b"<dc:title>Matplotlib v" in start and b"<dc:date>" not in start


def is_model(file: Path) -> bool:
    """A pickle names the module of its outermost object first."""
    start = start_of(file)
    return start.startswith(b"\x80") and b"fairtrial.experiment.models" in start[:50]
