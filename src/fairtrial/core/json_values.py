"""Any value as strict JSON."""

import dataclasses
import functools
import json
import math
from typing import Any

_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def plain(value: Any) -> Any:
    """Return the value in JSON's types. A field of a dataclass is left out where it is empty and has a default."""
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, float):
        return float(value) + 0.0 if math.isfinite(value) else None
    if dataclasses.is_dataclass(value):
        kind: Any = type(value)
        found = {}
        for name, required in _fields(kind):
            item = getattr(value, name)
            if required or item is not None:
                item = plain(item)
                if required or item not in (None, [], {}):
                    found[name] = item
        return found
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return value if isinstance(value, str | int) else repr(value)


@functools.cache
def _fields(kind: Any) -> list[tuple[str, bool]]:
    missing = dataclasses.MISSING
    return [(one.name, one.default is missing and one.default_factory is missing) for one in dataclasses.fields(kind)]


def indented(value: Any, margin: str = "\n") -> str:
    """`json.dumps(value, indent=2)` of a plain value, which is slow since it leaves its compiled encoder unused."""
    inner = margin + "  "
    if not isinstance(value, dict | list) or not value:
        return _encoder(inner).encode(value)
    if {dict, list}.isdisjoint(map(type, value.values() if isinstance(value, dict) else value)):
        text = _encoder(inner).encode(value)
        return f"{text[0]}{inner}{text[1:-1]}{margin}{text[-1]}"
    if isinstance(value, list):
        return f"[{inner}{f',{inner}'.join(indented(item, inner) for item in value)}{margin}]"
    entries = (f"{json.dumps(key)}: {indented(item, inner)}" for key, item in value.items())
    return f"{{{inner}{f',{inner}'.join(entries)}{margin}}}"


@functools.cache
def _encoder(margin: str) -> json.JSONEncoder:
    return json.JSONEncoder(separators=(f",{margin}", ": "), allow_nan=False)
