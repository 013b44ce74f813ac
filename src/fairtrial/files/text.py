"""Bytes and text of a file: compression, encoding and line ends."""

import codecs
import contextlib
import io
import itertools
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.limits import check_limit, limit
from fairtrial.core.notices import Notice
from fairtrial.core.options import Location
from fairtrial.files.compression import DAMAGE, compression_of

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


@dataclass(frozen=True)
class Text:
    name: str
    content: str
    encoding: str = "utf-8"
    """The codec that writes a copy: it adds a byte-order mark if the file has one."""
    notices: tuple[Notice, ...] = ()

    def lines(self) -> list[str]:
        """Only LF and CR LF end a line (or CR, in a file with no LF): U+2028 and its kin are text."""
        content = self.content
        lines = content.replace("\r\n", "\n").split("\n") if "\n" in content else content.split("\r")
        return lines[:-1] if lines[-1] == "" else lines

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank."""
        return ((number, line) for number, line in enumerate(self.lines(), 1) if line.strip())

    def is_json(self) -> bool:
        return re.match(r'\s*+(\[\s*+)?\{\s*+"', self.content) is not None

    def json_lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in self.numbered():
            value = parse_json(line, f"{self.name}, line {number}")
            if not isinstance(value, dict):
                raise InputError(f"{self.name}, line {number} is not a JSON object. Write one object a line.")
            yield number, value

    def json_records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Of one object a line, or of an array of objects: each with its place."""
        if not self.content.lstrip().startswith("["):
            yield from ((f"{self.name}, line {number}", record) for number, record in self.json_lines())
            return
        for number, record in enumerate(parse_json(self.content, self.name), 1):
            if not isinstance(record, dict):
                raise InputError(f"{self.name}, record {number} is not a JSON object. Write one object for each.")
            yield f"{self.name}, record {number}", record


def parse_json(content: str | bytes, place: str) -> Any:
    text = content if isinstance(content, str) else content.decode(errors="replace")
    if text.count("[") + text.count("{") > limit("nesting"):
        marks = re.sub(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]++', "", text)
        check_limit("nesting", max(itertools.accumulate(1 if mark in "[{" else -1 for mark in marks), default=0), place)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not valid JSON ({error}). Mend it, or write the file again.") from None


def display_name(path: Location) -> str:
    return "standard input" if str(path) in ("-", "/dev/stdin") else str(path)


def read_bytes(path: Location) -> bytes:
    file = Path(path).expanduser()
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if str(path) == "-" else file.open("rb") as stream:
            data = _bounded(stream, str(path))
    except InputError:
        raise
    except FileNotFoundError:
        near = [entry.name for entry in file.parent.iterdir()] if file.parent.is_dir() else []
        hint = suggestion(file.name, near)
        remedy = hint if hint.startswith("Did") else "Check the path."
        raise InputError(f"{path} does not exist. {remedy}") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}. Check the path and its permissions.") from None
    compression = compression_of(data)
    if compression is None:
        return data
    try:
        return _bounded(compression.open(io.BytesIO(data)), f"{path}, once decompressed,")
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{path} is a damaged {compression.name} file ({error}). Copy or compress it again.") from None


def _bounded(stream: Any, place: str) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(1 << 24):
        check_limit("bytes", content.tell() + len(piece), place)
        content.write(piece)
    return content.getvalue()


def read_text(path: Location, encoding: str | None = None) -> Text:
    return decode(read_bytes(path), display_name(path), encoding)


def decode(data: bytes, name: str, encoding: str | None = None) -> Text:
    try:
        guessed = encoding or _unmarked_utf16(data)
        text = _decode_as(data, name, guessed) if guessed else _decode_unknown(data, name)
    except InputError:
        if encoding is None and _looks_binary(data):
            raise _binary(name) from None
        raise
    content = text.content
    if encoding is None and ("\0" in content or text.encoding == "cp1252") and _looks_binary(data):
        raise _binary(name)
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise InputError(
            f"{name} is not a text file, or not in {text.encoding}: line {line} has a zero byte. "
            "Remove that, or name its --encoding."
        )
    if len(content) > limit("line") and not content.lstrip().startswith(("{", "[")):
        # A JSON document may well be one line.
        check_limit("line", max(match.end() - match.start() for match in re.finditer(r"[^\r\n]*", content)), name)
    return replace(text, content=content.removeprefix("\ufeff"))


def _looks_binary(data: bytes) -> bool:
    """It has no byte-order mark, and more control characters than a text with a few strays."""
    head = data[: 1 << 16]
    return not head.startswith(_MARKS) and len(re.findall(rb"[\x00-\x08\x0e-\x1a]", head)) > len(head) / 50


def _binary(name: str) -> InputError:
    return InputError(
        f"{name} is not a text file, but a binary file in no format that fairtrial reads. "
        "Save it as CSV or Parquet; if it is text after all, name its --encoding."
    )


def _decode_as(data: bytes, name: str, encoding: str) -> Text:
    try:
        return Text(name, data.decode(encoding), encoding)
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line} is not valid {encoding}. Save the file as UTF-8, or name its --encoding."
        ) from None


def _decode_unknown(data: bytes, name: str) -> Text:
    from charset_normalizer import from_bytes

    # Given no sample to judge, it takes the first that fits every byte: the encoding of a byte-order mark, UTF-8,
    # Windows-1252. Judging by how much a text looks like prose, it misreads sound UTF-8 that is rich in symbols.
    match = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], preemptive_behaviour=False
    ).best()
    if match is None or (data.startswith(_MARKS) and not match.bom):
        # This fails, and names the line.
        return _decode_as(data, name, "utf-16" if data.startswith(_MARKS[1:3]) else "utf-8")
    encoding = codecs.lookup(match.encoding).name
    if encoding == "utf-8" and match.bom:
        encoding = "utf-8-sig"
    notices = []
    if encoding == "cp1252":
        message = f"{name} is not UTF-8 and was read as Windows-1252. If that is wrong, name its --encoding."
        notices.append(Notice("encoding-guessed", message))
    return Text(name, str(match), encoding, tuple(notices))


def _unmarked_utf16(data: bytes) -> str | None:
    """UTF-16 with no byte-order mark shows in the zero bytes of its ASCII characters.

    By hand, because with it as a candidate charset-normalizer silently misread 50 of 1,141 UTF-8 samples,
    and 123 of 2,282 in unmarked UTF-16.
    """
    head = data[:4096]
    if head.startswith(_MARKS):
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < max(1, len(head) // 8):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"
