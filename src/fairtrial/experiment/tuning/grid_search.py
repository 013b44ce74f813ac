"""The search that tries every candidate: those of a grid, or random draws."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.learner_spec import Settings
from fairtrial.experiment.tuning.search import Choice, Evaluate

_FLOORS = {
    **dict.fromkeys(("k", "leaf", "depth", "degree", "n_neighbors", "min_samples_leaf", "max_depth"), 1),
    **dict.fromkeys(("node", "min_samples_split"), 2),
}
"""The lowest value that a setting can take, where that is not 0."""
_CLEAR_GAIN = 0.002


@dataclass(frozen=True)
class GridSearch:
    candidates: Sequence[Settings]
    has_edges: bool = True
    """False for random draws, of which one is always the highest."""

    def choose(self, evaluate: Evaluate) -> Choice:
        merits = evaluate(self.candidates)
        choice = best_of(self.candidates, merits)
        if choice.remarks or not self.has_edges:
            return choice
        return Choice(choice.settings, _edges(self.candidates, merits, int(merits.argmax())))


def best_of(candidates: Sequence[Settings], merits: Floats) -> Choice:
    """The first of equals, as in scikit-learn."""
    if np.isfinite(merits).any():
        return Choice(candidates[int(merits.argmax())])
    middle = candidates[len(candidates) // 2]
    return Choice(middle, remarks=("had too few rows to tune on, and took the middle of its grid",))


def _edges(candidates: Sequence[Settings], merits: Floats, best: int) -> dict[str, str]:
    """Settings whose extreme value clearly beat all others, so that one beyond it might do better still."""
    edges = {}
    for key, value in candidates[best].items():
        given = [settings.get(key) for settings in candidates]
        if not all(isinstance(other, numbers.Real) and not isinstance(other, bool) for other in given):
            continue
        values = np.array(given, dtype=float)
        rivals = merits[(values != value) & np.isfinite(merits)]
        if not len(rivals) or merits[best] - rivals.max() <= _CLEAR_GAIN * abs(merits[best]):
            continue
        floor = value == _FLOORS.get(key.split("__")[-1], 0)
        if value == values.max():
            edges[key] = "highest"
        elif value == values.min() and not floor:
            edges[key] = "lowest"
    return edges
