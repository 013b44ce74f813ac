"""What a ledger knows of a file or an experiment: hashes and settings, never the data."""

import hashlib
import os
from pathlib import Path
from typing import Any

from fairtrial.core.options import Location, names
from fairtrial.core.record import plain
from fairtrial.files.experiment_file import Experiment
from fairtrial.files.text import read_bytes

_NO_BEARING = {"out", "plot", "jobs", "progress", "scheduler", "timeout", "save_model", "oracles", "override"}
_DEFAULTS = {"alpha": 0.05, "adjust": "holm", "seed": 0}


def is_file(source: object) -> bool:
    """A regular file, which unlike a pipe can be read twice."""
    return (
        isinstance(source, str | os.PathLike)
        and Path(source).expanduser().is_file()
        and not str(source).startswith("/dev/")
    )


def content_hash(path: Location) -> str:
    """The same after compression, or a checkout that changes the line ends."""
    data = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    return hashlib.sha256(data.replace(b"\r\n", b"\n").rstrip(b"\n")).hexdigest()


def bearing_settings(experiment: Experiment, given: Any) -> dict[str, Any]:
    """Everything that could change the verdict on a claim. Files stand as their hashes, wherever they lie."""
    options = _DEFAULTS | experiment.options | dict(given)
    metrics = options.pop("metrics", None)
    options |= {"metric": names(metrics)[0] if isinstance(metrics, str | list | tuple) and metrics else metrics}
    options |= {"claim": ["".join(claim.split()) for claim in names(options.get("claim"))]}
    for number, (source, own) in enumerate(experiment.tables, 1):
        options |= {
            f"{key} {number}" if number > 1 else key: value
            for key, value in ({"data": source} | own).items()
            if key not in given
        }

    def described(value: Any) -> Any:
        return content_hash(value)[:12] if isinstance(value, Path) and is_file(value) else plain(value)

    return {key: described(value) for key, value in options.items() if key not in _NO_BEARING and value is not None}
