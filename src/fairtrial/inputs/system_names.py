"""The names of systems: those that were given, or else those of their files, their folders or their logs."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.files.outputs.folders import TIME, stem_of
from fairtrial.inputs.log_systems import Source, System, is_tool_made

Wish = str | list[str]
"""A name that was given, or else those that a system could go by, the most natural first."""


def names_of_file(path: Any, *, folder_first: bool) -> list[str]:
    file = Path(path).expanduser().absolute()
    stem = "stdin" if str(path) == "-" else stem_of(file)
    folder = file.resolve().name if file.is_dir() else file.parent.resolve().name
    short = [folder, stem] if folder_first else [stem, folder]
    return [*short, file.name, f"{file.parent.name}/{file.name}", str(path)]


def wishes_of(systems: Sequence[System]) -> list[Wish]:
    sharing = Counter(source for system in systems for source in {found.source for found in system.logs})
    holding = Counter(folder for system in systems for folder in _folders_above(system))
    wishes: dict[System, Wish] = {}
    parts: dict[Source, dict[System, list[str]]] = {}
    for system in systems:
        source = system.logs[0].source
        own = [folder for folder in _common_folders(system) if holding[folder] == 1]
        if sharing[source] == 1:
            wishes[system] = source.name or _by_itself(system, own)
        elif source.name:
            parts.setdefault(source, {})[system] = _among_others(system, own)
        else:
            wishes[system] = _among_others(system, own)
    # These stand as given names do, so that NAME=FILE twice gives two runs of each system in the files.
    for source, inner in parts.items():
        for system, name in zip(inner, distinct_names(list(inner.values())), strict=True):
            wishes[system] = f"{source.name}: {name}"
    return [wishes[system] for system in systems]


def _folders_above(system: System) -> set[Path]:
    return {above for folder in {found.path.parent for found in system.logs} for above in (folder, *folder.parents)}


def _common_folders(system: System) -> list[Path]:
    """Those that hold all its logs, from the outermost."""
    common = Path(os.path.commonpath([found.path.parent for found in system.logs]))
    return [*reversed(common.parents), common]


def _among_others(system: System, own: list[Path]) -> list[str]:
    """Its file or folder holds other systems too. `own` are the folders that hold it alone."""
    first = system.logs[0]
    source, model, known = first.source, first.log.system, first.log.format
    subfolder = own[0].name if own else None
    # lighteval makes the folders org/model of the name org/model.
    of_model = known.folder_is_run and (f"/details/{model}/" in first.path.as_posix() or TIME.match(subfolder or ""))
    if model and (known.named_as_logged or of_model):
        subfolder = None
    marks = " ".join(mark for mark in system.marks if mark not in source.path.parts)
    with_model = f"{model} {marks}" if model and marks else None
    # A setting means little without its model, where the name of a file or folder speaks for itself.
    named_by_user = len({found.path for found in system.logs}) == 1 and not is_tool_made(first) and system.marks
    own_file = stem_of(first.path) if named_by_user else None
    natural = (subfolder, model, own_file, with_model if with_model and "=" in marks else marks, with_model)
    short = [name for name in natural if name] or [stem_of(first.path)]
    outer = names_of_file(source.given, folder_first=source.is_folder or known.folder_is_system)
    longer = [*(f"{outer[0]}: {name}" for name in short), *(f"{name}: {short[0]}" for name in outer[1:])]
    return [*short, *longer, first.log.name]


def _by_itself(system: System, own: list[Path]) -> list[str]:
    """It has its files or folders to itself."""
    first = system.logs[0]
    source, model, known = first.source, first.log.system, first.log.format
    of_file = names_of_file(source.given, folder_first=source.is_folder or known.folder_is_system)
    several = any(found.source is not source for found in system.logs)
    marks, stem = " ".join(system.marks), stem_of(first.path)
    folders = [folder.name for folder in own if not (known.folder_is_run and model and TIME.fullmatch(folder.name))]
    inner, outer = (folders[-1], folders[0]) if folders else (None, None)
    with_settings = f"{model} {marks}" if model and "=" in marks else None
    natural: tuple[str | None, ...]
    if known.named_as_logged:
        natural = (model or of_file[0],)
    elif known.folder_is_run and model and TIME.fullmatch(source.path.name if source.is_folder else of_file[0]):
        natural = (model, inner, with_settings)
    elif source.is_folder and not several:
        natural = ()
    elif known.folder_is_system and folders:
        natural = (inner, outer if is_tool_made(first) or known.folder_is_run else stem)
    elif is_tool_made(first):
        natural = (model, inner if model else None, with_settings, stem)
    elif several:
        natural = (marks, model)
    else:
        natural = (stem if known.folder_is_system and not known.folder_is_run else None,)
    return [*filter(None, natural), *of_file]


def distinct_names(wishes: Sequence[Wish]) -> list[str]:
    """A name that is given stands, and may repeat. Of a list, the first that no other system takes is chosen."""
    chosen = {at: wish for at, wish in enumerate(wishes) if isinstance(wish, str)}
    lists = {at: wish for at, wish in enumerate(wishes) if at not in chosen}
    for rank in range(max(map(len, lists.values()), default=0)):
        proposed = {at: names[min(rank, len(names) - 1)] for at, names in lists.items() if at not in chosen}
        taken = Counter([*proposed.values(), *chosen.values()])
        chosen |= {at: name for at, name in proposed.items() if taken[name] == 1}
    for at, wish in lists.items():
        if at not in chosen:
            raise InputError(f"{wish[-1]} is given twice. To compare it with itself, name the two: a=FILE b=FILE.")
    return [chosen[at] for at in range(len(wishes))]
