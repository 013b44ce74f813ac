"""Learners that bring along what they learned elsewhere, which may have been the test rows."""

import contextlib
import functools
import inspect
import numbers
import types
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np

from fairtrial.core.notices import Notice
from fairtrial.experiment.code_origin import globals_read, is_library
from fairtrial.experiment.exact_type import is_exactly
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.prefitted.kept_state import kept_store
from fairtrial.experiment.sklearn_internals import SETTINGS_KEPT_BY_CLONE

_LONGEST_SEARCHED = 1000
"""A longer list or dict holds data, and no estimators."""


def prefitted_notices(learner: Learner) -> Iterator[Notice]:
    """Each fit starts from a clone, so only what a clone still has can leak."""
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
        )
    elif kept := next(filter(None, map(kept_store, parts)), None):
        yield Notice(
            "prefitted",
            f'{learner.name} brings what an earlier fit added to "{kept}" to every split. It may then know the test '
            "rows, which makes the score too good. Let each fit start from nothing.",
        )
    elif setting := next(filter(None, map(_prefit_setting, parts)), None):
        yield Notice(
            "prefitted",
            f"{learner.name} has {setting}, but each split starts from an unfitted copy, so that no test row leaks. "
            "Remove that setting.",
        )


def _prefit_setting(estimator: Any) -> str | None:
    held = _attributes(estimator)
    if held.get("prefit") is True:
        return "prefit=True"
    return 'cv="prefit"' if isinstance(held.get("cv"), str) and held["cv"] == "prefit" else None


def _reached(root: Any) -> Iterator[Any]:
    """Outer objects come before what they hold."""
    waiting, seen = [root], {id(root)}
    for value in waiting:
        yield value
        for member in _members(value):
            if id(member) not in seen:
                seen.add(id(member))
                waiting.append(member)


def _members(value: Any) -> list[Any]:
    if isinstance(value, dict | list | tuple):
        return [] if len(value) > _LONGEST_SEARCHED else list(value.values() if isinstance(value, dict) else value)
    if isinstance(value, types.MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, types.FunctionType):
        return [] if is_library(value.__module__) else list(_used_by(value))
    if isinstance(value, type):
        return [] if is_library(value.__module__) else [*vars(value).values(), *value.__bases__]
    if isinstance(value, types.ModuleType):
        return []
    if is_library(type(value).__module__) and not (hasattr(type(value), "fit") or hasattr(type(value), "predict")):
        return []
    return [type(value), *_attributes(value).values()]


def _used_by(function: types.FunctionType) -> Iterator[Any]:
    yield function.__defaults__
    yield function.__kwdefaults__
    for cell in function.__closure__ or ():
        # A variable that is not yet set has no contents.
        with contextlib.suppress(ValueError):
            yield cell.cell_contents
    yield from (value for _, _, value in globals_read(function))


def _attributes(value: Any) -> dict[str, Any]:
    return dict(getattr(value, "__dict__", {}))


def _is_fitted(estimator: Any) -> bool:
    """It holds something where a new one of the same settings holds nothing."""
    if is_exactly(estimator, "sklearn.frozen.FrozenEstimator"):
        return True
    held = _attributes(estimator)
    filled = {name for name, value in held.items() if not _is_blank(value)} - SETTINGS_KEPT_BY_CLONE
    if not filled:
        return False
    try:
        if hasattr(estimator, "get_params"):
            settings = estimator.get_params(deep=False)
        else:
            settings = {name: held[name] for name in inspect.signature(type(estimator)).parameters}
        new = _attributes(type(estimator)(**settings)) if filled - settings.keys() else held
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
