"""Which of a table's other columns hold an item's input, its reference and each system's output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.factor import Factor
from fairtrial.files.values.column_names import names_a_text
from fairtrial.inputs.observations import Origin
from fairtrial.inputs.roles.traits import is_of_a_system

_PROSE = 20
"""Values of so many characters, which hardly repeat, are text and no labels."""


@dataclass(frozen=True)
class TextColumns:
    input: str | None
    reference: str | None
    outputs: Sequence[str | None]
    """For each run."""


def text_columns(shared: Mapping[str, Factor], origins: Sequence[Origin]) -> TextColumns:
    """`shared` are the columns on which the systems agree. An output is in none of them."""
    if origins[0].is_log:
        return TextColumns(None, None, [None] * len(origins))
    reference = next((name for name in shared if names_a_text(name) in ("reference", "answer")), None)
    lengths = {name: _length_as_prose(labels) for name, labels in shared.items() if name != reference}
    named = [name for name in lengths if names_a_text(name) == "input"]
    prose = [name for name, length in lengths.items() if length >= _PROSE and names_a_text(name) is None]
    source = max(named or prose, key=lengths.__getitem__, default=None)
    return TextColumns(source, reference, [_output(origin, shared) for origin in origins])


def _length_as_prose(labels: Factor) -> float:
    return float(np.mean(list(map(len, labels.labels)))) if len(labels.labels) > len(labels) / 10 else 0


def _output(origin: Origin, shared: Mapping[str, Factor]) -> str | None:
    """In a wide table, the column bears the system's name."""
    own = [name for name in origin.roles.unused if name not in shared or names_a_text(name) == "output"]
    if origin.roles.systems:
        others = [name for name in origin.roles.systems if len(name) > len(origin.system)]
        own = [name for name in own if is_of_a_system(name, [origin.system]) and not is_of_a_system(name, others)]
    named = [name for name in own if names_a_text(name) in ("output", "answer")]
    prose = [name for name in own if _length_as_prose(origin.source.coded(name)) >= _PROSE and not names_a_text(name)]
    return next(iter(named or prose), None)
