"""What tells the item and the function of a stored score from another."""

import contextlib
import functools
import inspect
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from fairtrial.core.hashing import digest

_DEEPEST = 4


def item_keys(items: Sequence[Any]) -> list[str]:
    """By content, so that items can be added or reordered. Each copy of an item has its own score."""
    seen, keys = Counter[str](), []
    for key in (digest(_content(item)) for item in items):
        seen[key] += 1
        keys.append(key if seen[key] == 1 else f"{key}-{seen[key]}")
    return keys


def _content(item: Any) -> str:
    try:
        return json.dumps(item, sort_keys=True, default=_state)
    except (TypeError, ValueError):  # It has keys that JSON lacks, or it holds itself.
        return _state(item)


def _state(value: Any) -> str:
    from fairtrial.experiment.cache.fingerprint import NoFingerprintError, fingerprint

    try:
        return fingerprint(value)
    except NoFingerprintError:
        # This may hold an address in memory. To pay again is better than to take another item's score.
        return repr(value)


def code_key(function: Any, depth: int = 0) -> str:
    """Of its source, its settings, and the functions of its own module that it calls.

    A fit's fingerprint would not do: clients, caches and counters differ from one sitting to the next.
    """
    if isinstance(function, functools.partial):
        given = {**{str(at): value for at, value in enumerate(function.args)}, **function.keywords}
        return digest(code_key(function.func, depth), _settings(given, depth, whole_numbers=True))
    function = inspect.unwrap(function)
    code = function if inspect.isroutine(function) else type(function)
    owner = getattr(function, "__self__", function)
    parts: list[object] = [getattr(code, "__qualname__", ""), _settings(getattr(owner, "__dict__", {}), depth)]
    with contextlib.suppress(OSError, TypeError):  # Code that was typed at a prompt, or compiled, has no source.
        parts.append(inspect.getsource(code))
    with contextlib.suppress(TypeError, ValueError):
        defaults = {name: one.default for name, one in inspect.signature(function).parameters.items()}
        parts.append(_settings(defaults, depth, whole_numbers=True))
        read = inspect.getclosurevars(function)
        own = {
            name: value
            for name, value in read.globals.items()
            if getattr(value, "__module__", code.__module__) == code.__module__
        }
        parts += [_settings(read.nonlocals, depth), _settings(own, depth)]
    return digest(*parts)


def _settings(values: Mapping[Any, Any], depth: int, *, whole_numbers: bool = False) -> list[tuple[str, object]]:
    """Texts and fractions, also within dicts. A whole number that is no argument may well be a counter."""
    found: dict[str, object] = {}
    for name, value in list(values.items()):
        if isinstance(value, str | float) or (whole_numbers and isinstance(value, int)):
            found[str(name)] = value
        elif depth < _DEEPEST and isinstance(value, dict) and (inner := _settings(value, depth + 1)):
            found[str(name)] = inner
        elif depth < _DEEPEST and inspect.isfunction(value):
            found[str(name)] = code_key(value, depth + 1)
    return [(name, found[name]) for name in sorted(found)]
