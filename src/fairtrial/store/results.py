"""The result folder: result.json, and the held-out predictions of a run."""

import contextlib
import dataclasses
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Location
from fairtrial.core.results.record import FORMAT, Record, to_document
from fairtrial.store.atomic import check_writable, locked, replacing, write_bytes
from fairtrial.store.prediction_file import read_predictions, write_predictions

RESULT, PREDICTIONS, REPORT = "result.json", "predictions.csv", "report.html"


def as_json(record: Record) -> str:
    return json.dumps(to_document(record), indent=2, allow_nan=False) + "\n"


def check_folder(folder: Location, inputs: Iterable[object]) -> None:
    sources, place = list(inputs), Path(folder).expanduser()
    for name in (RESULT, PREDICTIONS, REPORT):
        check_writable(place / name, sources)
    if (others := [name for name in (PREDICTIONS, REPORT) if (place / name).exists()]) and not (
        place / RESULT
    ).exists():
        raise InputError(f"{folder} has a {others[0]} that is not part of a result. Choose another folder for --out.")


def save_result(folder: Location, record: Record, predictions: Any, report: Callable[[], str]) -> Path:
    place = Path(folder).expanduser()
    # Two runs may end at once, and the three files must all be of the same one.
    with locked(place / ".lock"):
        check_folder(place, ())
        write_bytes(place / RESULT, as_json(record).encode())
        if predictions is None:
            # Those of an earlier result would pass for this one's.
            (place / PREDICTIONS).unlink(missing_ok=True)
        else:
            with replacing(place / PREDICTIONS) as scratch:
                write_predictions(predictions, scratch)
        write_bytes(place / REPORT, report().encode(errors="backslashreplace"))
    return place


def result_file(path: Location) -> Path:
    place = Path(path).expanduser()
    return place / RESULT if place.is_dir() else place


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
    if result_file(path).name != RESULT or not file.exists():
        return None
    return read_predictions(file)
