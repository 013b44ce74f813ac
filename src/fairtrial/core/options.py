"""The keywords of the public functions, which are also the flags and the keys of an experiment file."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias, TypeVar, cast

from typing_extensions import TypedDict

from fairtrial.core.errors import InputError, suggestion

Location: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | Sequence[str]
Progress: TypeAlias = Callable[[int, int], None]
"""Called with the number of fits done and the number in all."""


class Named(str):
    """Text from a flag: it names a file or a column, even in a list that could otherwise hold values."""

    __slots__ = ()


class JudgingOptions(TypedDict, total=False):
    alpha: float
    adjust: str
    test: str
    margin: float
    baseline: str
    claim: Names
    resamples: int
    seed: int


class ReadingOptions(TypedDict, total=False):
    sheet: str | int
    header: bool
    delimiter: str
    decimal: str
    encoding: str
    dates: str


class ScoringOptions(TypedDict, total=False):
    metrics: Any
    lower_is_better: bool
    positive: Any
    weight: Any
    cost: Any
    group: Any
    group_pattern: str


class TableOptions(ReadingOptions, ScoringOptions, total=False):
    target: Any
    task: str
    time: Any
    ignore: Names
    keep: Names
    categorical: Names
    dev_data: Any
    test_data: Any


class RunOptions(TableOptions, JudgingOptions, total=False):
    learners: Any
    plan: str | int
    jobs: int
    save_model: Location
    out: Location
    progress: Progress


class CompareOptions(ReadingOptions, ScoringOptions, JudgingOptions, total=False):
    reference: Any
    by: Any
    system: str
    id: Names
    value: str
    ignore: Names
    format: str
    tokenize: str
    normalize: str
    filter: str
    average: str
    folds: int
    unpaired: bool
    out: Location


class RankOptions(ReadingOptions, JudgingOptions, total=False):
    system: str
    dataset: str
    value: str
    ignore: Names
    metrics: Names
    lower_is_better: bool
    drop_incomplete: bool
    out: Location


Options = TypeVar("Options", bound=Mapping[str, Any])


def checked(options: Options, known: type[Options], place: str) -> Options:
    """The options that were given. None stands for the default."""
    keys = list(known.__annotations__)
    for key in options:
        if key not in keys:
            raise InputError(f'{place} has no option "{key}". {suggestion(key, keys)}')
    return cast(Options, {key: value for key, value in options.items() if value is not None})


def picked(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key in known.__annotations__}


def names(value: Any) -> tuple[str, ...]:
    """One name, or several."""
    if value is None:
        return ()
    return (str(value),) if isinstance(value, str | int) else tuple(map(str, value))


def mentioned(options: Mapping[str, Any], *keys: str) -> tuple[str, ...]:
    """Whatever under these keys could be the name of a column."""
    given = [options.get(key) for key in keys]
    listed = [entry for value in given for entry in (value[:20] if isinstance(value, list | tuple) else [value])]
    return tuple(entry for entry in listed if isinstance(entry, str))
