"""Weka's ARFF, dense and sparse.

Written by hand: SciPy's reader refuses string attributes and sparse rows, and scikit-learn's is private.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairtrial.core.dataset import ColumnKind
from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.core.wording import counted
from fairtrial.files.table import Table, check_distinct
from fairtrial.files.tables.libsvm import sparse_rows
from fairtrial.files.text import Text
from fairtrial.files.values.parsing import parse_number

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s{{}},%'"][^\s{{}},%]*|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "u001E": "\x1e"}
_KINDS: dict[str, ColumnKind | None] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "date": "date",
    "string": None,
}
_DATE_CODES = {
    "yyyy": "%Y",
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "DDD": "%j",
    "D": "%j",
    "EEEE": "%A",
    "EEE": "%a",
    "E": "%a",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "m": "%M",
    "ss": "%S",
    "s": "%S",
    "SSS": "%f",
    "a": "%p",
    "aa": "%p",
    "z": "%Z",
    "zzz": "%Z",
    "X": "%z",
    "XX": "%z",
    "Z": "%z",
    "XXX": "%z",
}
_WIDE = 500


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: ColumnKind | None
    labels: tuple[str, ...] = ()
    date_format: str | None = None


def is_arff(text: Text) -> bool:
    return re.match(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\b", text.content, re.IGNORECASE) is not None


def read_arff(text: Text, reading: Reading) -> Table:
    import pandas as pd

    lines = ((number, _tokens(line, f"{text.name}, line {number}")) for number, line in text.numbered())
    content = ((number, tokens) for number, tokens in lines if tokens)
    attributes = _header(content, text.name)
    check_limit("columns", len(attributes), text.name)
    check_distinct([attribute.name for attribute in attributes], text.name)
    rows = {number: _row(tokens, attributes, f"{text.name}, line {number}") for number, tokens in content}
    if not rows:
        raise InputError(f"{text.name} has no rows after @data. Add them.")

    numeric = [at for at, attribute in enumerate(attributes[:-1]) if attribute.kind == "number"]
    held_sparse = {at: column for column, at in enumerate(numeric)} if len(numeric) > _WIDE else {}
    cells = {
        attribute.name: pd.Series(_with_zeros(attribute, [row.get(at) for row in rows.values()]), dtype=object)
        for at, attribute in enumerate(attributes)
        if at not in held_sparse
    }
    matrix = None
    if held_sparse:
        entries = [
            {held_sparse[at]: float(value or "nan") for at, value in row.items() if at in held_sparse}
            for row in rows.values()
        ]
        matrix = sparse_rows(entries, len(held_sparse))
    return Table(
        text.name,
        pd.DataFrame(cells),
        list(rows),
        Reading(decimal=".", dates=reading.dates, header=True),
        {attribute.name: attribute.kind for attribute in attributes if attribute.kind},
        matrix=matrix,
        matrix_names=tuple(attributes[at].name for at in held_sparse),
        usual_target=attributes[-1].name,
        notices=text.notices,
    )


def _tokens(line: str, place: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise InputError(f"{place} has a quote that never closes. Close it, or escape it with a backslash.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(u001E|.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _values(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token != ","]


def _header(content: Iterator[tuple[int, list[str]]], name: str) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, tokens in content:
        keyword, place = tokens[0].lower(), f"{name}, line {number}"
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@relation":
            continue
        if keyword != "@attribute" or len(tokens) < 3:
            raise InputError(f"{place} should read @attribute NAME TYPE, or @data after the last attribute.")
        column, kind = _unquoted(tokens[1]), tokens[2].lower()
        if kind == "{" and tokens[-1] == "}" and _values(tokens[3:-1]):
            attributes.append(_Attribute(column, "category", tuple(map(_unquoted, _values(tokens[3:-1])))))
        elif kind in _KINDS:
            pattern = _unquoted(tokens[3]) if kind == "date" and len(tokens) > 3 else None
            attributes.append(_Attribute(column, _KINDS[kind], date_format=pattern))
        else:
            raise InputError(
                f'{place}: "{column}" has a type that cannot be read. Use numeric, string, date or {{a,b}}.'
            )
    raise InputError(f"{name} has no @data line. Add it after the attributes.")


def _row(tokens: list[str], attributes: list[_Attribute], place: str) -> dict[int, str]:
    """The cells that are written out, by position; "" where missing."""
    values = _values(tokens)
    if "{" in values[1:]:
        raise InputError(f"{place} ends in an instance weight. Make the weights an attribute, and pass --weight.")
    if values[:1] == ["{"]:
        places, values = values[1:-1:2], values[2:-1:2]
        known = all(at.isascii() and at.isdecimal() and len(at) < 10 and int(at) < len(attributes) for at in places)
        if tokens[-1] != "}" or len(places) != len(values) or not known or len(set(places)) < len(places):
            raise InputError(
                f"{place} should read {{index value, ...}}, each index below {len(attributes)} and used once."
            )
        written = dict(zip(map(int, places), values, strict=True))
    elif len(values) == len(attributes):
        written = dict(enumerate(values))
    else:
        raise InputError(
            f"{place} has {counted(len(values), 'value')} for {len(attributes)} attributes. "
            "Write ? for a missing value, and quote values that hold spaces."
        )
    return {at: _cell(token, attributes[at], place) for at, token in written.items()}


def _cell(token: str, attribute: _Attribute, place: str) -> str:
    if token == "?" or (token == "NaN" and attribute.kind == "number"):
        return ""
    value = _unquoted(token)
    if attribute.labels and value not in attribute.labels:
        raise InputError(
            f'{place}: "{value}" is not declared for "{attribute.name}". {suggestion(value, attribute.labels)}'
        )
    if attribute.kind == "number":
        number = parse_number(value)
        if number is None or not np.isfinite(number):
            raise InputError(f'{place}: "{attribute.name}" is numeric, but has "{value}". Correct it, or write ?.')
        return repr(number)
    if attribute.date_format:
        import pandas as pd

        try:
            return str(pd.to_datetime(value, format=_strftime(attribute.date_format)).isoformat())
        except (ValueError, re.error):
            raise InputError(
                f'{place}: "{value}" is not a date of the form {attribute.date_format}. Correct it.'
            ) from None
    return value


def _strftime(java: str) -> str:
    return re.sub(r"'([^']*)'|([A-Za-z])\2*", lambda match: match[1] or _DATE_CODES.get(match[0], match[0]), java)


def _with_zeros(attribute: _Attribute, written: list[str | None]) -> list[str]:
    """What a sparse row leaves out is 0: for a nominal attribute, its first label."""
    if attribute.labels:
        zero = attribute.labels[0]
    elif attribute.kind == "number":
        zero = "0"
    else:
        zero = ""
    return [zero if cell is None else cell for cell in written]
