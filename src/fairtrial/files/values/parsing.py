"""Numbers and dates as people write them, and the words that stand for a missing value."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.files.packed_texts import PackedTexts

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"})
"""Missing in any column."""
MISSING_NUMBER = frozenset({*map(str.casefold, MISSING), "none", "nil", "missing", "-", "--", "\u2013", "\u2014", "."})
"""Missing among numbers or dates, in any case. Among categories these are categories."""

_TRUTH = {"true": 1.0, "false": 0.0}
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))")
_DRESSED = re.compile(r"([+-]?)[$€£¥]?\s?([+-]?[0-9.,][0-9.,'\u2019\s]*?(?:[eE][+-]?[0-9]+)?)\s?([%$€£¥]?)")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[,'\u2019\s][0-9]{3})+(?:\.[0-9]*)?"),
    ",": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[.'\u2019\s][0-9]{3})+(?:,[0-9]*)?"),
}
_MAY_BE_GROUPED = re.compile(r"\s*+([1-9]\d{0,2}(\.\d{3})?|0)?\s*")
_ORNAMENT = re.compile(r"(?<=[\d%*\s])(?:(?:±|\+/?-|\$?\\pm\$?) ?[\d.,]+ ?%?|\(±? ?[\d.,]+ ?%?\))[\s*]*$|[*†]")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"(?:(?:T|,? +)\d{1,2}:\d\d[\d:.]* ?(?:[ap]m)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_YEAR_LAST = re.compile(rf"(\d{{1,2}})([./-])(\d{{1,2}})\2(\d{{4}}|\d\d)({_CLOCK})", re.IGNORECASE)
_PLAIN_DATE = re.compile(
    rf"(?:[12]\d{{3}}(?:[./-]\d{{1,2}}[./-]\d{{1,2}}|-(?:0[1-9]|1[0-2]))"
    rf"|\d{{1,2}}\.?[ -]{_MONTH},?[ -](?:\d{{4}}|\d\d)|{_MONTH} (?:\d{{1,2}},? )?\d{{4}}){_CLOCK}",
    re.IGNORECASE,
)
_QUARTER = re.compile(r"([12]\d{3})[ -]?Q([1-4])|Q([1-4])[ /-]?([12]\d{3})", re.IGNORECASE)
_WEEK = re.compile(r"([12]\d{3})-?W(0[1-9]|[1-4]\d|5[0-3])")


def parse_column(
    cells: Sequence[str], decimal: str | None, place: Callable[[int], str], *, scores: bool = False
) -> list[float | None]:
    """The value of each cell, or None, under one decimal mark: the given one, or else the one that the cells show.

    `scores` may be printed as in papers (see `bare_score`), or be true and false.
    """
    texts = list(map(bare_score, cells)) if scores else cells
    mark = decimal or decimal_mark(texts)
    numbers = [parse_number(text, mark or ".") for text in texts]
    if mark is None:
        for at, text in enumerate(texts):
            if "," in text and numbers[at] is not None:
                raise InputError(
                    f'{place(at)}: the comma in "{cells[at]}" could mark decimals or thousands. '
                    'Pass --decimal "," or --decimal ".".'
                )
    if decimal is None and (row := point_in_doubt(texts)) is not None:
        raise InputError(
            f'{place(row)}: the point in "{cells[row]}" could mark decimals or thousands. '
            'Pass --decimal "," if it marks thousands, and else --decimal ".".'
        )
    if scores:
        return [_TRUTH.get(text.casefold(), number) for text, number in zip(texts, numbers, strict=True)]
    return numbers


def point_in_doubt(cells: Sequence[Any]) -> int | None:
    """The first of some cells such as 2.041, where all others are like it or are whole hundreds, such as 584."""
    if not len(cells) or not isinstance(cells[0], str):
        return None
    if not all(_MAY_BE_GROUPED.fullmatch(cell) for cell in cells[:100] if isinstance(cell, str)):
        return None
    texts = cells.factor.labels if isinstance(cells, PackedTexts) else {one for one in cells if isinstance(one, str)}
    if not all(map(_MAY_BE_GROUPED.fullmatch, texts)) or not any(re.fullmatch(r"\s*\d{3}\s*", one) for one in texts):
        return None
    return next((at for at, cell in enumerate(cells) if isinstance(cell, str) and re.match(r"\s*\d\d?\.", cell)), None)


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The value of a stripped cell, or None if it is no number under this decimal mark."""
    if _PLAIN_NUMBER.fullmatch(text) and (decimal == "." or "." not in text):
        return float(text)
    if len(text) > 64:
        return None
    if not re.search("[²³¹]", text):
        text = unicodedata.normalize("NFKC", text)
        # Accountants write a negative amount in brackets, or with the sign last.
        text = re.sub(r"^\((.*\d.*)\)$|^(.*\d)-$", lambda match: f"-{match[1] or match[2]}", text)
    dressed = _DRESSED.fullmatch(text.replace("\u2212", "-"))
    if dressed is None:
        return None
    digits = dressed[1] + dressed[2]
    if _GROUPED[decimal].fullmatch(digits):
        digits = re.sub(rf"[^0-9+{decimal}-]", "", digits)
    if decimal == "," and "." in digits:
        return None
    digits = digits.replace(decimal, ".")
    if not _PLAIN_NUMBER.fullmatch(digits):
        return None
    return float(digits) / 100 if dressed[3] == "%" else float(digits)


def bare_score(text: str) -> str:
    """A score as papers print it, without its bold marks, stars and spread: **0.81** ± 0.02."""
    return _ORNAMENT.sub("", text).strip()


def is_number(text: str) -> bool:
    return parse_number(text) is not None or parse_number(text, ",") is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most of the cells which can be read only one way call for."""
    lead = 0
    for cell in cells:
        if "," in cell or "." in cell:
            lead += (parse_number(cell) is not None) - (parse_number(cell, ",") is not None)
    if lead == 0:
        return None
    return "." if lead > 0 else ","


def is_date(text: str) -> bool:
    return bool(_PLAIN_DATE.fullmatch(text) or _YEAR_LAST.fullmatch(text) or _start_of_period(text))


def are_dates_in_digits(least: float, most: float) -> bool:
    """Numbers that are this large and this close are such as 20240131, or seconds since 1970."""
    return bool(max(1e7, most / 2) < least)


def _start_of_period(text: str) -> str | None:
    """Of a quarter or an ISO week.

    >>> _start_of_period("1970Q2"), _start_of_period("2020-W01")
    ('1970-04-01', '2019-12-30')
    """
    if quarter := _QUARTER.fullmatch(text):
        return f"{quarter[1] or quarter[4]}-{3 * int(quarter[2] or quarter[3]) - 2:02}-01"
    if week := _WEEK.fullmatch(text):
        return str(datetime.date.fromisocalendar(int(week[1]), 1, 1) + datetime.timedelta(weeks=int(week[2]) - 1))
    return None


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
        spelled = [_start_of_period(text) or text for text in spelled]
        dates = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True)
    return dates.tz_localize(None)


def order_shown(texts: Sequence[str]) -> str | None:
    """Return "dmy" or "mdy" if a day above 12 shows the order. Dates with points have the day first."""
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
