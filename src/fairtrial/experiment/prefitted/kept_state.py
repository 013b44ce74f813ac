"""Users' classes whose `fit` adds to a store that a copy of the estimator does not start afresh."""

import dis
import inspect
import itertools
import types
from typing import Any

from fairtrial.experiment.cache.code_origin import is_library

_ADDING = {"append", "extend", "add", "update", "setdefault"}


def kept_store(estimator: Any) -> str | None:
    """The name of a dict, list or set that `fit` adds to and `predict` reads, and that is already filled."""
    return next((name for name, store in _stores(estimator).items() if store), None)


def shared_stores(estimator: Any) -> list[Any]:
    """Those that belong to its class or its module, and so to all of its copies."""
    return [store for name, store in _stores(estimator).items() if name not in getattr(estimator, "__dict__", {})]


def _stores(estimator: Any) -> dict[str, Any]:
    fit, predict = (inspect.getattr_static(type(estimator), name, None) for name in ("fit", "predict"))
    if not (inspect.isfunction(fit) and inspect.isfunction(predict)) or is_library(fit.__module__):
        return {}
    attributes = getattr(estimator, "__dict__", {})
    # What both only add to is a log.
    names = sorted(_added_to(fit.__code__) & (_names(predict.__code__) - _added_to(predict.__code__)))
    found = {name: attributes.get(name, getattr(type(estimator), name, fit.__globals__.get(name))) for name in names}
    return {name: store for name, store in found.items() if isinstance(store, dict | list | set)}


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
