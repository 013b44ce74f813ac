"""Where code comes from. Installed code is known by its version; the user's own only by its content."""

import dis
import functools
import importlib.machinery
import importlib.metadata
import importlib.util
import itertools
import re
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_MODULE_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")
_BY_NAME = {"globals", "eval", "exec"}
"""Code that calls one of these may read any global."""


@functools.cache
def _standard_library() -> str:
    return sysconfig.get_path("stdlib")


def is_library(module: str | None) -> bool:
    if module in (None, "__main__") or module not in sys.modules:
        return False
    held = vars(sys.modules[module or ""])
    # A folder without __init__.py has a path and no file.
    return _installed(module or "", [held["__file__"]] if held.get("__file__") else held.get("__path__", ()))


def _installed(module: str, places: Iterable[str]) -> bool:
    return module.partition(".")[0] == "fairtrial" or all(
        "site-packages" in place or "dist-packages" in place or place.startswith(_standard_library())
        for place in places
    )


def home_of(code: Any) -> str:
    """The module of a function, a class or a module. A decorator's wrapper claims that of the function in it."""
    if isinstance(code, types.FunctionType):
        return str(code.__globals__.get("__name__"))
    return str(code.__name__ if isinstance(code, types.ModuleType) else code.__module__)


def module_label(module: str) -> str:
    """The same for a file whether it is run or imported. A notebook has no file."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).stem if module == "__main__" and file else module


def names_in(function: types.FunctionType) -> list[str]:
    """Return the globals and attributes that a function, or one inside it, mentions. Python keeps a list of them."""
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
    return list(dict.fromkeys(name for code in codes for name in code.co_names))


def reads_environment(function: types.FunctionType) -> bool:
    return not {"environ", "getenv"}.isdisjoint(names_in(function))


def closure_of(function: types.FunctionType) -> Iterator[Any]:
    """Yield the value of each variable that it takes from the function around it, or None if that is not yet set."""
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            yield None


def attributes_of(value: Any) -> dict[str, Any]:
    return dict(getattr(value, "__dict__", {}))


def globals_read(function: types.FunctionType) -> Iterator[tuple[str, str, Any]]:
    """Yield the module, name and value of each global that the function reads.

    Of the user's other modules, only the members that it names count.
    """
    for names in _dotted_names(function.__code__):
        module, held = home_of(function), function.__globals__
        if names[0] in _BY_NAME or names[:2] == ["sys", "modules"]:
            yield from ((module, name, value) for name, value in list(held.items()) if not name.startswith("_"))
        if names[0] not in held:
            continue
        name, value = names[0], held[names[0]]
        for member in names[1:]:
            if not isinstance(value, types.ModuleType) or is_library(value.__name__) or member not in vars(value):
                break
            module, name, value = value.__name__, member, vars(value)[member]
        yield module, name, value


def globals_set(function: types.FunctionType) -> set[str]:
    return {step.argval for step in _steps(function.__code__) if step.opname == "STORE_GLOBAL"}


def _dotted_names(code: types.CodeType) -> Iterator[list[str]]:
    """Each global that the code loads, with the attributes that it goes on to take."""
    steps = _steps(code)
    for at, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            taken = itertools.takewhile(lambda one: one.opname in ("LOAD_ATTR", "LOAD_METHOD"), steps[at + 1 :])
            yield [step.argval, *(one.argval for one in taken)]
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _dotted_names(inner)


def _steps(code: types.CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def version_of(module: str) -> str:
    package = module.partition(".")[0]
    return str(getattr(sys.modules.get(package), "__version__", None) or _installed_version(package))


def _installed_version(package: str) -> str | None:
    if package in sys.stdlib_module_names:
        return None
    return " ".join(sorted(map(importlib.metadata.version, _distributions().get(package, ())))) or None


_distributions = functools.cache(importlib.metadata.packages_distributions)


def inner_imports(function: types.FunctionType) -> dict[str, types.CodeType | str | None]:
    """What the import statements of a function reach: a version, or the user's own code and its imports in turn.

    Nothing is run, since the function may never come to the statement.
    """
    found: dict[str, types.CodeType | str | None] = {}
    waiting = list(_imported(function.__code__, function.__globals__.get("__package__")))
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
    steps = _steps(code)
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level, members = steps[at - 2].argval, steps[at - 1].argval or ()
            try:
                parts = importlib.util.resolve_name("." * level + step.argval, package).split(".")
            except ImportError:
                continue
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
            yield from (".".join([*parts, member]) for member in members)
    if {"import_module", "__import__"} & set(code.co_names):
        yield from (text for text in code.co_consts if isinstance(text, str) and _MODULE_NAME.fullmatch(text))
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
