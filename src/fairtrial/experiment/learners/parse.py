"""Learners and their settings as written in a flag, an experiment file or a call, and the text of `--vary`."""

import dataclasses
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.learner_spec import LearnerSpec, Tuned
from fairtrial.core.limits import check_limit
from fairtrial.core.options import names

DEFAULT_LEARNERS = ("baseline", "linear", "forest", "boosting")

_KEYS = ("use", "settings", "grid", "budget", "search", "only", "without", "extra", "prepare")


def parse_learners(learners: Any, folder: Path | None = None) -> list[LearnerSpec]:
    if learners is None:
        learners = DEFAULT_LEARNERS
    if isinstance(learners, Mapping):
        entries = [(str(name), entry) for name, entry in learners.items()]
    else:
        given = learners if isinstance(learners, list | tuple) else [learners]
        entries = [named for entry in given for named in _named(entry)]
    if not entries:
        raise InputError(f"--learners names no learner. Try {','.join(DEFAULT_LEARNERS)}.")
    seen = set()
    for name, _ in entries:
        if name in seen:
            raise InputError(
                f'Two learners are called "{name}". Give each a name, as in first=tree,second=tree, '
                "or from Python in a dict."
            )
        seen.add(name)
    return [_spec(LearnerSpec(name, None, folder=folder), entry) for name, entry in entries]


def setting_value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def _named(entry: Any) -> list[tuple[str, Any]]:
    if not isinstance(entry, str):
        inner = entry.estimator if isinstance(entry, Tuned) else entry
        return [(inner if isinstance(inner, str) else getattr(inner, "__name__", type(inner).__name__), entry)]
    found = []
    for text in filter(None, map(str.strip, entry.split(","))):
        name, equals, rest = text.partition("=")
        found.append((name, rest) if equals and name and ":" not in name else (text, text))
    return found


def _spec(spec: LearnerSpec, entry: Any) -> LearnerSpec:
    if isinstance(entry, Tuned):
        return dataclasses.replace(
            _spec(spec, entry.estimator), grid=entry.grid, budget=entry.budget, search=entry.search
        )
    if isinstance(entry, Mapping):
        return _from_table(spec, entry)
    if not isinstance(entry, str):
        return dataclasses.replace(spec, use=entry)

    use, *pieces = entry.strip().split(":")
    if pieces and "=" not in pieces[0]:
        use += ":" + pieces.pop(0)
    settings: dict[str, str] = {}
    for piece in pieces:
        key, equals, value = piece.partition("=")
        if equals and key.isidentifier():
            settings[key] = value
        elif (last := next(reversed(settings), None)) in ("only", "without", "extra"):
            # A column's name, or a path, may itself hold a colon.
            settings[last] += ":" + piece
        else:
            raise InputError(f'Learner "{entry}": "{piece}" is not SETTING=VALUE. Write it as in knn:k=1.')
    table: dict[str, Any] = {key: settings.pop(key).split("+") for key in ("only", "without") if key in settings}
    if "extra" in settings:
        table["extra"] = settings.pop("extra")
    values = {key: setting_value(value) for key, value in settings.items()}
    table |= {key: values.pop(key) for key in ("prepare", "budget", "search") if key in values}
    return _with_keys(dataclasses.replace(spec, use=use), {**table, "settings": values})


def _from_table(spec: LearnerSpec, table: Mapping[str, Any]) -> LearnerSpec:
    for key in table:
        if key not in _KEYS:
            raise InputError(f'Learner "{spec.name}" has an unknown key "{key}". {suggestion(key, _KEYS)}')
    return _with_keys(_spec(spec, table.get("use", spec.name)), table)


def _with_keys(spec: LearnerSpec, table: Mapping[str, Any]) -> LearnerSpec:
    forms: dict[str, Any] = {"settings": Mapping, "prepare": bool, "only": str | int | list | tuple}
    for key, form in (forms | {"without": forms["only"]}).items():
        if key in table and not isinstance(table[key], form):
            example = {"settings": "{ k = 1 }", "prepare": "false"}.get(key, '["age", "sex"]')
            raise InputError(f'Learner "{spec.name}": {key} is {table[key]!r}. Write it as in {key} = {example}.')
    extra = table.get("extra")
    if isinstance(extra, str) and spec.folder:
        extra = spec.folder / extra
    return dataclasses.replace(
        spec,
        settings=spec.settings | dict(table.get("settings", {})),
        grid=table.get("grid", spec.grid),
        budget=table.get("budget", spec.budget),
        search=table.get("search", spec.search),
        only=spec.only + names(table.get("only")),
        without=spec.without + names(table.get("without")),
        extra=spec.extra if extra is None else extra,
        prepare=table.get("prepare", spec.prepare),
    )


def parse_vary(given: Any) -> dict[str, list[Any]]:
    if not isinstance(given, Mapping):
        parts = [text.partition("=") for text in names(given)]
        if not all(key and values for key, _, values in parts) or len({key for key, _, _ in parts}) < len(parts):
            raise InputError("Each --vary needs a setting of its own and values, as in k=1,3,9 or lambda=1e-4..1e2.")
        given = {key.strip(): values for key, _, values in parts}
    if not 1 <= len(given) <= 2:
        raise InputError(f"sweep takes one or two --vary, not {len(given)}. Write one as in lambda=1e-4..1e2.")
    grid = {key: _values(key, values) for key, values in given.items()}
    for key, values in grid.items():
        if len(values) < 2 or len(set(map(repr, values))) < len(values):
            raise InputError(
                f"--vary {key} needs two or more values, all different. "
                "To fix a setting, write it after the learner: knn:k=1."
            )
    return grid


def _values(key: str, given: Any) -> list[Any]:
    if isinstance(given, str):
        return _from_text(key, given)
    return list(given) if np.iterable(given) else [given]


def _from_text(key: str, text: str) -> list[Any]:
    if not (span := re.fullmatch(r"(.*?)\.\.(.*?)(?::(\d{1,9}))?", text.strip())):
        return [setting_value(value.strip()) for value in text.split(",")]
    low, high = setting_value(span[1]), setting_value(span[2])
    if not all(isinstance(end, int | float) for end in (low, high)) or not 0 < low < high < math.inf:
        raise InputError(
            f"--vary {key}={text} is no range. On a log scale both ends are above 0, the lower first: 1e-4..1e2."
        )
    count = int(span[3] or max(7, round(2 * math.log10(high / low)) + 1))
    check_limit("grid", count, f"--vary {key}={text}")
    values = np.geomspace(low, high, count).tolist()
    whole = isinstance(low, int) and isinstance(high, int)
    return list(dict.fromkeys(round(value) if whole else float(f"{value:.3g}") for value in values))
