"""Bytes and text of a file: compression, encoding and line ends."""

import contextlib
import io
import itertools
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.limits import check_limit, limit
from fairtrial.core.notices import Notice
from fairtrial.core.options import Location
from fairtrial.files.compression import DAMAGE, compression_of

GUESSED_ENCODING = "guessed"
_DEEPEST_PARSED = 200
"""Pydantic's parser refuses JSON that nests deeper."""


@dataclass(frozen=True)
class Text:
    name: str
    content: str
    encoding: str = "utf-8"
    """The codec that writes a copy: it adds a byte-order mark if the file has one."""
    notices: tuple[Notice, ...] = ()

    @property
    def telling_encoding(self) -> str | None:
        """`GUESSED_ENCODING`, or else the name of one that is certain. None for plain ASCII, which is in any."""
        if self.content.isascii():
            return None
        return GUESSED_ENCODING if any(notice.code == "encoding-guessed" for notice in self.notices) else self.encoding

    def lines(self) -> list[str]:
        """Only LF and CR LF end a line (or CR, in a file with no LF): U+2028 and the like do not."""
        content = self.content.replace("\r\n", "\n") if "\r" in self.content else self.content
        lines = content.split("\n" if "\n" in content else "\r")
        return lines[:-1] if lines[-1] == "" else lines

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, each after its line number."""
        return ((number, line) for number, line in enumerate(self.lines(), 1) if line.strip())

    def is_json(self) -> bool:
        """Also below a comment or a Markdown fence, so that the error names that line."""
        return re.match(r'\s*+(?:(?:```|#|//).*+\s*+)?(\[\s*+)?\{\s*+"', self.content) is not None

    def json_lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        from pydantic_core import from_json

        keeps_to_the_limit = limit("nesting") >= _DEEPEST_PARSED
        for number, line in enumerate(self.lines(), 1):
            try:
                # It takes half the time of the standard parser, which is left to say what is wrong with a line.
                value = from_json(line) if keeps_to_the_limit else None
            except (ValueError, TypeError):
                value = None
            if not isinstance(value, dict):
                if not line.strip():
                    continue
                if not isinstance(value := parse_json(line, f"{self.name}, line {number}"), dict):
                    raise InputError(f"{self.name}, line {number} is not a JSON object. Write one object a line.")
            yield number, value

    def json_records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The objects of a JSONL file or of a JSON array, each after the words that say where it stands."""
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
        remedy = suggestion(file.name, near, "Check the path.")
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
    """Turn the bytes of the file called `name` into text, in the user's `encoding` or else in the one that fits."""
    text = _in_named_encoding(data, name, encoding) if encoding else _in_recognised_encoding(data, name)
    _check_line_lengths(text)
    return text


def encoding_beside_others(data: bytes, encoding: str | None) -> str | None:
    """Where one flag serves several files, it is about those that are not UTF-8 text with letters beyond ASCII."""
    return None if encoding and not data.isascii() and data.decode(errors="ignore").encode() == data else encoding


def _in_named_encoding(data: bytes, name: str, encoding: str) -> Text:
    try:
        return Text(name, data.decode(encoding).removeprefix("\ufeff"), encoding)
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line} is not valid {encoding}. Save the file as UTF-8, or name its --encoding."
        ) from None


def _in_recognised_encoding(data: bytes, name: str) -> Text:
    from charset_normalizer import from_bytes

    # With no sample to judge (chunk_size=0), it takes the first that fits every byte: the encoding of a byte-order
    # mark, UTF-8, Windows-1252. Left to judge how much a text looks like prose, it misreads valid UTF-8 that is rich
    # in symbols. Given more encodings, it takes Windows-1252 with a few accents for Japanese or Chinese.
    match = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(
            f"{name}, line {_first_line_not_utf8(data)} is not UTF-8, nor is the file UTF-16 or Windows-1252. "
            "Mend that line, or name the file's --encoding. If it is a binary file, save it as CSV or Parquet."
        )
    content = str(match).removeprefix("\ufeff")
    if (at := content.find("\0")) >= 0:
        # Zero bytes are valid in both UTF-8 and Windows-1252, so the library lets them pass, and they would be scored.
        line = content.count("\n", 0, at) + 1
        raise InputError(
            f"{name}, line {line} has a zero byte, so the file is binary, damaged, or UTF-16 without a mark. "
            "Save it as UTF-8, or pass --encoding utf-16-le (or utf-16-be)."
        )
    if match.encoding == "cp1252":
        message = f"{name} is not UTF-8 and was read as Windows-1252. If that is wrong, name its --encoding."
        return Text(name, content, "cp1252", (Notice("encoding-guessed", message),))
    encoding = "utf-8-sig" if match.encoding == "utf_8" and match.bom else match.encoding.replace("_", "-")
    return Text(name, content, encoding)


def _first_line_not_utf8(data: bytes) -> int:
    lines = enumerate(io.BytesIO(data), 1)
    return next(number for number, line in lines if line.decode(errors="ignore").encode() != line)


def _check_line_lengths(text: Text) -> None:
    """JSON has no such limit, since a whole document may well be one line."""
    content, half = text.content, limit("line") // 2 or 1
    # A line that is too long covers one of these stretches.
    unbroken = any(content.find("\n", at, at + half) < 0 for at in range(0, len(content) - half + 1, half))
    if unbroken and not content.lstrip().startswith(("{", "[")):
        longest = max(match.end() - match.start() for match in re.finditer(r"[^\r\n]*", content))
        check_limit("line", longest, text.name)
