"""The rules of a race: which calls to make, whom to drop, and when to stop."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.claims import Claim, against_a_value
from fairtrial.analysis.designs.on_streams import StreamEvidence
from fairtrial.analysis.stopping import claim_courses, pair_level, shown_within
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.judging import Judging
from fairtrial.core.results.details import Band
from fairtrial.core.results.sequential import Stop
from fairtrial.core.seeds import generator
from fairtrial.metrics.metric import Measure
from fairtrial.stats.betting import STAKES, log_e_value, log_gains

Scorer = Callable[[Sequence[str], Ints], Floats]
"""From systems and the places of items, to a row of scores for each system."""

_CALLS_A_ROUND, _GROWTH = 48, 20
"""A round has enough calls to keep many jobs busy, or else adds a twentieth to the items so far. Its size never
depends on the number of jobs, so neither does the result."""
_POINTS_OF_A_BAND = 16


@dataclass(frozen=True)
class Rules:
    systems: Sequence[str]
    items: int
    measure: Measure
    judging: Judging
    claims: Sequence[Claim] = ()
    budget: int | None = None

    def __post_init__(self) -> None:
        """No call is paid for until these have passed."""
        if len(self.systems) < 2 and not self.claims:
            raise InputError("A race needs two systems or more, or a claim such as --claim 'new > 0.8'.")
        if self.budget is not None and self.budget < len(self.systems):
            raise InputError(
                f"--budget {self.budget} is less than one call for each of {len(self.systems)} systems. Raise it."
            )
        for claim in self.claims:
            if len(claim.systems) == 1:
                against_a_value(claim, self.measure.name, self.measure.higher_is_better)


@dataclass(frozen=True, eq=False)
class Finish:
    evidence: StreamEvidence
    stopped: Stop

    @property
    def calls(self) -> int:
        return sum(len(stream.values) for stream in self.evidence.streams.values())


def run_race(rules: Rules, score: Scorer) -> Finish:
    order = generator(rules.judging.seed, "race").permutation(rules.items)
    field, claimed = _Field(rules), {name for claim in rules.claims for name in claim.systems}
    stopped: Stop | None = None
    while stopped is None:
        size = max(_CALLS_A_ROUND // len(field.running), field.done // _GROWTH, 1)
        size = min(size, field.affordable)
        field.add(score(field.running, order[field.done : field.done + size]))
        # A claim needs its systems to the end, even if another is better.
        field.drop_the_beaten(but=claimed)
        stopped = _why_stop(field, rules)
    field.drop_the_beaten(but=set())
    return Finish(field.evidence, stopped)


class _Field:
    """The scores so far, and what each system has won by betting against each other."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.running, self.done = list(rules.systems), 0
        self._scores = {name: np.empty(0) for name in self.running}
        self._dropped_at: dict[str, int] = {}
        self._log_wealth = np.zeros((len(self.running), len(self.running), len(STAKES)))

    @property
    def evidence(self) -> StreamEvidence:
        return dataclasses.replace(StreamEvidence.of(self._rules.measure, self._scores), dropped_at=self._dropped_at)

    @property
    def affordable(self) -> int:
        """The items that are left, as far as the budget pays for them."""
        left, budget = self._rules.items - self.done, self._rules.budget
        if budget is None:
            return left
        return min(left, (budget - sum(map(len, self._scores.values()))) // len(self.running))

    def add(self, scores: Floats) -> None:
        measure = self._rules.measure
        merits = scores / (measure.bounds[1] - measure.bounds[0]) * (1 if measure.higher_is_better else -1)
        for at, name in enumerate(self.running):
            self._scores[name] = np.concatenate([self._scores[name], scores[at]])
            self._log_wealth[at] += log_gains((1 + merits[at] - merits) / 2, 0.5).sum(axis=1)
        self.done += scores.shape[1]

    def drop_the_beaten(self, *, but: set[str]) -> None:
        # The best has one rival fewer than there are systems. The spare share of alpha makes a drop among two systems
        # a two-sided verdict, and keeps a false winner among equals as rare as alpha.
        enough = math.log(len(self._rules.systems) / self._rules.judging.alpha)
        strongest = log_e_value(self._log_wealth).max(axis=0)
        kept = [at for at, name in enumerate(self.running) if name in but or strongest[at] <= enough]
        self._dropped_at |= {name: self.done for at, name in enumerate(self.running) if at not in kept}
        self.running, self._log_wealth = [self.running[at] for at in kept], self._log_wealth[np.ix_(kept, kept)]


def _why_stop(field: _Field, rules: Rules) -> Stop | None:
    judging = rules.judging
    if rules.claims:
        if all(course[-1] for course in claim_courses(rules.claims, field.evidence, judging)):
            return "claims"
    elif len(field.running) == 1:
        return "winner"
    elif judging.margin is not None:
        streams, level = field.evidence.streams, pair_level(len(rules.systems), judging)
        leads = (streams[a] - streams[b] for a, b in itertools.combinations(field.running, 2))
        if all(shown_within(lead, 0, judging.margin, level)[-1] for lead in leads):
            return "equivalent"
    if field.done == rules.items:
        return "items"
    return None if field.affordable else "budget"


def bands(evidence: StreamEvidence, alpha: float) -> dict[str, Band]:
    """How each system's interval narrowed."""
    longest = max(len(stream.values) for stream in evidence.streams.values())
    sizes = np.unique(np.geomspace(min(5, max(longest // 4, 1)), longest, _POINTS_OF_A_BAND).round().astype(int))
    found = {}
    for name, stream in evidence.streams.items():
        counts = [*sizes[sizes < len(stream.values)].tolist(), len(stream.values)]
        starts = list(map(stream.first, counts))
        score, low, high = np.array([(start.mean, *start.interval(alpha)) for start in starts]).T.tolist()
        found[name] = Band(n=counts, score=score, low=low, high=high)
    return found
