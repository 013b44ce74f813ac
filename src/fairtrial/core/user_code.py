"""Users' own code, named as `module:object`. This is the one place that runs it."""

import functools
import importlib
import re
import sys
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.wording import described

OBJECT_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def import_object(name: str, folder: Path | None = None) -> Any:
    module_name, _, attribute = name.partition(":")
    place = str((folder or Path.cwd()).resolve())
    # The folder stays on the path: workers import the module again by its name.
    if place not in sys.path:
        sys.path.insert(0, place)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
    except Exception as error:
        raise InputError(
            f'"{name}" could not be imported: {described(error)}. '
            f"The module must be installed or lie in {place}, and import without error."
        ) from error
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        public = [entry for entry in dir(module) if not entry.startswith("_")]
        raise InputError(f'{module_name} has no "{attribute}". {suggestion(attribute, public)}') from None
