"""Text in a CSV file that a spreadsheet would run as a formula, or turn into a number."""

import re

_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})?(\.\d+)?([eE][+-]?\d+)?")
_AT_RISK = re.compile(r"[=+\-@\t\r].*|0\d+(\.\d*)?|\d{16,}", re.DOTALL)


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
