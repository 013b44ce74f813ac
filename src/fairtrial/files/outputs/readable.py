"""What a log holds, as text for a person: without binary data and secrets, and never at the price of a score."""

import functools
import json
import re
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec

from fairtrial.files.outputs.eval_log import Texts

_Arguments = ParamSpec("_Arguments")
ODD = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
"""What code raises that takes a layout for granted."""
_HIDDEN = "[REDACTED]"
_SECRET_NAME = re.compile(
    r".*(api[_-]?key|(access|auth|api|hf)[_-]?token|secret|password|authorization|headers)", re.IGNORECASE
)
_SECRET = re.compile(r"\b(?:sk-|hf_)(?=[\w-]{0,80}\d)[\w-]{20,}|\bBearer [\w.~+/=-]{20,}", re.ASCII)
_DATA_URI = re.compile(r"data:(\w+)/[\w.+;=-]{1,80};base64,[\w+/=-]*", re.ASCII)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{200,}+|(?:[A-Za-z0-9+/]{76}\r?\n){3,}+[A-Za-z0-9+/]*+)=*")
_PIL_IMAGE = re.compile(r"<PIL\.[^<>]{1,200}>")
_MEDIA = re.compile(r"(?:input_|output_)?(image|audio|video|document|file|data)(?:_url)?")
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")


def or_no_texts(read: Callable[_Arguments, Texts]) -> Callable[_Arguments, Texts]:
    """The scores of a log stand whatever its texts look like."""

    @functools.wraps(read)
    def reading(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> Texts:
        try:
            return read(*arguments, **named)
        except ODD:
            return Texts()

    return reading


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def readable(value: Any) -> str:
    """Of a text, the parts of a message, or any other value. Spaces stay, since an exact match turns on them."""
    if value is None:
        return ""
    if isinstance(value, str):
        return _cleaned(value)
    if isinstance(value, bytes):
        return "[binary data]"
    if isinstance(value, list) and all(isinstance(part, str | dict | list) for part in value):
        return "\n".join(filter(None, map(_part, value)))
    plain = _without_secrets(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False, default=str)


def named_values(values: dict[str, Any]) -> str:
    """A line for each. A single one needs no name."""
    texts = {name: readable(value) for name, value in _without_secrets(values).items()}
    texts = {name: text for name, text in texts.items() if text}
    return "\n".join(text if len(texts) == 1 else f"{_cleaned(name)}: {text}" for name, text in texts.items())


def any_of(answers: Iterable[Any]) -> str:
    return " | ".join(filter(None, map(readable, answers)))


def extracted(answer: str, whole: str) -> str:
    return f"{answer} (from: {whole})".lstrip() if whole else answer


def _part(part: Any) -> str:
    kind = as_dict(part).get("type")
    if kind in _THOUGHTS:
        return ""
    if kind in ("text", "input_text", "output_text"):
        return readable(part.get("text"))
    return _placeholder(part) or readable(part)


def _placeholder(part: Any) -> str:
    media = _MEDIA.fullmatch(str(as_dict(part).get("type")))
    # An answer in JSON may have such a "type" too, but no payload.
    if media and not {media[0], media[1], "source", "data"}.isdisjoint(part):
        return f"[{media[1]}]"
    return ""


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            _cleaned(str(key)): _HIDDEN if _SECRET_NAME.fullmatch(str(key)) else _without_secrets(part)
            for key, part in value.items()
        }
    if isinstance(value, list):
        return list(map(_without_secrets, value))
    return readable(value) if isinstance(value, str | bytes) else value


def _cleaned(text: str) -> str:
    text = _DATA_URI.sub(lambda found: f"[{found[1] if _MEDIA.fullmatch(found[1]) else 'file'}]", text)
    text = _SECRET.sub(_HIDDEN, _BASE64.sub(_unless_words, _PIL_IMAGE.sub("[image]", text)))
    # JSON can spell half of a surrogate pair, which no file or terminal takes.
    return text.encode(errors="replace").decode()


def _unless_words(found: re.Match[str]) -> str:
    """A long number, a gene and a model that repeats one letter are no base64."""
    mixed = all(re.search(kind, found[0]) for kind in ("[a-z]", "[A-Z]", "[0-9+/]"))
    return "[binary data]" if mixed else found[0]
