"""Which format a file is in, and its reader. `--format` overrides the content."""

import itertools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fairtrial.core.errors import InputError, choose
from fairtrial.core.options import Location, Reading
from fairtrial.core.raw_options import CompareOptions, ReadingOptions, mentioned, picked
from fairtrial.files.outputs import conll, inspect_logs, lines, lm_eval, trec
from fairtrial.files.outputs.eval_log import Log
from fairtrial.files.outputs.source import Source
from fairtrial.files.tables.table import Table
from fairtrial.files.text import Text, decode, display_name, read_bytes
from fairtrial.files.values.parse_numbers import bare_score, is_number

FORMATS = ("lines", "id-text", "trn", "conll", "table", "lm-eval", "inspect", "trec")
LOGS = ("lm-eval", "inspect")

_ALIASES = {
    "kaldi": "id-text",
    "text": "lines",
    "plain": "lines",
    "scores": "lines",
    **dict.fromkeys(("csv", "jsonl"), "table"),
}
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")
_HEAD_LINES = 500


@dataclass(frozen=True)
class File:
    path: Location
    name: str
    format: str
    content: Text | bytes

    @property
    def text(self) -> Text:
        return self.content if isinstance(self.content, Text) else decode(self.content, self.name)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def exists(name: str) -> bool:
    try:
        return name == "-" or (Path(name).exists() and not Path(name).is_dir())
    except OSError:
        # A sentence can be too long for the name of a file.
        return False


def open_file(path: Location, options: CompareOptions, *, alone: bool = False) -> File:
    """`alone`: the one input, which may then hold all the systems."""
    data, name = read_bytes(path), display_name(path)
    asked = options.get("format")
    asked = asked and choose(_ALIASES.get(asked, asked), FORMATS, "There is no --format")
    if data.startswith(_BINARY) and b"\0" in data:
        return File(path, name, asked or ("inspect" if inspect_logs.is_inspect_archive(data) else "table"), data)
    if not data:
        raise InputError(f"{name} is empty. It needs one line or row for each item.")
    text = decode(data, name, options.get("encoding"))
    return File(path, name, asked or _recognised(text, options, alone=alone), text)


def _recognised(text: Text, options: CompareOptions, *, alone: bool) -> str:
    if text.is_json():
        return "lm-eval" if lm_eval.is_lm_eval(text) else "inspect" if inspect_logs.is_inspect_json(text) else "table"
    start = Text(text.name, text.content[: 1 << 20])
    head = [line for _, line in itertools.islice(start.numbered(), _HEAD_LINES)]
    if all(is_number(bare_score(line)) for line in head) and not (
        alone and text.name.lower().endswith(".csv") and "," in "".join(head)
    ):
        return "lines"
    named_columns = any(key in options for key in ("system", "id", "value", "delimiter", "header"))
    against_file = any(map(exists, mentioned(options, "reference")))
    tests: list[tuple[str, Callable[[list[str]], bool]]] = [
        ("table", lambda _: named_columns or re.search(r"\.csv(\.gz)?$", text.name, re.IGNORECASE) is not None),
        ("trec", trec.is_run),
        ("conll", conll.is_conll),
        ("table", lambda _: _has_header(head, bare=alone and not against_file)),
        ("trn", lines.is_trn),
        ("table", lambda _: alone and not against_file and ("reference" in options or len(head[-1].split()) > 2)),
        ("id-text", lines.is_keyed),
    ]
    return next((name for name, test in tests if test(head)), "lines")


def _has_header(head: list[str], *, bare: bool) -> bool:
    """Short names, over rows that are cut alike. Where the file is `bare` of a reference it cannot be prose."""
    if bare:
        return (
            not any(is_number(bare_score(cell)) for cell in re.split(r"[\t;|, ]", head[0]))
            or re.search(r"[;|,]", head[-1]) is not None
        )
    for mark in "\t;|,":
        cells = head[0].split(mark)
        short = all(re.fullmatch(r'"?[^\W\d][\w.@+-]*"?|', cell) for cell in cells) and not re.search(r"\d", cells[0])
        if (
            len(cells) > 1
            and short
            and all(line.count(mark) >= len(cells) - 1 for line in head)
            and (mark != "\t" or len(cells) > 2)
        ):
            return len(head) > 1
    return False


def as_table(file: File, options: CompareOptions) -> Table:
    from fairtrial.files.tables.read import table_from_bytes, table_from_text

    expected = mentioned(options, "reference", "group", "by", "weight", "system", "id", "value", "ignore")
    reading = Reading(**picked(options, ReadingOptions), expected=expected)
    return (
        table_from_text(file.content, reading)
        if isinstance(file.content, Text)
        else table_from_bytes(file.content, file.name, reading)
    )


def as_log(file: File) -> Log:
    if file.format == "lm-eval":
        return lm_eval.read_lm_eval(file.text)
    if isinstance(file.content, Text):
        return inspect_logs.read_inspect_json(file.content)
    return inspect_logs.read_inspect_archive(file.content, file.name)


def as_source(file: File, options: CompareOptions, *, reference: bool = False) -> Source:
    """Of the formats that hold one sequence of items as text."""
    readers: dict[str, Callable[[Text], Source]] = {
        "lines": lines.read_lines,
        "id-text": lines.read_keyed,
        "trn": lambda text: lines.read_trn(text, reference=reference),
        "conll": lambda text: conll.read_conll(text, with_gold="reference" not in options),
        "trec": lambda text: trec.read_trec(text, qrels=reference),
    }
    source = readers[file.format](file.text)
    if not len(source):
        raise InputError(f"{file.name} has no items. It needs one line for each.")
    return source.with_decimal(options.get("decimal"))


def logs_in(folder: Path, options: CompareOptions) -> list[Log]:
    """The logs of one run. The harness nests them in a folder named for the model."""
    paths = sorted(path for pattern in ("samples_*.jsonl*", "*.eval") for path in folder.rglob(pattern))
    files = [open_file(path, options) for path in paths or sorted(folder.glob("*.json*"))]
    logs = [as_log(file) for file in files if file.format in LOGS]
    if not logs:
        raise InputError(f"{folder} has no samples_*.jsonl or Inspect log in it. For other outputs, name the files.")
    if len(parents := sorted({str(Path(log.name).parent) for log in logs})) > 1 and len(
        {log.task for log in logs}
    ) < len(logs):
        raise InputError(
            f"{folder} holds the logs of several systems. "
            f"Name each one's folder, such as {parents[0]} and {parents[1]}."
        )
    return logs
