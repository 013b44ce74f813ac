"""Scores, differences and verdicts on one metric."""

import functools
import statistics
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["better", "worse", "higher", "lower", "equivalent", "undecided"]
_OPPOSITE: dict[Verdict, Verdict] = {"better": "worse", "worse": "better", "higher": "lower", "lower": "higher"}
AHEAD: tuple[Verdict, ...] = ("better", "higher")
BEHIND: tuple[Verdict, ...] = ("worse", "lower")


def opposite(verdict: Verdict) -> Verdict:
    """The same finding, said of the other system."""
    return _OPPOSITE.get(verdict, verdict)


@dataclass(frozen=True)
class System:
    """One system's score on one metric."""

    name: str
    """As it was given, or as its file is called."""
    score: float | None
    """None where the metric is undefined for this system. `note` then says why."""
    se: float | None
    """The standard error of the score."""
    low: float | None
    """The lower end of the score's interval."""
    high: float | None
    """The upper end of the score's interval."""
    n: int | None = None
    """Its number of items, where each system has a sample of its own, and in a race."""
    rank: float | None = None
    """Its mean rank over the data sets. 1 is best."""
    tier: int | None = None
    """Tier 1 is unbeaten, tier 2 is beaten only by tier 1, and so on."""
    split_scores: tuple[float, ...] = ()
    """Its score on each split."""
    run_scores: tuple[float, ...] = ()
    """The score of each of its runs, where it has several."""
    chosen: tuple[dict[str, Any], ...] = ()
    """The settings that tuning chose on each split."""
    note: str | None = None
    """Why it has no score or no interval."""
    rank_low: int | None = None
    """The best place that it may truly have: 1 more than the number of systems shown to beat it."""
    rank_high: int | None = None
    """The worst place: the number of systems, less those that it is shown to beat."""
    elo: float | None = None
    """From `arena`: its strength on the Elo scale, where the mean is 1,000 and 400 points are odds of 10 to 1."""
    elo_low: float | None = None
    """The lower end of the interval on that scale."""
    elo_high: float | None = None
    """The upper end."""
    judge_score: float | None = None
    """With `human`: the judge's own mean, over all items."""
    human_score: float | None = None
    """With `human`: people's mean, over the items that they labelled."""
    labelled: int | None = None
    """With `human`: the number of those items."""
    dropped_at: int | None = None
    """From `race`: after how many items it was dropped, if it was. Its score rests on those alone."""


@dataclass(frozen=True)
class Pair:
    """The difference between two systems on one metric, and the verdict on it."""

    a: str
    """The system that the verdict is about."""
    b: str
    """The system that it is compared with."""
    diff: float
    """The score of a minus that of b. With `human` it is estimated by itself, and can differ a little from that."""
    low: float | None
    """The lower end of the difference's interval, which is not adjusted."""
    high: float | None
    """The upper end of that interval."""
    p: float | None
    """The two-sided p-value. None where the pair could not be tested; `note` then says why."""
    p_adjusted: float | None
    """The p-value after allowing for all pairs. It decides the verdict."""
    verdict: Verdict
    """Whether a is "better" than b, "worse", "equivalent" within the margin, or "undecided". Where nothing says which
    way is better, it is "higher" or "lower"."""
    se: float | None = None
    """The standard error of the difference."""
    statistic: float | None = None
    """The statistic of the test, where it has one. Wilcoxon's and the sign test's are given only for the order in
    which `Comparison.pairs` has the two."""
    df: float | None = None
    """The degrees of freedom of the standard error."""
    detectable: float | None = None
    """About the smallest difference that this experiment detects with 80% power. None beside a standard error above 0
    means that it could detect none."""
    p_equivalence: float | None = None
    """With a margin, the adjusted p-value of the claim that the difference lies within it."""
    p_ledger: float | None = None
    """The p-value after allowing for every look at a sealed test set."""
    borderline: bool | None = None
    """True where the interval and the unadjusted test disagree. There is then no "better" or "worse"."""
    wins: int | None = None
    """On how many items, splits, data sets or battles a did better."""
    ties: int | None = None
    """On how many the two did the same."""
    losses: int | None = None
    """On how many a did worse."""
    bayes: dict[str, float] | None = None
    """With a margin, the probabilities that a is "better", "equivalent" and "worse"."""
    note: str | None = None
    """Why there is no test, or why it is not the usual one."""
    p_is_bound: bool | None = None
    """True where `p_adjusted` is only an upper bound, since no resample came as far as the difference."""
    chance: float | None = None
    """From `arena`: the chance that a wins a battle against b. With `average="iqm"`: that a run of a does better than
    one of b, on a task drawn at random. A tie is half a win."""
    chance_low: float | None = None
    """From `arena`: the lower end of that chance's interval."""
    chance_high: float | None = None
    """The upper end."""
    withheld: tuple[str, ...] = ()
    """The codes of the doubts that took its verdict. It is then "undecided", whatever its p-value."""

    @property
    def outcome(self) -> str:
        """Its verdict as a table has it."""
        return "withheld" if self.withheld else self.verdict

    @property
    def differs(self) -> bool:
        """Whether one of the two is shown to be ahead of the other."""
        return self.verdict in (*AHEAD, *BEHIND)


