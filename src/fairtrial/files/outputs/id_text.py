"""A line holds an id, then its text, as in Kaldi."""

import re

from fairtrial.files.outputs.format import Glimpse, Sign
from fairtrial.files.outputs.rows import OUTPUT, Purpose, Rows, TextFormat
from fairtrial.files.text import Text
from fairtrial.files.values.cells import on_lines
from fairtrial.files.values.column_names import named_like_id


def _id_and_rest(line: str) -> tuple[str, str]:
    key, *rest = line.split("\t", 1) if "\t" in line.lstrip() else line.split(None, 1)
    return key.strip(), "".join(rest).strip()


def _is_keyed(file: Glimpse) -> bool:
    head = file.head
    pairs = list(map(_id_and_rest, head))
    keyed = sum(
        " " not in key and ("\t" in line or bool(re.search(r"[\d_]", key)))
        for (key, _), line in zip(pairs, head, strict=True)
    )
    keys = {key for key, _ in pairs}
    return (
        keyed >= 0.9 * len(head)
        and len(keys) > len(head) / 2
        and sum(bool(rest) for _, rest in pairs) >= len(head) / 2
        and not all(rest.startswith(("±", "+", "(", "%")) for _, rest in pairs)
    )


def _read(text: Text, purpose: Purpose) -> Rows:
    rows = [(number, *_id_and_rest(line)) for number, line in text.numbered()]
    if rows and named_like_id(rows[0][1]) and not re.search(r"\d", rows[0][1]):
        rows = rows[1:]
    cells = on_lines([rest for _, _, rest in rows], text.name, [number for number, _, _ in rows])
    return Rows(text.name, FORMAT, {OUTPUT: cells}, [key for _, key, _ in rows], notices=text.notices)


FORMAT = TextFormat(name="id-text", aliases=("kaldi",), signs={Sign.HINT: _is_keyed}, read=_read, text_metrics=("wer",))
