"""Which sets of scores the labels of `--human` correct. Any other is compared as it stands."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.wording import counted
from fairtrial.inputs.observations import Observations
from fairtrial.metrics.score_names import names_a_cost

_CLEARLY = 3
"""Standard errors by which two judges of one thing must agree."""


def judges_in(found: Observations, offered: Sequence[str]) -> dict[str, Any]:
    """For each judge's set of scores, what holds its labels. `offered` are the sets in the order of `--value`."""
    human = found.roles.options.roles.human
    if human is None:
        return {}
    given = list(human) if isinstance(human, list | tuple) and human else [human]
    if len(given) > len(offered):
        raise InputError(
            f"--human names {len(given)} columns, for {counted(len(offered), 'column')} of scores. "
            "Give one --human, or one for each --value."
        )
    if len(given) > 1:
        return {key: labels for key, labels in zip(offered, given, strict=False) if key in found.values}
    keys = [key for key in offered if key in found.values]
    # People label the quality, and so their labels say nothing of what an answer has cost.
    first, *others = [key for key in keys if not names_a_cost(key)] or keys[:1]
    return dict.fromkeys([first, *(key for key in others if _judges_alike(found, first, key))], given[0])


def _judges_alike(found: Observations, first: str, other: str) -> bool:
    """Two judges of one thing score on much the same scale, and agree on the items."""
    if any(own.cells.nested for key in (first, other) for own in found.values[key]):
        return False
    runs = [
        np.array([a.cells.parsed(), b.cells.parsed()])
        for a, b in zip(found.values[first], found.values[other], strict=True)
    ]
    runs = [both for scores in runs if (both := scores[:, np.isfinite(scores).all(axis=0)]).size]
    if not runs:
        return False
    every = np.hstack(runs)
    reach = np.ptp(every[0])
    if every[1].min() < every[0].min() - reach or every[1].max() > every[0].max() + reach:
        return False
    products = np.concatenate([np.prod(scores - scores.mean(axis=1, keepdims=True), axis=0) for scores in runs])
    return bool(products.sum() > _CLEARLY * np.linalg.norm(products))
