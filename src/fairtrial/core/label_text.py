"""One spelling for each label, so that 1, 1.0 and "1" name the same class."""

import re

import numpy as np

_WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)(\.0*)?")


def label_text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    text = str(value).strip()
    return str(int(text.partition(".")[0])) if _WHOLE.fullmatch(text) else text
