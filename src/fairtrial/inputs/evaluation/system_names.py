"""Names for systems that were given as files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.files.compression import plain_name


def names_of_file(path: Any, *, folder_first: bool) -> list[str]:
    """The names that a file could go by, the most natural first."""
    file = Path(path).expanduser().absolute()
    stem = "stdin" if str(path) == "-" else Path(plain_name(file.name)).stem
    folder = file.resolve().name if file.is_dir() else file.parent.resolve().name
    short = [folder, stem] if folder_first else [stem, folder]
    return [*short, file.name, f"{file.parent.name}/{file.name}", str(path)]


def distinct_names(wishes: Sequence[str | list[str]]) -> list[str]:
    """A name that is given stands, and may repeat. Of a list, the first that no other run takes is chosen."""
    chosen = {at: wish for at, wish in enumerate(wishes) if isinstance(wish, str)}
    lists = {at: wish for at, wish in enumerate(wishes) if at not in chosen}
    for candidates in zip(*lists.values(), strict=True):
        proposed = {at: name for at, name in zip(lists, candidates, strict=True) if at not in chosen}
        taken = Counter([*proposed.values(), *chosen.values()])
        chosen |= {at: name for at, name in proposed.items() if taken[name] == 1}
    for at, wish in lists.items():
        if at not in chosen:
            raise InputError(f"{wish[-1]} is given twice. To compare it with itself, name the two: a=FILE b=FILE.")
    return [chosen[at] for at in range(len(wishes))]
