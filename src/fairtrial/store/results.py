"""The files of a stored result, and their formats: result.json, and the held-out predictions of a run."""

import contextlib
import csv
import dataclasses
import json
import re
from pathlib import Path
from typing import Annotated, Any

from fairtrial.core.errors import InputError
from fairtrial.core.json_values import indented
from fairtrial.core.limits import check_limit
from fairtrial.core.object_text import json_text
from fairtrial.core.options import Location
from fairtrial.core.results.record import FORMAT, Record, to_document
from fairtrial.core.spelling import is_plain_number, protected, restored
from fairtrial.store.own_files import start_of

RESULT, PREDICTIONS, REPORT = "result.json", "predictions.csv", "report.html"

_OPENING = re.compile(rb'\s*\{\s*"format"\s*:\s*(\d+)\s*,\s*"kind"\s*:\s*"(\w+)"\s*,\s*"about"')
_OUR_COLUMN = re.compile(
    r"(dataset|size|learner|split|repeat|fold|row|truth|prediction|group|time|weight|objects|format)$"
    r"|(truth|prediction|probability|score):"
)
_PREDICTIONS_FORMAT = 2
"""It stands in a last column. Format 1 has none, and its `row` gave no number to empty rows and notes."""
_NAMES, _LABELS = ("dataset", "learner"), ("truth", "prediction")


def as_json(record: Record) -> str:
    return indented(to_document(record)) + "\n"


def opening_of(file: Path) -> tuple[int, str] | None:
    """The format and the kind of a result, even of one that is cut short."""
    found = _OPENING.match(start_of(file)) if file.is_file() else None
    return (int(found[1]), found[2].decode()) if found else None


def is_part_of_result(predictions: Path) -> bool:
    """Whether the result beside them is of a kind that has predictions, and they have its columns and no others."""
    result = predictions.with_name(RESULT)
    if (opening := opening_of(result)) is None:
        return False
    kind = opening[1]
    with predictions.open(encoding="utf-8", errors="replace", newline="") as file:
        columns = set(next(csv.reader([file.readline(1 << 17)]), []))
    if kind == "synth":
        return "x1" in columns
    # Only the ranking that `run` makes of several tables has a plan.
    fitted = kind in ("run", "curve", "sweep") or (kind == "rank" and b'"plan":' in result.read_bytes())
    added = [name for name in columns if not _OUR_COLUMN.match(name)]
    kinds = {name.partition(":")[0] for name in columns}
    return fitted and not added and kinds >= {"learner", "split", "row", "truth", "prediction"}


def result_file(path: Location) -> Path:
    place = Path(path).expanduser()
    try:
        return place / RESULT if place.is_dir() else place
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None


def is_result(path: Location) -> bool:
    place = Path(path).expanduser()
    if not place.is_file():
        return place.is_dir()
    with contextlib.suppress(OSError), place.open("rb") as file:
        return re.match(rb'\s*\{\s*"format"\s*:\s*\d+\s*,\s*"kind"', file.read(200)) is not None
    return False


def load_record(path: Location) -> Record:
    file = result_file(path)
    try:
        check_limit("bytes", file.stat().st_size, str(file))
        document = json.loads(file.read_bytes())
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Name a folder that --out wrote.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON ({error}). Run the command again with --out.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if version != FORMAT:
        remedy = (
            "Upgrade fairtrial." if isinstance(version, int) and version > FORMAT else "Name a folder that --out wrote."
        )
        raise InputError(f"{file} is not a result in format {FORMAT}. {remedy}")
    return _validated(document, file)


def _validated(document: dict[str, Any], file: Path) -> Record:
    from pydantic import Field, TypeAdapter, ValidationError

    adapter = TypeAdapter[Record](Annotated[Record, Field(discriminator="kind")])
    try:
        record = adapter.validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        # The path starts with the kind that the document was read as.
        place = ".".join(map(str, first["loc"][1:])) or "kind"
        raise InputError(f"{file} is damaged at {place}: {first['msg']}. Run the command again with --out.") from None
    # Validation sorts a mapping's keys by its type, and a result is written again as it was.
    return dataclasses.replace(record, data=document["data"]) if isinstance(record.data, dict) else record


def load_predictions(path: Location) -> Any:
    file = result_file(path).with_name(PREDICTIONS)
    if result_file(path).name != RESULT or not file.exists() or not is_part_of_result(file):
        return None
    return _read_predictions(file)


def write_predictions(predictions: Any, file: Path) -> None:
    texts = [name for name in (*_NAMES, *_LABELS) if name in predictions and predictions[name].dtype.kind not in "biuf"]
    predictions = predictions.assign(**{name: predictions[name].map(json_text) for name in texts if name in _LABELS})
    safe = {name: _each(predictions[name], lambda value: protected(str(value))) for name in texts}
    # Rows that were read in format 1 keep their numbers, and so their format.
    numbering = {"format": _PREDICTIONS_FORMAT} if "row" in predictions and predictions.attrs.get("format") != 1 else {}
    predictions.assign(**safe, **numbering).to_csv(file, index=False, compression=None)


def _read_predictions(file: Path) -> Any:
    import pandas as pd

    texts = dict.fromkeys([*_NAMES, *_LABELS], str)
    # Before 3.1, pandas' default parser loses the last digit.
    exact = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
    table = pd.read_csv(file, dtype=texts, keep_default_na=False, na_values=[""], **exact)
    if "format" in table:
        del table["format"]
    else:
        table.attrs["format"] = 1
    table = table.assign(**{name: _each(table[name], restored) for name in texts if name in table})
    if "truth" not in table:
        return table
    labels = {label for name in _LABELS for label in table[name].dropna().unique()}
    if labels and labels <= {"True", "False"}:
        return table.assign(**{name: table[name] == "True" for name in _LABELS})
    if not all(map(_spelt_as_python, labels)):
        return table
    whole = {name: table[name].str.fullmatch(r"-?\d+").all() for name in _LABELS}
    return table.astype({name: int if whole[name] else float for name in _LABELS})


def _spelt_as_python(label: str) -> bool:
    """Whether it is a number that would be written the same way again, as the codes 007 and 1.10 would not."""
    if not is_plain_number(label) and "." not in label:
        return False
    try:
        number = float(label)
    except ValueError:
        return False
    return label in (str(number), f"{number:.0f}")


def _each(column: Any, change: Any) -> Any:
    return column.map({value: change(value) for value in column.dropna().unique()})
