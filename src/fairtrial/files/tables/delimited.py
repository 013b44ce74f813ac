"""CSV, TSV and their dialects."""

import csv
import dataclasses
import re

from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.files.delimiter import SAMPLE_CHARACTERS, Quoting, delimited_rows, guess_delimiter
from fairtrial.files.table import Table
from fairtrial.files.tables.find_header import table_from_rows
from fairtrial.files.tables.plain_middle import ends_and_middle
from fairtrial.files.text import Text

_SPOKEN = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


def read_delimited(text: Text, reading: Reading) -> Table:
    content = text.content
    delimiter = reading.delimiter
    if stated := re.match(r'"?sep=(.)"?[^\S\r\n]*(?=[\r\n])', content):
        content = content[stated.end() :]
        delimiter = delimiter or stated[1]
    delimiter = delimiter or guess_delimiter(content) or ","
    delimiter = _SPOKEN.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in "\"'\r\n\\":
        raise InputError(f'--delimiter is "{delimiter}". Give one character, or "tab" or "space".')
    reading = dataclasses.replace(reading, delimiter=delimiter)
    if delimiter != " ":
        first_line = re.search(r"\S[^\r\n]*", content)
        check_limit("columns", first_line[0].count(delimiter) if first_line else 0, text.name)

    first_error: InputError | None = None
    padded = f"{delimiter} " in content.partition("\n")[0] or delimiter == " "
    spaces: Quoting = {"skipinitialspace": False} if reading.keeps_spaces and not padded else {}
    for quoting in _quotings(content, delimiter):
        try:
            dialect = (content, delimiter, {**quoting, **spaces}, text.name)
            parted = ends_and_middle(*dialect) if reading.packs_cells else None
            rows, middle = parted or (delimited_rows(*dialect), None)
            return table_from_rows(text.name, rows, reading, text.notices, middle)
        except InputError as error:
            first_error = first_error or error
    assert first_error is not None
    raise first_error


def _quotings(content: str, delimiter: str) -> list[Quoting]:
    """The ways to read quotes, the likeliest first."""
    mark = re.escape(delimiter)
    sample = content[:SAMPLE_CHARACTERS]

    # What stands within double quotes, such as a list of Python's, says nothing of how the cells are quoted.
    outside = sample
    if '"' in sample:
        outside = re.sub(rf'(?m)(^|{mark})"(?:[^"\n]|"")*+"(?={mark}|\r?$)', r'\1""', sample)

    def wrapped(quote: str) -> int:
        if quote not in outside:
            return 0
        return len(re.findall(rf"(?:^|{mark}) ?{quote}[^{quote}\n]*{quote}(?={mark}|\r?$)", outside, re.MULTILINE))

    quote = "'" if wrapped("'") > max(wrapped('"'), sample.count("\n") / 2) else '"'
    strict = {"quotechar": quote, "strict": True}
    ways: list[Quoting] = [strict]
    if "\\" + quote in content:
        ways.append({**strict, "escapechar": "\\"})
    if delimiter == "\t":
        # Tabs seldom occur in text, so writers seldom quote: an opening quote may be just a character.
        plain = {"quoting": csv.QUOTE_NONE}
        lines = [line for line in re.split(r"\r\n|\r|\n", content) if line.strip()] if '"' in content else []
        even = len({line.count("\t") for line in lines}) == 1
        if even and any(cell.count('"') % 2 for line in lines for cell in line.split("\t")):
            return [plain]
        return [*ways, plain]
    if re.search(rf"{quote} +({mark}|\r?$)", sample, re.MULTILINE):
        ways.append({"quotechar": quote})
    return ways
