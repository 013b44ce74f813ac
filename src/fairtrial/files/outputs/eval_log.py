"""What the logs of evaluation tools have in common: scored samples of one task."""

import contextlib
import dataclasses
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.outputs.format import File, Format
from fairtrial.files.outputs.rows import Declared
from fairtrial.files.text import parse_json, read_text

GAIN = Declared(higher_is_better=frozenset([True]))
COST = Declared(higher_is_better=frozenset([False]), extra=True)
"""Of money, time or tokens."""
UNNAMED = "unnamed"
"""The task of a log that does not name it."""
_LONGEST_ID = 60
_PLAIN, _NUMBERS = (str, int, float), (int, float)
_NO_SETTING = re.compile(
    r"(.*_)?(seed|api_key|token|secret|password)|.*headers?|batch_size|device|cache_dir|verbose|max_connections"
    r"|concurrent_requests|num_concurrent",
    re.IGNORECASE,
)
"""The seed, how the work was spread, and secrets, which must not end up in a system's name."""


@dataclass(frozen=True)
class Texts:
    """An attempt as a person would read it. What the log does not hold is ""."""

    input: str = ""
    reference: str = ""
    output: str = ""
    of_metrics: dict[str, str] = field(default_factory=dict)
    """The output that a metric has scored, where that is another, as after a filter."""


@dataclass(slots=True)
class Sample:
    """One attempt at an item. Further attempts have the same id."""

    id: str
    place: str
    scores: dict[str, float]
    """NaN is a score that is missing. A metric that does not apply to the item is left out."""
    shared: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    sizes: dict[str, float] = field(default_factory=dict)
    """For a metric that is a ratio of sums: the item's denominator. Its score is its own ratio. For a total: its
    number of items, or 0."""
    errors: dict[str, float] | None = None
    """For a total: the standard error of each score, or NaN."""
    texts: Texts | None = None


@dataclass(frozen=True)
class Total:
    """A figure that the tool itself has reported."""

    metric: str
    value: float
    summed: bool = False
    """It is the sum over all samples, and not the score."""
    within: dict[str, Any] = field(default_factory=dict)
    """The fields of the samples that it covers."""
    tasks: tuple[str, ...] = ()
    """Where it is the figure of a whole benchmark: all the tasks of that."""
    or_else: tuple[float, ...] = ()
    """Where nothing says which of several figures is the mean: the others."""


@dataclass(frozen=True)
class Log:
    name: str
    format: "LogFormat"
    task: str
    samples: list[Sample]
    notices: list[Notice] = field(default_factory=list)
    declared: dict[str, Declared] = field(default_factory=dict)
    totals: list[Total] = field(default_factory=list)
    system: str | None = None
    """Where the log names what it has scored."""
    scenario: str | None = None
    """Where two tasks may be settings of one test set: what identifies that."""
    benchmark: str | None = None
    """Where the task is one of several that the tool reports as one score: the name of that."""
    benchmark_guessed: bool = False
    """Only the names of the tasks say so, or a group that may be a whole suite."""
    subtasks_alike: bool = False
    """In that score each task counts the same, and not each item. A total of the benchmark may show this too."""
    absent: tuple[str, ...] = ()
    """Tasks that other files of its folder have results of. Those that have logs too are not missed."""
    unfinished: bool = False
    """The tool stopped before it had scored all the items that it meant to."""
    group: str | None = None
    """The field of the samples whose items belong together, as the questions on one passage do."""
    reductions: dict[str, dict[str, float]] = field(default_factory=dict)
    """For a metric, the score that the tool itself made of each item's attempts. It stands in place of ours."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What was set besides the model's name and the seed. Logs of a task that differ in these are of two systems."""

    @property
    def test_set(self) -> str:
        return self.scenario or self.task


