"""The arguments of `run`, `curve` and `sweep`, merged with an experiment file if one is given."""

import functools
from pathlib import Path
from typing import Any

from fairtrial.api.keywords import Keywords, parsed
from fairtrial.core.errors import InputError
from fairtrial.core.json_values import plain
from fairtrial.core.judging import Judging
from fairtrial.core.options import Experiment, Location, RunOptions, names
from fairtrial.core.plan import plan_argument
from fairtrial.files.experiment_file import ExperimentFile, is_experiment_file, read_experiment
from fairtrial.files.paths import content_hash, is_file, is_path

_NO_BEARING = {"out", "plot", "force", "jobs", "progress", "scheduler", "timeout", "save_model", "oracles", "override"}
_NO_BEARING |= {"changes"}


def experiment_of(arguments: Keywords) -> Experiment:
    """`arguments` are all those of the call, `X` and `y` among them."""
    data, y = arguments["X"], arguments["y"]
    given = {key: value for key, value in arguments.items() if value is not None and key not in ("X", "y")}
    if y is not None:
        if "target" in given:
            raise InputError("Both y and target are given. Give one of them.")
        given["target"] = y
    sources = list(data) if y is None and _are_tables(data) else [data]
    files = list(filter(is_experiment_file, sources))
    if not files:
        options = parsed(RunOptions, given)
        return Experiment([(source, options) for source in sources], options)
    if len(sources) > 1:
        raise InputError(f"{files[0]} is an experiment file, which names its own data. Give it alone.")
    return _from_file(files[0], given)


def declared_experiment(path: Location) -> Experiment:
    return _from_file(path, {})


def _are_tables(data: Any) -> bool:
    """Any other list is the rows of one table."""
    listed = isinstance(data, list | tuple) and len(data) > 0
    return listed and all(is_path(entry) or hasattr(entry, "columns") for entry in data)


def _from_file(path: Location, given: dict[str, Any]) -> Experiment:
    """A keyword overrules a table's own keys, and these overrule the keys at the top of the file."""
    file = read_experiment(path)
    tables = [(source, parsed(RunOptions, file.options | keys | given)) for source, keys in file.tables]
    shared = parsed(RunOptions, file.options | given)
    return Experiment(tables, shared, path, functools.partial(_bearing_settings, file, given))


def _bearing_settings(file: ExperimentFile, given: dict[str, Any]) -> dict[str, Any]:
    """Everything that could change the verdict on a claim. Files stand as their hashes, wherever they lie."""
    settings = {"alpha": Judging.alpha, "adjust": Judging.adjust, "seed": Judging.seed} | file.options | given
    metrics = settings.pop("metrics", None)
    settings["metric"] = names(metrics)[0] if isinstance(metrics, str | list | tuple) and metrics else metrics
    settings["claim"] = ["".join(claim.split()) for claim in names(settings.get("claim"))]
    if folds := plan_argument(settings.get("plan"), "file"):
        settings["plan"] = Path(folds)
    for number, (source, keys) in enumerate(file.tables, 1):
        for key, value in ({"data": source} | keys).items():
            if key not in given:
                settings[f"{key} {number}" if number > 1 else key] = value
    return {
        key: content_hash(value)[:12] if isinstance(value, Path) and is_file(value) else plain(value)
        for key, value in settings.items()
        if key not in _NO_BEARING and value is not None
    }
