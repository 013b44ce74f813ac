"""The text of `--vary`: SETTING=v1,v2,... or SETTING=1e-4..1e2, which is spaced on a log scale."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import names
from fairtrial.experiment.learners.parse import setting_value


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
