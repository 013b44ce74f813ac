"""The functions of a race by name, and what tells a stored score's function and item from another."""

import contextlib
import functools
import inspect
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.options import names
from fairtrial.core.user_code import OBJECT_NAME, import_object

Function = Callable[[Any], Any]


def functions_of(given: Any) -> dict[str, Function]:
    """From a mapping of names to functions, or from text such as "old=module:f,new=module:g"."""
    found: dict[str, Function] = {}
    for name, function in given.items() if isinstance(given, Mapping) else _entries(given):
        if isinstance(function, str) and OBJECT_NAME.fullmatch(function):
            function = import_object(function)
        if not callable(function):
            raise InputError(
                f'The system "{name}" is {function!r:.60}, and no function. Give a function from one item to its '
                "score, as in --systems old=module:function. To replay finished scores, give those alone."
            )
        if str(name) in found:
            raise InputError(f'Two systems are named "{name}". Name each, as in --systems old=a:f,new=b:f.')
        _check_takes_an_item(str(name), function)
        found[str(name)] = function
    return found


def _entries(given: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(given, list | tuple) and all(map(callable, given)):
        yield from ((getattr(function, "__name__", "system"), function) for function in given)
        return
    if not isinstance(given, str | list | tuple):
        raise InputError('The systems need names. Give a mapping: {"old": score_old, "new": score_new}.')
    for entry in filter(str.strip, ",".join(names(given)).split(",")):
        name, _, function = map(str.strip, entry.rpartition("="))
        yield name or function.rpartition(":")[2], function


def _check_takes_an_item(name: str, function: Function) -> None:
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):
        return  # Some compiled functions do not say.
    try:
        signature.bind(None)
    except TypeError:
        raise InputError(f'The system "{name}" takes {signature}. Give a function of one item.') from None


def code_key(function: Any) -> str:
    """Of its source and of the texts that it reads, such as a prompt. Clients and counters change from run to run."""
    if isinstance(function, functools.partial):
        given = [*function.args, *sorted(function.keywords.items())]
        return digest(code_key(function.func), _content(given))
    function = inspect.unwrap(function)
    owner = getattr(function, "__self__", function)
    code = function if inspect.isroutine(function) else type(function)
    parts: list[object] = [getattr(code, "__qualname__", ""), _texts(getattr(owner, "__dict__", {}))]
    with contextlib.suppress(OSError, TypeError):  # Code that was typed at a prompt, or compiled, has no source.
        parts.append(inspect.getsource(code))
    with contextlib.suppress(TypeError, ValueError):
        read = inspect.getclosurevars(function)
        parts += [_texts(read.nonlocals), _texts(read.globals)]
    return digest(*parts)


def _texts(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return sorted((name, value) for name, value in values.items() if isinstance(value, str))


def item_keys(items: Sequence[Any]) -> list[str]:
    """By content, so that items can be added or reordered. Each copy of an item has its own score."""
    seen, keys = Counter[str](), []
    for key in (digest(_content(item)) for item in items):
        seen[key] += 1
        keys.append(key if seen[key] == 1 else f"{key}-{seen[key]}")
    return keys


def _content(value: Any) -> str:
    def other(part: Any) -> Any:
        if hasattr(part, "tolist"):
            return part.tolist()
        if isinstance(part, set | frozenset):
            return sorted(map(_content, part))
        # An address in memory differs in each process.
        return re.sub(r" at 0x[0-9A-Fa-f]+", "", repr(part))

    try:
        return json.dumps(value, default=other)
    except (TypeError, ValueError):  # It has keys that JSON lacks, or it holds itself.
        return str(other(value))
