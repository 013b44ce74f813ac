"""One output, label or score a line. A file in which no other format is recognised is taken for this."""

import itertools

from fairtrial.files.outputs.format import Glimpse, Sign
from fairtrial.files.outputs.rows import OUTPUT, Purpose, Rows, TextFormat
from fairtrial.files.text import Text
from fairtrial.files.values.cells import on_lines
from fairtrial.files.values.parsing import bare_score, is_number


def _only_numbers(file: Glimpse) -> bool:
    # In a CSV that is given alone, 1,5 is two columns and not one and a half.
    cut_by_commas = file.alone and file.text.name.lower().endswith(".csv") and "," in "".join(file.head)
    return all(is_number(bare_score(line)) for line in file.head) and not cut_by_commas


def _read(text: Text, purpose: Purpose) -> Rows:
    lines = text.lines()
    if len(lines) > 2 and is_number(lines[0].strip()) and not lines[-1].strip():
        # A blank line can be an empty output, but not an empty number.
        filled = list(itertools.takewhile(str.strip, lines))
        if not any(map(str.strip, lines[len(filled) :])) and all(is_number(line.strip()) for line in filled[:200]):
            lines = filled
    return Rows(text.name, FORMAT, {OUTPUT: on_lines(lines, text.name)}, notices=text.notices)


FORMAT = TextFormat(
    name="lines",
    aliases=("text", "plain", "scores"),
    signs={Sign.SYNTAX: _only_numbers},
    read=_read,
    entry="line",
    padded=True,
)
