"""The files of a stored result, and reading them: result.json, and the held-out predictions of a run."""

import contextlib
import csv
import dataclasses
import json
import re
from pathlib import Path
from typing import Annotated, Any

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Location
from fairtrial.core.results.record import FORMAT, Record, to_document
from fairtrial.store.own_files import start_of
from fairtrial.store.prediction_file import read_predictions

RESULT, PREDICTIONS, REPORT = "result.json", "predictions.csv", "report.html"

_OPENING = re.compile(rb'\s*\{\s*"format"\s*:\s*(\d+)\s*,\s*"kind"\s*:\s*"(\w+)"\s*,\s*"about"')
_OUR_COLUMN = re.compile(
    r"(dataset|size|learner|split|repeat|fold|row|truth|prediction|group|time|weight|format)$"
    r"|(probability|score):"
)


def as_json(record: Record) -> str:
    return json.dumps(to_document(record), indent=2, allow_nan=False) + "\n"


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
    return fitted and not added and columns >= {"learner", "split", "row", "truth", "prediction"}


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
    return read_predictions(file)