@dataclass(frozen=True, eq=False, kw_only=True)
class LogFormat(Format):
    """A file holds scores that a tool has already given."""

    read: Callable[[File], list[Log]]
    """Gives one for each system in the file."""
    patterns: tuple[str, ...] = ()
    """The names of such files in a folder."""
    folder_is_system: bool = False
    """The files of one folder are the tasks of one system, which has the folder's name."""
    fills_folder: bool = False
    """What lies beside and below such a log is the tool's own, and may be far larger."""
    summary: str = ""
    """Where each task has a folder: the file of its totals. A folder that has only that lacks its log."""
    holds_totals: bool = False
    """It has no items. The one sample of each task is that task's total."""
    folder_is_run: bool = False
    """The tool makes a folder for each run, so that of the system is the one above."""
    named_as_logged: bool = False
    """A system has the name in its log even where the user has named its file or folder."""
    splits: str | None = None
    """The field of the samples that tells validation from test. The tool's score is of the test, if there is one."""
    skips_unscored: bool = False
    """The tool passes over an attempt without a score if the item has others, and so do we without being told."""


def plain_fields(record: object) -> dict[str, Any]:
    if not isinstance(record, dict):
        return {}
    return {key: value for key, value in record.items() if isinstance(value, _PLAIN)}


def settings_in(**parts: object) -> dict[str, Any]:
    """For `Log.settings`. A part that is a mapping gives one for each key, so that a name can show the one at stake."""
    found = {}
    for name, part in parts.items():
        if not isinstance(part, dict):
            found[name] = part
            continue
        inner = {str(key): value for key, value in part.items() if not _NO_SETTING.fullmatch(str(key))}
        found |= {f"{name}.{key}": value for key, value in settings_in(**inner).items()}
    return {name: value for name, value in found.items() if value is not None}


def agree(ours: float, theirs: float) -> bool:
    """With a figure that the tool has reported."""
    return math.isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-9)


def is_score(value: object) -> TypeGuard[float]:
    return isinstance(value, _NUMBERS) and abs(value) < 1e300


def score_at(place: str, name: str, value: object) -> float:
    """NaN where there is none."""
    if value is None or value == "" or value != value:
        return math.nan
    with contextlib.suppress(ValueError, OverflowError):
        if isinstance(value, str | int | float) and is_score(float(value)):
            return float(value)
    raise InputError(f'{place} has {value!r:.60} as its "{name}", which is no number. Mend it, or score it again.')


def not_a_number(place: str, name: str, value: object) -> str:
    """The fault of a metric, which is raised only if that metric is compared."""
    return (
        f'{place} has no score for "{name}" that is a number, but {value!r:.40}. Score it again, since it is neither '
        "dropped nor counted as 0, or pick another --metric."
    )


def without_corpus_metrics(log: Log, names: Sequence[str], tool: str) -> Log:
    """Says that these were left out. If no other is left, that is a fault of a metric, so --where can drop the task."""
    why = f"{listing(names)} cannot be averaged over items, as {tool} computes it over the whole corpus"
    if any(sample.scores for sample in log.samples):
        notices = [Notice("undefined-metric", f"Left out: {why}.")] if names else []
        return dataclasses.replace(log, notices=[*log.notices, *notices])
    key = names[0] if names else "score"
    fault = (
        f"{log.name} holds no per-item score{': ' + why if names else ''}. Compare the outputs themselves, with "
        "--ref; or in a suite leave this task out with --where task!=NAME."
    )
    samples = [dataclasses.replace(sample, scores={key: math.nan}) for sample in log.samples]
    return dataclasses.replace(log, samples=samples, declared={key: Declared(fault=fault)})


def id_of_text(text: str) -> str:
    """For an item that has nothing else to go by: short enough for a message, and still its own."""
    text = unicodedata.normalize("NFC", text)
    return text if len(text) <= _LONGEST_ID else f"{text[: _LONGEST_ID - 12]}... {digest(text)[:8]}"


@contextlib.contextmanager
def expecting(place: str, what: str) -> Iterator[None]:
    """Around code that takes a tool's layout for granted."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        lack = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{place} is not laid out as {what} ({lack}). Give the file as the tool wrote it.") from None


def json_beside(name: str, other: str) -> Any:
    """What another file of the same folder holds, or None if there is no such file of JSON objects."""
    path = Path(name).expanduser().with_name(other)
    text = read_text(path) if path.is_file() else None
    return parse_json(text.content, text.name) if text is not None and text.is_json() else None
