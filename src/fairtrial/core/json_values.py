"""Any value as strict JSON."""

import dataclasses
import math
from typing import Any


def plain(value: Any) -> Any:
    """Return the value in JSON's types. A field of a dataclass is left out where it is empty and has a default."""
    if dataclasses.is_dataclass(value):
        present = [(entry, plain(getattr(value, entry.name))) for entry in dataclasses.fields(value)]
        return {entry.name: item for entry, item in present if _required(entry) or item not in (None, [], {})}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else repr(value)


def _required(entry: "dataclasses.Field[Any]") -> bool:
    return entry.default is dataclasses.MISSING and entry.default_factory is dataclasses.MISSING