def changed_pair(pair: Pair, **fields: Any) -> Pair:
    """As `dataclasses.replace`, which takes ten times as long. A few hundred systems have 50,000 pairs."""
    assert fields.keys() <= vars(pair).keys()
    found = object.__new__(Pair)
    vars(found).update(vars(pair), **fields)
    return found


@dataclass(frozen=True)
class Omnibus:
    chi2: float
    chi2_ties: float | None
    f: float | None
    p: float
    critical_difference: float


@dataclass(frozen=True)
class Comparison:
    """All systems and pairs on one metric."""

    name: str
    """The name of the metric."""
    higher_is_better: bool | None
    """Which way is better. None where that is unknown: the highest score then comes first, and `best` is empty."""
    test: str
    """The test that gave the p-values."""
    systems: tuple[System, ...]
    """The systems, with the best first."""
    pairs: tuple[Pair, ...]
    """The better-placed system of each pair is a, except that a baseline is always b."""
    best: tuple[str, ...]
    """The names of the systems that no other is shown to beat. With a baseline, only the leader and the baseline
    can be among them, since the others were not tested against each other."""
    interval: str | None = None
    """The method of the intervals."""
    resamples: int | None = None
    """How many resamples were drawn, if any."""
    omnibus: Omnibus | None = None
    """Across data sets, Friedman's test: `chi2`, `chi2_ties`, `f`, `p` and `critical_difference`."""
    cliques: tuple[tuple[str, ...], ...] = ()
    """Across data sets, the bars of the critical-difference diagram."""
    note: str | None = None
    """What was assumed about the metric: which way is better, or which class is the positive one."""
    ideal: float | None = None
    """The best value, where a score can miss it on either side. The nearest comes first, and no pair has a verdict."""
    label: str | None = None
    """What the answer calls the metric, where the mean of a column goes by the column's name."""
    nameless: bool | None = None
    """True where nothing names the scores, so that higher was only assumed to be better."""

    @property
    def title(self) -> str:
        """The metric's name in the answer."""
        return self.label or self.name

    @property
    def lower_is_better(self) -> bool:
        """True only where that is known."""
        return self.higher_is_better is False

    @functools.cached_property
    def median_pair_se(self) -> float | None:
        """The median of the pairs' standard errors, if any has one."""
        errors = [pair.se for pair in self.pairs if pair.se]
        return statistics.median(errors) if errors else None

    @property
    def has_every_pair(self) -> bool:
        """False where only the pairs with a baseline were tested, and there are others."""
        scored = sum(system.score is not None for system in self.systems)
        return len(self.pairs) == scored * (scored - 1) // 2


@dataclass(frozen=True)
class ClaimOutcome:
    claim: str
    metric: str
    established: bool
    p_adjusted: float | None
    status: Literal["confirmatory", "exploratory"] | None = None
    note: str | None = None
    """What a claim with `>=` or with a number says, and why it is not established."""
    withheld: tuple[str, ...] = ()
    """The codes of the doubts without which it would be established."""
    fails_on: tuple[str, ...] = ()
    """The benchmarks that go against it and, with `each`, the parts in which it is not established."""
