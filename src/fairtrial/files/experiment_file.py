"""The experiment file: TOML whose keys are the flags' names, with paths relative to the file."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.options import Location
from fairtrial.core.raw_options import RunOptions, TableOptions
from fairtrial.files.text import read_text

FORMAT = 1

_PATHS = ("path", "dev_data", "test_data", "cost", "out", "plot", "save_model", "extra")
_NAMES = str | int | list[str | int]
_FILE_TYPES: dict[str, Any] = {
    **dict.fromkeys(_PATHS, str),
    **dict.fromkeys(("target", "group", "time", "weight"), str | int),
    **dict.fromkeys(("ignore", "keep", "categorical"), _NAMES),
    "cost": str | dict[str, dict[str, float]],
    "metrics": str | list[str],
    "scheduler": str,
    "positive": str | int | float | bool,
    "learners": str | list[str] | dict[str, str | dict[str, Any]],
}
_HYPOTHESIS = ("claim", "margin", "alpha", "metrics")


@dataclass(frozen=True)
class Experiment:
    tables: list[tuple[Any, dict[str, Any]]]
    """Each table, with the options that hold for it alone."""
    options: dict[str, Any]
    folder: Path | None = None


def experiment_of(given: Any, *, in_list: bool) -> Experiment:
    """From an experiment file, one table, or, if `in_list` allows, a list of paths or frames."""
    several = in_list and isinstance(given, list | tuple) and len(given) > 0
    several = several and all(isinstance(entry, str | os.PathLike) or hasattr(entry, "columns") for entry in given)
    sources = list(given) if several else [given]
    files = [
        source for source in sources if isinstance(source, str | os.PathLike) and str(source).lower().endswith(".toml")
    ]
    if files and len(sources) > 1:
        raise InputError(f"{files[0]} is an experiment file, which names its own data. Give it alone.")
    return read_experiment(files[0]) if files else Experiment([(source, {}) for source in sources], {})


def read_experiment(path: Location) -> Experiment:
    text, folder = read_text(path), Path(path).expanduser().parent
    try:
        document = tomllib.loads(text.content)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{text.name} is not valid TOML: {error}. Mend that line.") from None
    if (version := document.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"{text.name} has format = {version!r}, but this fairtrial reads format {FORMAT}. Upgrade it.")

    data, hypothesis = document.pop("data", []), document.pop("hypothesis", {})
    keys = [key for key in RunOptions.__annotations__ if key != "progress"]
    options = _section(document, [*keys, "data", "hypothesis", "format"], text.name, folder)
    stated = _section(hypothesis, list(_HYPOTHESIS), f"{text.name}, [hypothesis]", folder)
    if "metrics" in stated:
        stated["metrics"] = list(dict.fromkeys([*_listed(stated["metrics"]), *_listed(options.pop("metrics", []))]))
    for key in stated.keys() & options.keys():
        if stated[key] != options[key]:
            raise InputError(f'{text.name} sets "{key}" both at the top and in [hypothesis]. Keep one.')

    tables = []
    for entry in _listed(data):
        own = {"path": entry} if isinstance(entry, str) else entry
        own = _section(own, ["path", *TableOptions.__annotations__], f"{text.name}, [[data]]", folder)
        if "path" not in own:
            raise InputError(f'{text.name}: a [[data]] table has no path. Add path = "table.csv".')
        tables.append((own.pop("path"), own))
    if not tables:
        raise InputError(f'{text.name} names no data. Add [[data]] with path = "table.csv" and target = "column".')
    return Experiment(tables, options | stated, folder)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _section(section: Any, keys: list[str], place: str, folder: Path) -> dict[str, Any]:
    if not isinstance(section, dict):
        raise InputError(f"{place} should be a table of keys, but is {section!r}. Write key = value lines under it.")
    types, options = get_type_hints(RunOptions) | _FILE_TYPES, {}
    for written, value in section.items():
        key = "metrics" if written == "metric" else written.replace("-", "_")
        if key not in keys:
            flag = f"Pass --{key} on the command line." if key in ("json", "quiet") else None
            raise InputError(f'{place} has an unknown key "{written}". {flag or suggestion(key, keys)}')
        try:
            TypeAdapter(types[key], config=ConfigDict(strict=True)).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{place}: {written} = {value!r} cannot be used. {error.errors()[0]['msg']}.") from None
        options[key] = folder / Path(value).expanduser() if key in _PATHS and isinstance(value, str) else value
    return options
