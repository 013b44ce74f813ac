"""The functions of a race, by name."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fairtrial.core.errors import InputError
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
