"""Digits that are no quantities, and quantities that are not plain numbers."""

import re
from collections.abc import Sequence
from typing import Any

from fairtrial.files.values.parse_numbers import MISSING_NUMBER

_EXACT_UP_TO = 2**53
_AMOUNT = r"[<>~]? ?[+-]?\d[\d.,]*"
_UNIT = r"(?:[^\W\d_]|[°'\"])(?:[^\W\d_]|[/²³°.]){0,11}"
_QUANTITY = re.compile(
    rf"{_AMOUNT} ?{_UNIT}(?:/[\w.]{{1,8}}|[23])?(?: ?{_AMOUNT} ?{_UNIT}){{0,2}}"  # 72 kg, 5 kg/m2, 1h 30m
    rf"|[A-Z]{{3}} {_AMOUNT}"  # USD 12
    r"|(?:\d+ days?,? )?\d+:[0-5]\d(?::[0-5]\d)?(?:\.\d+)?(?: ?[AaPp][Mm])?"
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)\b")


def too_long(series: Any) -> bool:
    """Whether most of a column of integers would lose digits as floats, as ids of 19 digits do."""
    return series.dtype.kind in "iu" and bool((series > _EXACT_UP_TO).sum() > series.count() / 2)


def why_codes(distinct: Sequence[str]) -> str | None:
    """What shows that a column of digits holds codes, such as postal codes or ids, if anything does."""
    if not all(text.isdecimal() or text.casefold() in MISSING_NUMBER for text in distinct):
        return None
    texts = list(filter(str.isdecimal, distinct))
    # Hours, days and months are padded to two digits.
    if padded := next((text for text in texts if len(text) > 2 and text[0] == "0"), None):
        return f'leading zeros, as in "{padded[:30]}"'
    long = sum(len(text) >= len(str(_EXACT_UP_TO)) for text in texts) > len(texts) / 2
    return "numbers too long to compute with" if long else None


def quantity_in_words(distinct: Sequence[str]) -> str | None:
    """An example, if most of a column's distinct cells are amounts with a unit, or durations."""
    present = [text for text in distinct[:500] if text.casefold() not in MISSING_NUMBER]
    found = [text for text in present if len(text) < 40 and _QUANTITY.fullmatch(text) and not _ORDINAL.match(text)]
    # Two amounts are as good as two labels, and seats such as 12A and 12B have a letter for every few numbers.
    units = {re.sub(r"[\d\W]+", "", text) for text in found}
    return found[0] if len(found) > max(2, 0.8 * len(present)) and len(units) <= max(2, len(found) / 5) else None
