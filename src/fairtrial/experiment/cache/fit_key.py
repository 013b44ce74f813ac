"""What a stored fit depends on: the data, the split, the learner's settings and code, and the libraries."""

import dataclasses
import functools
import hashlib
import inspect
import sys
import types
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.hashing import digest
from fairtrial.core.version import VERSION
from fairtrial.experiment.cache.code_origin import inner_imports, is_library, version_of
from fairtrial.experiment.fit_one import Job
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.split_data import SplitData, extra_rows
from fairtrial.inputs.dataset.fingerprints import row_fingerprints

_LIBRARIES = ("numpy", "scipy", "pandas", "sklearn")
_NOT_BEHAVIOUR = {
    "__dict__",
    "__weakref__",
    "__doc__",
    "__module__",
    "__firstlineno__",
    "_abc_impl",
    "__slotnames__",
    "__annotations__",
}


class FitKeys:
    def __init__(self, bench: SplitData) -> None:
        self._learners = {name: _learner_key(bench, learner) for name, learner in bench.learners.items()}

    def __call__(self, job: Job) -> str:
        found = hashlib.sha256(f"{self._learners[job.learner]} {job.number} {job.kind} {job.steps}".encode())
        for rows in (job.split.pool, job.split.test):
            found.update(len(rows).to_bytes(8) + rows.astype(np.int64).tobytes())
        return found.hexdigest()


def _learner_key(bench: SplitData, learner: Learner) -> str:
    dataset, layout = bench.dataset, bench.dataset.layout
    rows = np.concatenate([layout.own_rows, extra_rows(dataset, learner.name)])
    columns = row_fingerprints(dataset.inputs, learner.intake.columns, dataset.target)
    roles = (
        columns,
        layout.groups,
        layout.times,
        dataset.weights,
        *[dataset.fingerprints] * (learner.name in dataset.extras),
    )
    given = dataset.inputs.given
    data = digest(
        *(None if part is None else part[rows] for part in roles),
        layout.dev,
        layout.class_names,
        given is not None and str(given.dtypes.to_dict()),
    )
    versions = [VERSION, sys.version_info[:2], *(sys.modules[name].__version__ for name in _LIBRARIES)]
    # An untuned learner gives the same predictions whatever the metric.
    objectives = bench.objectives if len(learner.candidates) > 1 else ()
    return data + Content().digest([learner, objectives, bench.seed, dataset.task, versions])


class Content:
    """Walks an object, its class's code and the globals that this code reads. Pickles will not do: they name
    importable code without holding it, and differ from one process to the next."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        """The user's own modules that were met."""
        self._open: dict[int, int] = {}

    def digest(self, value: Any) -> str:
        try:
            return hashlib.sha256("\0".join(self._parts(value)).encode(errors="replace")).hexdigest()
        except Exception:
            # What cannot be described is never taken for something stored.
            return uuid.uuid4().hex

    def _parts(self, value: Any) -> Iterator[str]:
        if value is None or isinstance(value, str | bytes | int | float | complex | np.generic | types.EllipsisType):
            yield repr(value)
        elif id(value) in self._open:
            yield f"cycle {self._open[id(value)]}"
        else:
            self._open[id(value)] = len(self._open)
            yield type(value).__qualname__ + "("
            for member in self._members(value):
                yield from self._parts(member)
            yield ")"
            del self._open[id(value)]

    def _members(self, value: Any) -> list[Any]:
        if isinstance(value, np.ndarray):
            return [value.shape, str(value.dtype), value.tolist() if value.dtype == object else digest(value)]
        if isinstance(value, pd.DataFrame | pd.Series):
            return [value.axes[-1].tolist() if value.ndim == 2 else None, np.asarray(pd.util.hash_pandas_object(value))]
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, dict | types.MappingProxyType):
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(map(self.digest, value))
        if isinstance(value, types.CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, types.ModuleType | types.FunctionType | type):
            return self._code(value)
        if isinstance(value, functools.partial | property | staticmethod | classmethod | types.MethodType):
            return [getattr(value, part, None) for part in ("func", "args", "keywords", "fget", "__func__", "__self__")]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        if dataclasses.is_dataclass(value) or hasattr(value, "get_params"):
            return [type(value), vars(value)]
        if not isinstance(value, types.BuiltinFunctionType | np.ufunc) and type(value).__name__.endswith(
            ("descriptor", "RequestMethod", "Descriptor")
        ):
            return []
        reduced = value.__reduce_ex__(4) if not isinstance(value, np.ufunc) else value.__name__
        return (
            [reduced] if isinstance(reduced, str) else [*reduced[:3], *(list(items) for items in reduced[3:5] if items)]
        )

    def _code(self, value: Any) -> list[Any]:
        module = value.__name__ if inspect.ismodule(value) else value.__module__
        closure = (
            [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
            if inspect.isfunction(value)
            else []
        )
        if is_library(module):
            return [module, getattr(value, "__qualname__", ""), version_of(module), closure]
        self.modules.add(module)
        if inspect.isfunction(value):
            read = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
            read |= {
                f"import {name}": reached
                for name, reached in inner_imports(value.__code__, value.__globals__.get("__package__")).items()
            }
            return [value.__code__, value.__defaults__, value.__kwdefaults__, closure, read]
        own = {name: member for name, member in sorted(vars(value).items()) if name not in _NOT_BEHAVIOUR}
        if inspect.ismodule(value):
            return [{name: member for name, member in own.items() if not name.startswith("__")}]
        return [value.__bases__, own]


def _names(code: types.CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, types.CodeType) for name in _names(inner)),
    ]
