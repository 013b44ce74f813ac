"""Signs that items did not arrive in random order, which a sequential test needs."""

import re
import string
from collections.abc import Iterator

import numpy as np
from scipy import special

from fairtrial.analysis.designs.on_streams import StreamEvidence
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.notices import Notice
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.column_names import phrase_of
from fairtrial.files.values.groups import group_codes
from fairtrial.inputs.evaluation.line_up import Evaluation

_SURELY = 0.001
_MOST_STRETCHES, _SHORTEST_STRETCH, _FEWEST_CHANGES = 20, 10, 12
_OF_THE_RUN = re.compile(r"\b(time|timestamp|date|day|batch|chunk|shard|created|started|finished)\b")
"""Such columns follow the order of arrival, whatever that is."""


def about_order(evidence: StreamEvidence, evaluation: Evaluation, longest: Source) -> Iterator[Notice]:
    """The `longest` source may show the order of items that the others have not reached."""
    groups, remedy = evaluation.groups, f"Shuffle the {evidence.unit}s before you evaluate them."
    firsts = np.arange(len(evaluation)) if groups is None else np.unique(groups, return_index=True)[1]
    if groups is not None and np.count_nonzero(np.diff(groups)) >= len(firsts):
        sign, remedy = "the items of a group do not stand together", "Evaluate whole groups, in random order."
    elif column := _sorted_by(longest if groups is None else evaluation.first.take(firsts)):
        sign = f"they are sorted by {column}"
    elif _drifts(evidence):
        sign = "the scores differ from one stretch of them to the next"
    else:
        return
    yield Notice(
        "order-not-random",
        f"The {evidence.unit}s seem not to arrive in random order: {sign}. A verdict speaks only of those so far, "
        f"and the rest could undo it. {remedy}",
    )


def _sorted_by(source: Source) -> str | None:
    for name in source.columns if source.declared else (*source.keys, *source.spare):
        if not _OF_THE_RUN.search(phrase_of(name)) and _in_runs(group_codes(map(str, source.columns[name]().values))):
            return f'"{name}"'
    stems = (key.rstrip(string.digits) for key in source.ids or ())
    return "the start of their ids" if source.ids and _in_runs(group_codes(stems)) else None


def _in_runs(codes: Ints) -> bool:
    """Whether neighbours differ far less often than they would by chance."""
    counts = np.bincount(codes)
    expected = len(codes) - counts @ counts / len(codes)
    return bool(expected >= _FEWEST_CHANGES and np.count_nonzero(np.diff(codes)) < expected / 3)


def _drifts(evidence: StreamEvidence) -> bool:
    """In the items' difficulty, or in how any system stands to the rest."""
    scores = np.array([stream.values for stream in evidence.streams.values()])
    usual = scores.mean(axis=0)
    series = [usual, *(scores - usual if len(scores) > 2 else scores[1:] - usual)]
    most = min(_MOST_STRETCHES, len(usual) // _SHORTEST_STRETCH)
    p = [_stretches_p(values, count) for values in series for count in {min(3, most), most} if count > 1]
    return bool(p) and min(p) * len(p) < _SURELY


def _stretches_p(values: Floats, count: int) -> float:
    """Of an analysis of variance between so many stretches of equal length."""
    centred = values - values.mean()
    total = float(centred @ centred)
    if total <= 1e-20 * float(values @ values):
        return 1
    between = sum(part.sum() ** 2 / len(part) for part in np.array_split(centred, count))
    return float(special.betainc((len(values) - count) / 2, (count - 1) / 2, max(1 - between / total, 0)))
