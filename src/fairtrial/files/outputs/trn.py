"""NIST trn: a line holds an utterance, then its id in brackets."""

import re

from fairtrial.core.errors import InputError
from fairtrial.files.outputs.format import Glimpse, Sign
from fairtrial.files.outputs.rows import OUTPUT, Purpose, Rows, TextFormat
from fairtrial.files.text import Text
from fairtrial.files.values.cells import on_lines

_TRN = re.compile(r"(.*)\(([^\s()]+)\)\s*")
_ALTERNATION = re.compile(r"\{([^{}]*)\}")
_MOST_READINGS = 1 << 14


def _is_trn(file: Glimpse) -> bool:
    lines = [line for line in file.head if not line.startswith(";;")]
    ids = [match[2] for match in map(_TRN.fullmatch, lines) if match]
    return len(ids) >= 0.66 * len(lines) and len(set(ids)) > len(ids) / 2


def _read(text: Text, purpose: Purpose) -> Rows:
    numbers, ids, words = [], [], []
    for number, line in text.numbered():
        if line.startswith(";;"):
            continue
        if not (match := _TRN.fullmatch(line)):
            raise InputError(f"{text.name}, line {number} does not end in (its-id). Add it, or pass --format lines.")
        if purpose is not Purpose.REFERENCE and _ALTERNATION.search(match[1]):
            raise InputError(
                f"{text.name}, line {number} has a choice {{ a / b }}, which only a reference may have. "
                "Keep one reading."
            )
        numbers.append(number)
        words.append(match[1].strip())
        ids.append(match[2].casefold())
    return Rows(text.name, FORMAT, {OUTPUT: on_lines(words, text.name, numbers)}, ids, notices=text.notices)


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


FORMAT = TextFormat(
    name="trn", signs={Sign.HINT: _is_trn}, read=_read, text_metrics=("wer",), ignores_case=True, alternations=True
)
