"""The mark of a user's metric that scores one item at a time."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Score = TypeVar("Score")

_MARK = "_fairtrial_per_item"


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
