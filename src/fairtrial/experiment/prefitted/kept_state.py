"""Users' classes whose `fit` adds to a store that a copy of the estimator does not start afresh."""

import dis
import inspect
import itertools
import types
from typing import Any

from fairtrial.experiment.code_origin import is_library

_ADDING = {"append", "extend", "add", "update", "setdefault"}


def kept_store(estimator: Any) -> str | None:
    """The name of a dict, list or set that fitting adds to and other methods read, and that is already filled."""
    stores = _stores(estimator)
    return next((name for name in stores if isinstance(stores[name], dict | list | set) and stores[name]), None)


def shared_stores(estimator: Any) -> list[Any]:
    """Those that belong to its class or its module, and so to all of its copies. An estimator there is one too."""
    return [store for name, store in _stores(estimator).items() if name not in getattr(estimator, "__dict__", {})]


def _stores(estimator: Any) -> dict[str, Any]:
    kinds = [kind for kind in type(estimator).__mro__ if not is_library(kind.__module__)]
    methods = [
        (name, inspect.unwrap(member))
        for kind in kinds
        for name, member in vars(kind).items()
        if inspect.isfunction(member)
    ]
    fitting = [method for name, method in methods if "fit" in name.split("_")]
    others = [method.__code__ for _, method in methods if method not in fitting]
    # What other methods add to as well is a log or a cache.
    read = set[str]().union(*map(_names, others)).difference(*map(_added_to, others))
    found = {}
    for fit in fitting:
        added = _added_to(fit.__code__)
        for name in sorted(_names(fit.__code__) & read):
            shared = inspect.getattr_static(type(estimator), name, fit.__globals__.get(name))
            store = getattr(estimator, "__dict__", {}).get(name, shared)
            is_estimator = hasattr(store, "get_params") and not inspect.isclass(store)
            if is_estimator or (name in added and isinstance(store, dict | list | set)):
                found[name] = store
    return found


def _names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if inspect.iscode(inner)))


def _added_to(code: types.CodeType) -> set[str]:
    """The attributes and globals that the code adds to, and never replaces or empties."""
    steps = list(dis.get_instructions(code))
    # In `self.seen[key] = value`, the assignment starts where the load of `seen` does.
    assignments = {_start(step) for step in steps if step.opname == "STORE_SUBSCR"}
    added, renewed = set(), {step.argval for step in steps if step.opname in ("STORE_ATTR", "STORE_GLOBAL")}
    for step, following in itertools.pairwise(steps):
        if step.opname not in ("LOAD_ATTR", "LOAD_GLOBAL"):
            continue
        method = following.argval if following.opname in ("LOAD_ATTR", "LOAD_METHOD") else None
        if method == "clear":
            renewed.add(step.argval)
        elif method in _ADDING or _start(step) in assignments:
            added.add(step.argval)
    return added - renewed


def _start(step: dis.Instruction) -> tuple[int | None, int | None] | None:
    return step.positions and (step.positions.lineno, step.positions.col_offset)
