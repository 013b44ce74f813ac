"""Learners that bring along what they learned elsewhere, which may have been the test rows."""

import functools
import inspect
import numbers
import re
import types
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np

from fairtrial.core.notices import Notice
from fairtrial.experiment.code_origin import attributes_of, closure_of, is_library, names_in
from fairtrial.experiment.fitting.anatomy import LONGEST_SEARCHED, is_exactly
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.shared_state import shared_stores, user_methods
from fairtrial.experiment.sklearn_internals import SETTINGS_KEPT_BY_CLONE


def prefitted_notices(learner: Learner) -> Iterator[Notice]:
    """Yield the warning `prefitted` if a clone of the learner, from which each fit starts, already knows something."""
    from sklearn.base import clone

    try:
        copies = clone([learner.recipe.estimator, learner.fixed, learner.candidates], safe=False)
    except Exception:
        # Its fits fail on the same call, and report why.
        return
    parts = [part for part in _reached([copies, learner.rule]) if hasattr(type(part), "fit")]
    if fitted := [part for part in parts if _is_fitted(part)]:
        yield Notice(
            "prefitted",
            f"{learner.name} brings an already fitted {type(fitted[0]).__name__} to every split. If that has seen any "
            "of the test rows, the score is too good. Give it unfitted, or test only on rows that it never saw.",
            concerns=((learner.name,),),
        )
    elif kept := next(filter(None, map(_filled_store, parts)), None):
        yield Notice(
            "prefitted",
            f'{learner.name} brings what an earlier fit added to "{kept}" to every split. It may then know the test '
            "rows, which makes the score too good. Let each fit start from nothing.",
            concerns=((learner.name,),),
        )
    elif setting := next(filter(None, map(_prefit_setting, parts)), None):
        yield Notice(
            "prefitted",
            f"{learner.name} has {setting}, but each split starts from an unfitted copy, so that no test row leaks. "
            "Remove that setting.",
            kind="note",
        )


def _filled_store(estimator: Any) -> str | None:
    """Return the name of a dict, list or set that its `fit` adds to, another method uses, and is not empty."""
    fitting, others = user_methods(estimator)
    used = {name for method in others for name in names_in(method)}
    for name, store in (*attributes_of(estimator).items(), *shared_stores(estimator)):
        is_filled = isinstance(store, dict | list | set) and len(store) > 0
        if is_filled and name in used and any(_adds_to(fit, name) for fit in fitting):
            return name
    return None


def _adds_to(method: types.FunctionType, name: str) -> bool:
    """Only its source tells a store that it fills from a table of constants that it looks things up in."""
    try:
        source = inspect.getsource(method)
    except OSError:  # Code that was typed at a prompt has no source.
        return False
    adds = re.search(rf"\b{name}(\.(append|extend|add|update|setdefault)\(|\[[^=\n]+\] *\+?=(?!=))", source)
    renews = re.search(rf"\b{name}(\.clear\(| *=(?!=))", source)
    return bool(adds and not renews)


def _prefit_setting(estimator: Any) -> str | None:
    held = attributes_of(estimator)
    if held.get("prefit") is True:
        return "prefit=True"
    return 'cv="prefit"' if isinstance(held.get("cv"), str) and held["cv"] == "prefit" else None


def _reached(root: Any) -> Iterator[Any]:
    """Yield `root` and all that it holds or uses, at any depth, outer objects first."""
    waiting, seen = [root], {id(root)}
    for value in waiting:
        yield value
        for member in _members(value):
            if id(member) not in seen:
                seen.add(id(member))
                waiting.append(member)


def _members(value: Any) -> list[Any]:
    if isinstance(value, dict | list | tuple):
        return [] if len(value) > LONGEST_SEARCHED else list(value.values() if isinstance(value, dict) else value)
    if isinstance(value, types.MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, types.FunctionType):
        return [] if is_library(value.__module__) else _used_by(value)
    if isinstance(value, type):
        return [] if is_library(value.__module__) else [*vars(value).values(), *value.__bases__]
    if isinstance(value, types.ModuleType):
        return []
    if is_library(type(value).__module__) and not (hasattr(type(value), "fit") or hasattr(type(value), "predict")):
        return []
    return [type(value), *attributes_of(value).values()]


def _used_by(function: types.FunctionType) -> list[Any]:
    """Return its defaults, its closure, and what it names in its own module and in the user's other modules."""
    names, namespaces = names_in(function), [function.__globals__]
    used = [function.__defaults__, function.__kwdefaults__, *closure_of(function)]
    for namespace in namespaces:
        for value in (namespace[name] for name in names if name in namespace):
            used.append(value)
            is_user_module = isinstance(value, types.ModuleType) and not is_library(value.__name__)
            if is_user_module and not any(vars(value) is seen for seen in namespaces):
                namespaces.append(vars(value))
    return used


def _is_fitted(estimator: Any) -> bool:
    """Whether it has a filled attribute that is blank in a new estimator of the same settings."""
    if is_exactly(estimator, "sklearn.frozen.FrozenEstimator"):
        return True
    held = attributes_of(estimator)
    filled = {name for name, value in held.items() if not _is_blank(value)} - SETTINGS_KEPT_BY_CLONE
    if not filled:
        return False
    try:
        if hasattr(estimator, "get_params"):
            settings = estimator.get_params(deep=False)
        else:
            settings = {name: held[name] for name in inspect.signature(type(estimator)).parameters}
        new = attributes_of(type(estimator)(**settings)) if filled - settings.keys() else held
    except Exception:
        # It does not keep its settings under their names, which leaves scikit-learn's mark of what was learned.
        return any(name.endswith("_") and not hasattr(held[name], "fit") for name in filled)
    return any(_is_blank(new.get(name)) for name in filled)


def _is_blank(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return not value.any()
    if isinstance(value, numbers.Number):
        return not value
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return 0 in shape
    return value is None or (isinstance(value, Sized) and not hasattr(value, "fit") and len(value) == 0)
