"""Keywords to frozen values. No layer below this one sees a mapping of options."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

from fairtrial.core.options import names

Options = TypeVar("Options")
Keywords = Mapping[str, Any]

_KEYWORD_OF_FIELD = {"claims": "claim"}


def parsed(kind: type[Options], keywords: Keywords) -> Options:
    """Each field takes the keyword of its name. One that is absent or None keeps its default."""
    assert dataclasses.is_dataclass(kind)
    values: dict[str, Any] = {}
    for field in dataclasses.fields(kind):
        given = keywords.get(_KEYWORD_OF_FIELD.get(field.name, field.name))
        if isinstance(field.type, type) and dataclasses.is_dataclass(field.type):
            values[field.name] = parsed(field.type, keywords)
        elif given is not None:
            values[field.name] = _as_type(given, field.type)
    return kind(**values)


def _as_type(value: Any, wanted: object) -> Any:
    if wanted == tuple[str, ...]:
        return names(value)
    return bool(value) if wanted is bool else value
