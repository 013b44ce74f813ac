"""Where code comes from. Installed code is known by its version; the user's own only by its content."""

import dis
import functools
import importlib.machinery
import importlib.metadata
import importlib.util
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator


def is_library(module: str | None) -> bool:
    if module in (None, "__main__") or module not in sys.modules:
        return False
    held = vars(sys.modules[module or ""])
    # A folder without __init__.py has a path and no file.
    return _installed(module or "", [held["__file__"]] if held.get("__file__") else held.get("__path__", ()))


def _installed(module: str, places: Iterable[str]) -> bool:
    return module.partition(".")[0] == "fairtrial" or all(
        "site-packages" in place or "dist-packages" in place or place.startswith(sysconfig.get_path("stdlib"))
        for place in places
    )


def version_of(module: str) -> str:
    package = module.partition(".")[0]
    return str(getattr(sys.modules.get(package), "__version__", None) or _installed_version(package))


def _installed_version(package: str) -> str | None:
    if package in sys.stdlib_module_names:
        return None
    return " ".join(sorted(map(importlib.metadata.version, _distributions().get(package, ())))) or None


_distributions = functools.cache(importlib.metadata.packages_distributions)


def inner_imports(code: types.CodeType, package: str | None) -> dict[str, types.CodeType | str | None]:
    """What the import statements of a function reach: a version, or the user's own code and its imports in turn.

    Nothing is run, since the function may never come to the statement.
    """
    found: dict[str, types.CodeType | str | None] = {}
    waiting = list(_imported(code, package))
    while waiting:
        name = waiting.pop()
        if name in found or (spec := _spec(name)) is None:
            continue
        if _installed(name, [spec.origin or ""] if spec.has_location else spec.submodule_search_locations or ()):
            if (library := name.partition(".")[0]) not in found:
                found[library] = _installed_version(library)
        elif source := getattr(spec.loader, "get_code", lambda _: None)(name):
            found[name] = source
            waiting += _imported(source, spec.parent)
    return found


def _imported(code: types.CodeType, package: str | None) -> Iterator[str]:
    """Each name that may be a module, with the packages above it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level, members = steps[at - 2].argval, steps[at - 1].argval or ()
            try:
                parts = importlib.util.resolve_name("." * level + step.argval, package).split(".")
            except ImportError:
                continue
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
            yield from (".".join([*parts, member]) for member in members)
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _imported(inner, package)


def _spec(name: str) -> importlib.machinery.ModuleSpec | None:
    parent, _, last = name.rpartition(".")
    if not parent:
        return None if name == "__main__" else importlib.util.find_spec(name)
    # importlib.util would run the packages above it.
    places = getattr(_spec(parent), "submodule_search_locations", None)
    found = importlib.machinery.PathFinder.find_spec(last, list(places)) if places else None
    if found and found.has_location:
        return importlib.util.spec_from_file_location(name, found.origin)
    return found
