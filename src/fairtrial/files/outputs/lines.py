"""Text with one item a line: plain, after an id (Kaldi, TSV), or before one (NIST trn)."""

import itertools
import re

from fairtrial.core.errors import InputError
from fairtrial.files.outputs.source import OUTPUT, Source
from fairtrial.files.text import Text
from fairtrial.files.values.cells import on_lines
from fairtrial.files.values.column_names import named_like_id
from fairtrial.files.values.parse_numbers import is_number

_TRN = re.compile(r"(.*)\(([^\s()]+)\)\s*")
_ALTERNATION = re.compile(r"\{([^{}]*)\}")
_MOST_READINGS = 1 << 14


def read_lines(text: Text) -> Source:
    lines = text.lines()
    if len(lines) > 2 and is_number(lines[0].strip()) and not lines[-1].strip():
        # A blank line can be an empty output, but not an empty number.
        filled = list(itertools.takewhile(str.strip, lines))
        if not any(map(str.strip, lines[len(filled) :])) and all(is_number(line.strip()) for line in filled[:200]):
            lines = filled
    return Source(text.name, "lines", {OUTPUT: on_lines(lines, text.name)}, notices=text.notices)


def _id_and_rest(line: str) -> tuple[str, str]:
    key, *rest = line.split("\t", 1) if "\t" in line.lstrip() else line.split(None, 1)
    return key.strip(), "".join(rest).strip()


def is_keyed(head: list[str]) -> bool:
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


def read_keyed(text: Text) -> Source:
    rows = [(number, *_id_and_rest(line)) for number, line in text.numbered()]
    if rows and named_like_id(rows[0][1]) and not re.search(r"\d", rows[0][1]):
        rows = rows[1:]
    cells = on_lines([rest for _, _, rest in rows], text.name, [number for number, _, _ in rows])
    return Source(text.name, "id-text", {OUTPUT: cells}, [key for _, key, _ in rows], notices=text.notices)


def is_trn(head: list[str]) -> bool:
    lines = [line for line in head if not line.startswith(";;")]
    ids = [match[2] for match in map(_TRN.fullmatch, lines) if match]
    return len(ids) >= 0.66 * len(lines) and len(set(ids)) > len(ids) / 2


def read_trn(text: Text, *, reference: bool) -> Source:
    numbers, ids, words = [], [], []
    for number, line in text.numbered():
        if line.startswith(";;"):
            continue
        if not (match := _TRN.fullmatch(line)):
            raise InputError(f"{text.name}, line {number} does not end in (its-id). Add it, or pass --format lines.")
        if not reference and _ALTERNATION.search(match[1]):
            raise InputError(
                f"{text.name}, line {number} has a choice {{ a / b }}, which only a reference may have. "
                "Keep one reading."
            )
        numbers.append(number)
        words.append(match[1].strip())
        ids.append(match[2].casefold())
    return Source(text.name, "trn", {OUTPUT: on_lines(words, text.name, numbers)}, ids, notices=text.notices)


def readings(reference: str, place: str) -> tuple[str, ...]:
    """Every way to read a trn reference with alternations { a / b }, which may nest, and in which @ is no word."""
    found, waiting = list[str](), [reference]
    for _ in range(2 * _MOST_READINGS):
        if not waiting:
            return tuple(dict.fromkeys(found))
        text = waiting.pop()
        if choice := _ALTERNATION.search(text):
            options = re.split(r"(?<!\S)/(?!\S)" if re.search(r"\s/\s", choice[1]) else "/", choice[1])
            waiting += [f"{text[: choice.start()]} {option} {text[choice.end() :]}" for option in reversed(options)]
        elif "{" in text or "}" in text:
            raise InputError(f"{place} has a brace that does not close. Write each choice as {{ a / b }}.")
        else:
            found.append(" ".join(word for word in text.split() if word != "@"))
    raise InputError(f"{place} can be read in over {_MOST_READINGS:,} ways. Split it into shorter utterances.")
