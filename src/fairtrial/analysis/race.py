"""The rules of a race: which calls to make, whom to drop, and when to stop."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.claims import Claim, against_a_value
from fairtrial.analysis.designs.streams import ArrivingItems, streams_of
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.judge_panels import judge_panels
from fairtrial.analysis.sequential import claim_courses, pair_level, shown_within
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.additions import Stop
from fairtrial.core.results.details import Band
from fairtrial.core.results.facts import RaceFacts
from fairtrial.core.results.judged import RaceRecord
from fairtrial.core.seeds import generator
from fairtrial.inputs.compared import Compared, Missing
from fairtrial.inputs.panel import Panel, Sampling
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
    group_sizes: Ints | None = None
    """Where whole groups are raced: the items of each. `items` then counts groups, and a score is their mean."""

    def __post_init__(self) -> None:
        """No call is paid for until these have passed."""
        if len(self.systems) < 2 and not self.claims:
            raise InputError("A race needs two systems or more, or a claim such as --claim 'new > 0.8'.")
        if self.budget is not None and self.budget < len(self.systems):
            raise InputError(
                f"--budget {self.budget} is less than one call for each of {len(self.systems)} systems. Raise it."
            )
        if self.budget is not None and self.budget < len(self.systems) * self.sizes.max():
            raise InputError(
                f"--budget {self.budget} does not pay for the largest group, which takes "
                f"{len(self.systems) * self.sizes.max():,} calls for all systems. Raise it."
            )
        for claim in self.claims:
            if len(claim.systems) == 1:
                against_a_value(claim, self.measure.name, self.measure.higher_is_better)

    @property
    def sizes(self) -> Ints:
        """The calls that one system needs for each item or group."""
        return np.ones(self.items, dtype=np.intp) if self.group_sizes is None else self.group_sizes


@dataclass(frozen=True, eq=False)
class Finish:
    panel: Panel
    stopped: Stop
    reached: Ints
    """How many items the race had scored after no unit, after the first, and so on."""

    @property
    def calls(self) -> int:
        return sum(map(self.items_of, self.panel.systems))

    def items_of(self, system: str) -> int:
        return int(self.reached[len(self.panel.scores()[system])])


def run_race(rules: Rules, score: Scorer) -> Finish:
    order = generator(rules.judging.seed, "race").permutation(rules.items)
    reached = np.concatenate([[0], rules.sizes[order].cumsum()])
    field, claimed = _Field(rules, reached), {name for claim in rules.claims for name in claim.systems}
    units_a_round = int(_CALLS_A_ROUND / rules.sizes.mean())
    stopped: Stop | None = None
    while stopped is None:
        size = max(units_a_round // len(field.running), field.done // _GROWTH, 1)
        size = min(size, field.affordable)
        field.add(score(field.running, order[field.done : field.done + size]))
        # A claim needs its systems to the end, even if another is better.
        field.drop_the_beaten(but=claimed)
        stopped = _why_stop(field, rules)
    field.drop_the_beaten(but=set())
    return Finish(field.panel, stopped, reached)


class _Field:
    """The scores so far, and what each system has won by betting against each other."""

    def __init__(self, rules: Rules, reached: Ints) -> None:
        self._rules, self._reached = rules, reached
        self.running, self.done = list(rules.systems), 0
        self._scores = {name: np.empty(0) for name in self.running}
        self._dropped_at: dict[str, int] = {}
        self._log_wealth = np.zeros((len(self.running), len(self.running), len(STAKES)))

    @property
    def panel(self) -> Panel:
        sampling = Sampling(unit="item" if self._rules.group_sizes is None else "group")
        dropped_at = {name: int(self._reached[done]) for name, done in self._dropped_at.items()}
        return Panel.of_scores(self._rules.measure, self._scores, sampling=sampling, dropped_at=dropped_at)

    @property
    def affordable(self) -> int:
        """The items or groups that are left, as far as the budget pays for them."""
        budget, reached = self._rules.budget, self._reached
        if budget is None:
            return self._rules.items - self.done
        each = (budget - sum(reached[len(scores)] for scores in self._scores.values())) // len(self.running)
        return int(np.searchsorted(reached, reached[self.done] + each, side="right")) - 1 - self.done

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
        if all(course[-1] for course in claim_courses(rules.claims, field.panel, judging)):
            return "claims"
    elif len(field.running) == 1:
        return "winner"
    elif judging.margin is not None:
        streams, level = streams_of(field.panel), pair_level(len(rules.systems), judging)
        leads = (streams[a] - streams[b] for a, b in itertools.combinations(field.running, 2))
        if all(shown_within(lead, 0, judging.margin, level)[-1] for lead in leads):
            return "equivalent"
    if field.done == rules.items:
        return "items"
    return None if field.affordable else "budget"


def race_record(
    rules: Rules,
    finish: Finish,
    notices: Sequence[Notice],
    *,
    replayed: bool,
    missing: Missing[Panel] | None = None,
    readings: Sequence[OtherReading[Panel]] = (),
) -> RaceRecord:
    judging, scores, every = rules.judging, finish.panel.scores(), int(rules.sizes.sum())
    scored = {name: finish.items_of(name) for name in rules.systems}
    groups = None if rules.group_sizes is None else max(map(len, scores.values()))
    fixed_by = {"data": digest(*scores.values()), "items": every, "groups": groups, "budget": rules.budget}
    compared = Compared([finish.panel], "race", "models", max(scored.values()), groups, fixed_by, notices, (), missing)
    verdicts = judge_panels(compared, ArrivingItems(), judging, rules.claims, readings=readings).verdicts
    (metric,) = verdicts.metrics
    # Systems were dropped on the same evidence as that of a verdict which is withheld.
    in_doubt = {name for pair in metric.pairs if pair.withheld for name in (pair.a, pair.b)}.intersection(metric.best)
    metric = dataclasses.replace(
        metric,
        systems=tuple(dataclasses.replace(system, n=scored[system.name], tier=None) for system in metric.systems),
        best=tuple(system.name for system in metric.systems if system.dropped_at is None or system.name in in_doubt),
    )
    verdicts = dataclasses.replace(verdicts, metrics=(metric,), details={"bands": _bands(finish, judging.alpha)})
    data = RaceFacts(items=every, bounds=list(rules.measure.bounds), stopped=finish.stopped, replayed=replayed)
    if rules.budget is not None:
        data["budget"] = rules.budget
    return RaceRecord(**vars(verdicts), data=data, calls=finish.calls, calls_saved=len(scores) * every - finish.calls)


def _bands(finish: Finish, alpha: float) -> dict[str, Band]:
    """How each system's interval narrowed."""
    streams = streams_of(finish.panel)
    longest = max(len(stream.values) for stream in streams.values())
    sizes = np.unique(np.geomspace(min(5, max(longest // 4, 1)), longest, _POINTS_OF_A_BAND).round().astype(int))
    found = {}
    for name, stream in streams.items():
        counts = [*sizes[sizes < len(stream.values)].tolist(), len(stream.values)]
        starts = list(map(stream.first, counts))
        score, low, high = np.array([(start.mean, *start.interval(alpha)) for start in starts]).T.tolist()
        found[name] = Band(n=finish.reached[counts].tolist(), score=score, low=low, high=high)
    return found
