"""Which of the other columns describe the items, and which hold their input, their reference and an output."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.factor import ABSENT, Factor
from fairtrial.core.results.facts import ColumnRole
from fairtrial.files.values.column_names import names_a_result, names_a_text, words_of
from fairtrial.inputs.logs import ASKED_AGAIN, BENCHMARK, CLUSTER, TASK
from fairtrial.inputs.observations import Origin
from fairtrial.inputs.roles.traits import is_of_a_system, labels_at, name_winners

_PROSE = 20
"""Values of so many characters, which hardly repeat, are text and no labels."""


@dataclass(frozen=True)
class TextColumns:
    input: str | None
    reference: str | None
    outputs: Sequence[str | None]
    """For each run."""


def item_columns(origins: Sequence[Origin], listed: Sequence[Ints], report: Sequence[ColumnRole]) -> dict[str, Factor]:
    """Those that hold no result, for a slice by a result would always differ. `listed` has each run's rows.

    A result is known by differing between the runs or, where the systems share their rows, by its name.
    """
    stems, systems = _stems(origins), {origin.system.casefold() for origin in origins}
    aside = {one.column for one in report if one.note or (one.source == "given" and one.role != "id")}
    found = {}
    for name in dict.fromkeys(name for origin in origins for name in _other_columns(origin)):
        if name in aside or (stems and (names_a_result(name) or is_of_a_system(name, list(stems.values())))):
            continue
        having = [(origin, rows) for origin, rows in zip(origins, listed, strict=True) if origin.has(name)]
        if len(having) < len(origins) and names_a_text(name) not in ("input", "reference"):
            continue
        labels = _agreed(name, having)
        if labels is not None and not name_winners([label.casefold() for label in labels.labels], systems):
            found[name] = labels
    return found


def _other_columns(origin: Origin) -> Iterator[str]:
    if origin.is_log:
        yield TASK
        yield from (name for name in origin.source.columns if name not in (BENCHMARK, CLUSTER, ASKED_AGAIN))
    else:
        yield from (*origin.keys, *origin.roles.unused)


def _agreed(name: str, runs: Sequence[tuple[Origin, Ints]]) -> Factor | None:
    """What all runs that have an item say of it, if they all say the same. A blank says something too."""
    labels = Factor.stacked([labels_at(origin, name, rows) for origin, rows in runs])
    said, has_item = labels.codes.reshape(len(runs), -1), np.array([rows != ABSENT for _, rows in runs])
    first = said[has_item.argmax(axis=0), np.arange(said.shape[1])]
    return Factor(first, labels.labels) if ((said == first) | ~has_item).all() else None


def _stems(origins: Sequence[Origin]) -> dict[str, str]:
    """In a wide table, each system's name without the words that all have: "old" for old_score."""
    each = {origin.system: words_of(origin.system) for origin in origins if origin.roles.systems}
    common = set.intersection(*map(set, each.values())) if each else set()
    return {name: " ".join(word for word in words if word not in common) or name for name, words in each.items()}


def text_columns(shared: Mapping[str, Factor], origins: Sequence[Origin]) -> TextColumns:
    """`shared` are the columns of the items."""
    if origins[0].is_log:
        return TextColumns(None, None, [None] * len(origins))
    reference = next((name for name in shared if names_a_text(name) in ("reference", "answer")), None)
    lengths = {name: _length_as_prose(labels) for name, labels in shared.items() if name != reference}
    named = [name for name in lengths if names_a_text(name) == "input"]
    prose = [name for name, length in lengths.items() if length >= _PROSE and names_a_text(name) is None]
    source = max(
        named or [name for name in prose if name not in origins[0].keys], key=lengths.__getitem__, default=None
    )
    stems = _stems(origins)
    return TextColumns(source, reference, [_output(origin, shared, stems) for origin in origins])


def _length_as_prose(labels: Factor) -> float:
    return float(np.mean(list(map(len, labels.labels)))) if len(labels.labels) > len(labels) / 10 else 0


def _output(origin: Origin, shared: Mapping[str, Factor], stems: Mapping[str, str]) -> str | None:
    """In a wide table, the column bears the system's name."""
    own = [name for name in origin.roles.unused if name not in shared or names_a_text(name) == "output"]
    if stems:
        stem = stems[origin.system]
        longer = [other for other in stems.values() if len(other) > len(stem)]
        own = [name for name in own if is_of_a_system(name, [stem]) and not is_of_a_system(name, longer)]
    # The system's name may come last, as in answer_old.
    named = [name for name in own if {"output", "answer"}.intersection(map(names_a_text, (name, *words_of(name)[:1])))]
    prose = [name for name in own if _length_as_prose(origin.source.coded(name)) >= _PROSE and not names_a_text(name)]
    return next(iter(named or prose), None)
