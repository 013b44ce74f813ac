"""Dates in their common spellings."""

import re
from collections.abc import Sequence
from typing import Any

from fairtrial.core.errors import InputError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"(?:(?:T|,? +)\d{1,2}:\d\d[\d:.]* ?(?:[ap]m)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_YEAR_LAST = re.compile(rf"(\d{{1,2}})([./-])(\d{{1,2}})\2(\d{{4}}|\d\d)({_CLOCK})", re.IGNORECASE)
_PLAIN = re.compile(
    rf"(?:[12]\d{{3}}(?:[./-]\d{{1,2}}[./-]\d{{1,2}}|-(?:0[1-9]|1[0-2]))"
    rf"|\d{{1,2}}\.?[ -]{_MONTH},?[ -](?:\d{{4}}|\d\d)|{_MONTH} (?:\d{{1,2}},? )?\d{{4}}){_CLOCK}",
    re.IGNORECASE,
)


def is_date(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or _YEAR_LAST.fullmatch(text))


def parse_dates(texts: Sequence[str], order: str | None, place: str) -> Any:
    """A pandas DatetimeIndex, in UTC where a zone is given, with NaT for what is no date."""
    import pandas as pd

    matches = [_YEAR_LAST.fullmatch(text) for text in texts]
    order = order or order_shown(texts)
    if order is None and (text := next(filter(has_two_readings, texts), None)):
        raise InputError(f'{place}: "{text}" could be day or month first. Pass --dates dmy or --dates mdy.')

    def year_first(match: re.Match[str]) -> str:
        day, month = (match[3], match[1]) if order == "mdy" else (match[1], match[3])
        if int(month) > 12:
            return ""
        year = match[4]
        if len(year) == 2:
            century = "20" if int(year) < 69 else "19"
            year = century + year
        return f"{year}-{int(month):02}-{int(day):02}{match[5]}"

    spelled = [year_first(match) if match else text for text, match in zip(texts, matches, strict=True)]
    dates = pd.to_datetime(spelled, format="ISO8601", errors="coerce", utc=True)
    if dates.isna().any():
        dates = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True)
    return dates.tz_localize(None)


def order_shown(texts: Sequence[str]) -> str | None:
    """That of day and month, where a day above 12 shows it. Dates with points have the day first."""
    matches = [match for text in texts if (match := _YEAR_LAST.fullmatch(text))]
    day_first = sum(int(match[1]) > 12 for match in matches) - sum(int(match[3]) > 12 for match in matches)
    if day_first:
        return "dmy" if day_first > 0 else "mdy"
    return "dmy" if matches and all(match[2] == "." for match in matches) else None


def has_two_readings(text: str) -> bool:
    match = _YEAR_LAST.fullmatch(text)
    if match is None or match[2] == ".":
        return False
    return int(match[1]) != int(match[3]) and max(int(match[1]), int(match[3])) <= 12
