"""Learners, tuning and scheduling. Predictions come out; no conclusion does."""

import functools
import pkgutil
import sys
import types

# Saved models of format 1 name these modules, which have no file. Each name is imported only when a pickle asks for
# it, since a worker must start without the heavy libraries.
_PICKLED_NAMES = {
    "encoding": {"Encoder": "models:Attributes"},
    "forests": {"CutForest": "learners.cut_forest:CutForest"},
    "intake": {"Feeder": "models:Attributes", "Intake": "models:Attributes"},
    "lassos": {"PathLasso": "learners.path_lasso:PathLasso"},
    "preparation": {"Preparation": "models:Attributes"},
    "recipes": {"_dense": "learners.builtin:densified"},
}


def _find(members: dict[str, str], name: str) -> object:
    if name not in members:
        raise AttributeError(name)
    return pkgutil.resolve_name(f"{__name__}.{members[name]}")


for _name, _members in _PICKLED_NAMES.items():
    _module = sys.modules[f"{__name__}.{_name}"] = types.ModuleType(f"{__name__}.{_name}")
    vars(_module)["__getattr__"] = functools.partial(_find, _members)
