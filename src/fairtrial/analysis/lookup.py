"""One system or one pair of a result, by name."""

import dataclasses
from collections.abc import Sequence

from fairtrial.analysis.significance_tests import stored_test
from fairtrial.core.errors import InputError, choose
from fairtrial.core.results.comparison import AHEAD, BEHIND, Comparison, Pair, System, opposite
from fairtrial.core.results.judged import Judged
from fairtrial.core.results.record import Record, failures_of, metrics_of
from fairtrial.metrics.custom import OUR_NAMES


def system_in(record: Record, name: str, metric: str | None) -> System:
    return _system(record, _comparison(record, metric), name)


def pair_in(record: Record, a: str, b: str, metric: str | None) -> Pair:
    """The pair as seen from `a`."""
    comparison = _comparison(record, metric)
    first, second = _system(record, comparison, a), _system(record, comparison, b)
    if first is second:
        raise InputError(f"A pair needs two different systems, and both are {first.name}. Name another.")
    for system in (first, second):
        if system.score is None:
            raise InputError(f"{system.name} has no {comparison.name}: {system.note}. So it is in no pair.")
    for pair in comparison.pairs:
        if {pair.a, pair.b} == {first.name, second.name}:
            return pair if pair.a == first.name else _turned(pair, comparison)
    assert isinstance(record, Judged)
    raise InputError(
        f"{first.name} was not tested against {second.name}: only the pairs with the baseline, {record.baseline}, "
        "were. Leave out --baseline to test all."
    )


def pairs_against(comparison: Comparison, name: str) -> dict[str, Pair]:
    """For each system that was set against this one, in their order, the pair as seen from that system."""
    found = {pair.a: pair for pair in comparison.pairs if pair.b == name}
    found |= {pair.b: _turned(pair, comparison) for pair in comparison.pairs if pair.a == name}
    return {system.name: found[system.name] for system in comparison.systems if system.name in found}


def beats_in(pairs: Sequence[Pair]) -> set[tuple[str, str]]:
    """The winner and the loser of each pair that has them."""
    beats = {(pair.a, pair.b) for pair in pairs if pair.verdict in AHEAD}
    return beats | {(pair.b, pair.a) for pair in pairs if pair.verdict in BEHIND}


def _comparison(record: Record, metric: str | None) -> Comparison:
    by_name = {name: comparison for comparison in metrics_of(record) for name in (comparison.title, comparison.name)}
    if not by_name:
        raise InputError(f"A result of {record.kind} compares no systems. Its to_dict() has what it found.")
    if metric is not None and metric not in by_name:
        # It may have been asked for under scikit-learn's name.
        metric = next(
            (name for name in (OUR_NAMES.get(metric), metric.removeprefix("neg_")) if name in by_name), metric
        )
    return metrics_of(record)[0] if metric is None else by_name[choose(metric, by_name, "This result has no metric")]


def _system(record: Record, comparison: Comparison, name: str) -> System:
    by_name = {system.name: system for system in comparison.systems}
    for failure in failures_of(record):
        if failure.learner == str(name) and failure.learner not in by_name:
            raise InputError(f"{name} failed on split {failure.split}, so it has no score: {failure.error}")
    return by_name[choose(str(name), by_name, "This result has no system")]


def _turned(pair: Pair, comparison: Comparison) -> Pair:
    bayes = pair.bayes and pair.bayes | {"better": pair.bayes["worse"], "worse": pair.bayes["better"]}
    return dataclasses.replace(
        pair,
        a=pair.b,
        b=pair.a,
        diff=0.0 - pair.diff,
        low=None if pair.high is None else 0.0 - pair.high,
        high=None if pair.low is None else 0.0 - pair.low,
        verdict=opposite(pair.verdict),
        statistic=None if pair.statistic is None else stored_test(comparison.test).turned(pair.statistic),
        wins=pair.losses,
        losses=pair.wins,
        bayes=bayes,
        chance=_rest(pair.chance),
        chance_low=_rest(pair.chance_high),
        chance_high=_rest(pair.chance_low),
    )


def _rest(chance: float | None) -> float | None:
    return None if chance is None else 1 - chance
