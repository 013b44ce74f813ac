"""How labels, span tags and spreadsheet cells are spelled as text. 1, 1.0 and "1" name the same class."""

import re

import numpy as np

_WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)(\.0*)?")

_SPAN_TAG = re.compile(r"O|[BIESLUM]([-_]\S+)?")

_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})?(\.\d+)?([eE][+-]?\d+)?")
_AT_RISK = re.compile(r"[=+\-@\t\r].*|0\d+(\.\d*)?|\d{16,}", re.DOTALL)


def label_text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    text = str(value).strip()
    return str(int(text.partition(".")[0])) if _WHOLE.fullmatch(text) else text


def is_span_tag(tag: str) -> bool:
    return _SPAN_TAG.fullmatch(tag) is not None


def is_plain_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None and re.match(r"[+-]?[\d.]", text) is not None


def protected(text: str) -> str:
    """
    >>> [protected(text) for text in ("=1+1", "007", "-1", "'s", "'=")]
    ["'=1+1", "'007", '-1', "'s", "''="]
    """
    return "'" + text if _at_risk(text) else text


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and _at_risk(text) else text


def _at_risk(text: str) -> bool:
    bare = text.lstrip("'")
    return _AT_RISK.fullmatch(bare) is not None and not is_plain_number(bare)
