"""McNemar's test of all pairs at once. Their disagreements are one product of matrices."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from fairtrial.analysis.drafts import Contrast
from fairtrial.core.arrays import Floats
from fairtrial.core.judging import Judging
from fairtrial.core.results.comparison import Pair
from fairtrial.stats.detectable import by_mcnemar
from fairtrial.stats.proportions import mcnemar_of_counts, paired_equivalence_p
from fairtrial.stats.tails import tango_tails


def mcnemar_contrasts(
    outcomes: Mapping[str, Floats],
    pairs: Sequence[tuple[str, str]],
    judging: Judging,
    higher_is_better: bool,
    influence: Callable[[str, str], Floats],
) -> Iterator[Contrast]:
    if not pairs:
        return
    right, places = np.array(list(outcomes.values())), {name: at for at, name in enumerate(outcomes)}
    n, alone = right.shape[1], (right @ (1 - right).T).round().astype(int)
    first, second = np.array([(places[a], places[b]) for a, b in pairs]).T
    only_a, only_b = alone[first, second], alone[second, first]
    tests = mcnemar_of_counts(only_a, only_b, n, judging.alpha)
    for (a, b), test, ahead, behind in zip(pairs, tests, only_a.tolist(), only_b.tolist(), strict=True):
        pair = Pair(
            a,
            b,
            test.estimate,
            test.low,
            test.high,
            test.p,
            None,
            "undecided",
            se=test.se,
            p_equivalence=None if judging.margin is None else paired_equivalence_p(ahead, behind, n, judging.margin),
            wins=ahead if higher_is_better else behind,
            ties=n - ahead - behind,
            losses=behind if higher_is_better else ahead,
        )
        yield Contrast(
            pair,
            test.estimate,
            influence(a, b) if judging.adjust == "romano-wolf" else None,
            tango_tails(ahead, behind, n) if ahead or behind else None,
            functools.partial(by_mcnemar, ahead, behind, n),
            identical=not (ahead or behind),
        )
