"""Keeping one split's fit from teaching the next, through state that all copies of a user's estimator share.

A store is a dict, list, set or estimator that a class or a module holds. `clone` does not start it afresh.
"""

import contextlib
import copy
import inspect
import types
from collections.abc import Iterator
from typing import Any

from fairtrial.experiment.code_origin import is_library, names_in
from fairtrial.experiment.fitting.anatomy import components


def unshared(estimator: Any) -> Any:
    """Return a deep copy if the user's code defines its own cloning, which may hand back the very same object."""
    own_cloning = any(
        "__sklearn_clone__" in vars(kind)
        for part in (estimator, *components(estimator))
        for kind in _user_classes(part)
    )
    return copy.deepcopy(estimator) if own_cloning else estimator


@contextlib.contextmanager
def stores_put_back(estimator: Any) -> Iterator[None]:
    """On leaving, the shared stores of the estimator and of its components hold what they held on entering."""
    stores = {id(store): store for part in (estimator, *components(estimator)) for _, store in shared_stores(part)}
    saved = list(map(_saved, stores.values()))
    try:
        yield
    finally:
        for store, content in saved:
            if _identities(store) != _identities(content):
                store.clear()
                (store.extend if isinstance(store, list) else store.update)(content)


def shared_stores(estimator: Any) -> list[tuple[str, Any]]:
    """Return, with their names, all stores of its classes, and those globals that fitting and another method name.

    A module also holds much that is not the estimator's, such as a log that only `fit` writes.
    """
    held = [member for kind in _user_classes(estimator) for member in vars(kind).items()]
    fitting, others = user_methods(estimator)
    named_by_others = {name for method in others for name in names_in(method)}
    for fit in fitting:
        held += [(name, fit.__globals__.get(name)) for name in names_in(fit) if name in named_by_others]
    return [(name, value) for name, value in held if _is_store(value) and not name.startswith("__")]


def user_methods(estimator: Any) -> tuple[list[types.FunctionType], list[types.FunctionType]]:
    """Return the methods that the user wrote: those with "fit" among the words of their name, and the others."""
    fitting: list[types.FunctionType] = []
    others: list[types.FunctionType] = []
    for kind in _user_classes(estimator):
        for name, member in vars(kind).items():
            if inspect.isfunction(member) and inspect.isfunction(method := inspect.unwrap(member)):
                (fitting if "fit" in name.split("_") else others).append(method)
    return fitting, others


def _user_classes(estimator: Any) -> list[type]:
    return [kind for kind in type(estimator).__mro__ if not is_library(kind.__module__)]


def _is_store(value: Any) -> bool:
    return isinstance(value, dict | list | set) or (hasattr(type(value), "get_params") and hasattr(value, "__dict__"))


def _saved(store: Any) -> tuple[Any, Any]:
    """Return the container to put back, which for an estimator is its attributes, and a copy of its content."""
    if isinstance(store, dict | list | set):
        return store, copy.copy(store)
    try:
        # A warm start changes what it has learned in place.
        return vars(store), copy.deepcopy(vars(store))
    except Exception:  # It holds something like a connection.
        return vars(store), dict(vars(store))


def _identities(container: Any) -> list[int]:
    """Equality would not do, since the members may be arrays."""
    members = [*container, *container.values()] if isinstance(container, dict) else container
    return list(map(id, members))
