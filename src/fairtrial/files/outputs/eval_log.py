"""What the logs of evaluation tools have in common: scored samples of one task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from fairtrial.core.notices import Notice
from fairtrial.files.outputs.format import File, Format


@dataclass(frozen=True)
class Sample:
    """One attempt at an item. Further attempts have the same id."""

    id: str
    place: str
    scores: dict[str, float]
    shared: dict[str, Any]
    fields: dict[str, Any]


@dataclass(frozen=True)
class Log:
    name: str
    format: "LogFormat"
    task: str
    samples: list[Sample]
    notices: list[Notice] = field(default_factory=list)
    reducers: list[str] = field(default_factory=list)
    """How the tool itself combined the attempts at an item, if the log says."""
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    """For each metric whose direction the tool has recorded."""


@dataclass(frozen=True, eq=False, kw_only=True)
class LogFormat(Format):
    """A file holds scores that a tool has already given."""

    read: Callable[[File], Log]
    pattern: str
    """The names of such files in a folder."""
    folder_is_system: bool = False
    """The files of one folder are the tasks of one system, which has the folder's name."""


def plain_fields(record: object) -> dict[str, Any]:
    if not isinstance(record, dict):
        return {}
    return {key: value for key, value in record.items() if isinstance(value, str | int | float)}
