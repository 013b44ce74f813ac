"""FILE.truth.json, which `synth` writes beside a table."""

import hashlib
import json
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Location
from fairtrial.files.paths import is_path
from fairtrial.files.text import parse_json, read_bytes

FORMAT = 1


def truth_path(table: Location) -> Path:
    return Path(f"{table}.truth.json").expanduser()


def truth_file_content(truth: dict[str, Any], table: bytes) -> bytes:
    return json.dumps({"format": FORMAT, **truth, "sha256": hashlib.sha256(table).hexdigest()}, indent=2).encode()


def read_truth(table: Any) -> tuple[dict[str, float], list[Notice]]:
    """The best possible score by metric, if the table has a truth and has not changed since."""
    if not is_path(table) or not (path := truth_path(table)).is_file():
        return {}, []
    truth = parse_json(read_bytes(path), str(path))
    best = truth.get("best") if isinstance(truth, dict) and truth.get("format") == FORMAT else None
    if not isinstance(best, dict) or not all(isinstance(score, int | float) for score in best.values()):
        raise InputError(f"{path} is not a truth file in format {FORMAT}. Run synth again, or delete it.")
    if truth.get("sha256") != hashlib.sha256(read_bytes(table)).hexdigest():
        return {}, [
            Notice("stale-truth", f"{table} has changed since {path.name} was written, so its best score is not shown.")
        ]
    return best, []
