"""Users' own code: importing it by name, and marking a metric that scores one item."""

import functools
import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.wording import described

OBJECT_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")

Arguments = ParamSpec("Arguments")
Score = TypeVar("Score")

_MARK = "_fairtrial_per_item"
IMPORTED: set[str] = set()
"""The modules that users have named."""


def import_object(name: str, folder: Path | None = None) -> Any:
    module_name, _, attribute = name.partition(":")
    IMPORTED.add(module_name)
    place = str((folder or Path.cwd()).resolve())
    # The folder stays on the path: workers import the module again by its name.
    if place not in sys.path:
        sys.path.insert(0, place)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
    except Exception as error:
        raise InputError(
            f'"{name}" could not be imported: {described(error)}. '
            f"The module must be installed or lie in {place}, and import without error."
        ) from error
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        public = [entry for entry in dir(module) if not entry.startswith("_")]
        raise InputError(f'{module_name} has no "{attribute}". {suggestion(attribute, public)}') from None


def per_item(function: Callable[Arguments, Score]) -> Callable[Arguments, Score]:
    """Mark a metric that scores one item. A system's score is then its mean over the items.

    It is called once for each item, where a metric of all items is called anew for each resample.

    Args:
        function: From one item's truth and prediction, or from its score where there is no reference, to a number.

    Returns:
        The same function, marked.

    Examples:
        >>> import fairtrial
        >>> @fairtrial.per_item
        ... def near(truth, predicted):
        ...     return abs(truth - predicted) < 1
        >>> systems = {"old": [1.5, 4.0, 9.0, 0.5], "new": [1.5, 2.5, 3.5, 0.5]}
        >>> fairtrial.compare(systems, reference=[1.0, 2.0, 3.0, 4.5], metrics=near).system("new").score
        0.75
    """

    # A wrapper, since a built-in function takes no mark and another's function should stay as it is.
    @functools.wraps(function)
    def marked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Score:
        return function(*arguments, **keywords)

    setattr(marked, _MARK, True)
    return marked


def is_per_item(function: Any) -> bool:
    return (
        is_per_item(function.func) if isinstance(function, functools.partial) else getattr(function, _MARK, 0) is True
    )
