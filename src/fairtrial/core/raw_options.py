"""The keywords of the public functions, which are also the flags and the keys of an experiment file."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from typing_extensions import TypedDict

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.options import Location, Names, Progress


class JudgingOptions(TypedDict, total=False):
    alpha: float
    adjust: str
    test: str
    margin: float
    baseline: str
    claim: Names
    resamples: int
    seed: int


class OutputOptions(TypedDict, total=False):
    out: Location
    plot: Location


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
    override: bool


class TableOptions(ReadingOptions, ScoringOptions, total=False):
    target: Any
    task: str
    time: Any
    ignore: Names
    keep: Names
    categorical: Names
    dev_data: Any
    test_data: Any
    oracle_input: Names


class RunOptions(TableOptions, JudgingOptions, OutputOptions, total=False):
    learners: Any
    plan: str | int
    jobs: int
    timeout: float
    scheduler: Any
    oracles: bool
    save_model: Location
    progress: Progress


class CurveOptions(RunOptions, total=False):
    sizes: str | Sequence[int]
    goal: float
    over: str


class SweepOptions(RunOptions, total=False):
    learner: Any
    vary: Any


class SynthOptions(OutputOptions, total=False):
    rows: int
    features: int
    irrelevant: int
    noise: float
    imbalance: float
    groups: int
    degree: int
    terms: int
    seed: int
    force: bool


class CompareOptions(ReadingOptions, ScoringOptions, JudgingOptions, OutputOptions, total=False):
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
    oracles: bool


class RankOptions(ReadingOptions, JudgingOptions, OutputOptions, total=False):
    system: str
    dataset: str
    value: str
    ignore: Names
    metrics: Names
    lower_is_better: bool
    drop_incomplete: bool


class RowOptions(ReadingOptions, total=False):
    target: str | int
    task: str
    group: str | int
    group_pattern: str
    time: str | int
    ignore: Names
    format: str


class AuditOptions(RowOptions, total=False):
    clean: Location


class SplitOptions(RowOptions, total=False):
    out: Location
    shares: str | Sequence[float]
    looks: int
    seed: int
    force: bool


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


def mentioned(options: Mapping[str, Any], *keys: str) -> tuple[str, ...]:
    """Whatever under these keys could be the name of a column."""
    given = [options.get(key) for key in keys]
    listed = [entry for value in given for entry in (value[:20] if isinstance(value, list | tuple) else [value])]
    return tuple(entry for entry in listed if isinstance(entry, str))
