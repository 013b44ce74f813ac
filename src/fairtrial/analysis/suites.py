"""Several benchmarks as one suite: the main metric of each, and their average, in which each counts the same."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from shlex import quote

import numpy as np

from fairtrial.analysis.claims import Claim
from fairtrial.analysis.item_parts import has_parts, pseudo_values
from fairtrial.analysis.suite_scales import (
    PERCENTAGES,
    SHARE,
    are_shares,
    is_parted_by_a_guess,
    joined_by_a_guess,
    may_be_a_loss,
    scales_of,
    score_ends,
)
from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.factor import combined, count_distinct
from fairtrial.core.options import Directions
from fairtrial.core.predictions import Items
from fairtrial.core.questions import Question, advice
from fairtrial.core.results.facts import BenchmarkFacts
from fairtrial.core.warning_codes import ONE_SCALE
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.outputs import SystemOutputs
from fairtrial.inputs.panel import Level, Panel, mean_as
from fairtrial.inputs.roles.main_scores import is_suite
from fairtrial.inputs.totals import leaving_out
from fairtrial.metrics.metric import UNBOUNDED, UNIT, Metric, UndefinedScoreError, with_count
from fairtrial.metrics.score_names import stated_way

AVERAGE = "average"


@dataclass(frozen=True, eq=False)
class _Benchmark:
    level: Level
    place: int
    """That of its main metric among the panels."""
    metric: Metric
    """That, with the direction which it has here."""
    why_apart: str | None
    metric_if_averaged: Metric


def as_suite(read: SystemOutputs, said: Directions) -> SystemOutputs:
    """With the average as the first metric, and each benchmark as a level on its own metric."""
    benchmarks = _benchmarks(read, said)

    def joined(compared: Compared[Panel]) -> Compared[Panel]:
        return _joined(compared, benchmarks)

    def joined_later(other: Callable[[], Compared[Panel]]) -> Callable[[], Compared[Panel]]:
        return lambda: joined(other())

    def averaged_over(names: Collection[str]) -> Compared[Panel]:
        return _joined(read.compared, [_placed(one, is_averaged=one.level.name in names) for one in benchmarks])

    compared, missing = joined(read.compared), read.compared.missing
    if missing is not None:
        filled_with = missing.filled_with
        missing = dataclasses.replace(missing, filled_with=lambda stand_ins: joined(filled_with(stand_ins)))
    # A doubt about any benchmark's scores is one about the average.
    notices = [dataclasses.replace(notice, metric=None) for notice in compared.notices]
    facts = [BenchmarkFacts(name=one.level.name, metric=one.metric.name) for one in benchmarks]
    for entry, one in zip(facts, benchmarks, strict=True):
        if one.why_apart:
            entry["not_averaged"] = one.why_apart
    return dataclasses.replace(
        read,
        compared=dataclasses.replace(compared, notices=notices, missing=missing),
        data=read.data | {"benchmarks": facts},
        with_absent_samples_failed=lambda place: joined(read.with_absent_samples_failed(place)),
        reordered={doubt: joined_later(other) for doubt, other in read.reordered.items()},
        averaged_over=None if ONE_SCALE in read.observations.roles.options.reading.accept else averaged_over,
    )


def _placed(benchmark: _Benchmark, *, is_averaged: bool) -> _Benchmark:
    level = dataclasses.replace(benchmark.level, kind="averaged" if is_averaged else "apart")
    metric = benchmark.metric_if_averaged if is_averaged else benchmark.metric
    return dataclasses.replace(benchmark, level=level, metric=metric)


def check_whole_suite(read: SystemOutputs, claims: Sequence[Claim]) -> None:
    """Where the items of several benchmarks are pooled, as a race does, none may drop out of what is decided."""
    first, roles = read.compared.panels[0], read.observations.roles
    if not is_suite([given.rows for given in roles.inputs]):
        return
    remedy = "Test the suite with a plain compare, or name one benchmark with --where benchmark=NAME."
    if len(first.places_among_all) < sum(map(len, read.grids)):
        raise InputError(f"A verdict on {first.metric.name} would pass over the benchmarks that lack it. {remedy}")
    if roles.options.average is None and any(claim.relation == "no worse" for claim in claims):
        raise InputError(f"This pools the items of all benchmarks, so a loss on one could pass the gate. {remedy}")


def _covers(panel: Panel, level: Level) -> bool:
    return bool(level.rows[panel.places_among_all].any())


def _benchmarks(read: SystemOutputs, said: Directions) -> list[_Benchmark]:
    """The average is of those that share a scale and a direction: the commonest, with gains before losses."""
    levels, panels = read.compared.benchmarks, read.compared.panels
    places = [next(at for at, panel in enumerate(panels) if _covers(panel, level)) for level in levels]
    own = [panels[at].take(level.rows) for at, level in zip(places, levels, strict=True)]
    metrics = [_as_said(panel, level.name, said) for panel, level in zip(own, levels, strict=True)]
    scales = scales_of(own, [level.name for level in levels], said, read.grids[0])
    kinds = [(scale, _direction(metric)) for scale, metric in zip(scales, metrics, strict=True)]
    counts = Counter(kind for kind, at in zip(kinds, places, strict=True) if has_parts(panels[at]))
    if not counts:
        raise InputError(
            f"{metrics[0].name} cannot be averaged over benchmarks with an interval. Choose another --metric, or "
            "pass --average item."
        )
    usual = {SHARE: 2, PERCENTAGES: 1}
    standing = {kind: (kind[1] is True, count, usual.get(kind[0], 0)) for kind, count in counts.items()}
    (scale, direction), *rivals = (kind for kind, own in standing.items() if own == max(standing.values()))
    if rivals:
        one, other = (levels[kinds.index(kind)].name for kind in ((scale, direction), rivals[0]))
        is_one_way = direction == rivals[0][1]
        raise Question(
            f'"{one}" and "{other}" differ in scale or direction, and neither kind is the commoner, so this suite has '
            "no average. Compare one kind at a time.",
            [
                *(reading for name in (one, other) for reading in leaving_out(read.grids[0], name)),
                *([advice("says that all are on one scale", ("accept", ONE_SCALE))] if is_one_way else []),
            ],
        )
    averaged = {levels[at].name: own[at] for at, kind in enumerate(kinds) if kind == (scale, direction)}
    doubted = joined_by_a_guess(averaged, scale)
    found = []
    for level, at, panel, directed, (own_scale, own_direction) in zip(levels, places, own, metrics, kinds, strict=True):
        metric = directed
        name, why = (metric.label or metric.name).removesuffix(",none"), None
        if own_scale != scale or not has_parts(panels[at]):
            why = f"{name} is on another scale"
            if metric.certainty == "assumed":
                # What is taken for granted of the other scores need not hold for these.
                metric = _undirected(metric, level.name)
        elif own_direction is None and direction is not None:
            why = "nothing says which way is better there"
        elif own_direction != direction:
            why = f"{'higher' if own_direction else 'lower'} is better there"
        if why:
            is_guess = own_direction == direction and is_parted_by_a_guess(panel, level.name, averaged, direction)
        else:
            is_guess = level.name in doubted
        level = dataclasses.replace(
            level, kind="apart" if why else "averaged", takes_margin=own_scale == scale, scale_is_guessed=is_guess
        )
        found.append(_Benchmark(level, at, metric, why, directed))
    return found


def _as_said(panel: Panel, benchmark: str, said: Directions) -> Metric:
    metric = panel.metric
    if benchmark in said.lower and benchmark in said.higher:
        raise InputError(f'--lower and --higher both name "{benchmark}". Leave one out.')
    if benchmark in (*said.lower, *said.higher):
        return dataclasses.replace(metric, higher_is_better=benchmark in said.higher, certainty="known", note=None)
    if way := stated_way(benchmark):
        return dataclasses.replace(metric, higher_is_better=way == "higher", certainty="known", note=None)
    return _undirected(metric, benchmark) if may_be_a_loss(panel, benchmark) else metric


def _undirected(metric: Metric, benchmark: str) -> Metric:
    note = f"To say which way is better there, pass --higher {quote(benchmark)} or --lower {quote(benchmark)}."
    return dataclasses.replace(metric, certainty="unknown", note=note)


def _direction(metric: Metric) -> bool | None:
    return None if metric.certainty == "unknown" else metric.higher_is_better


def _joined(compared: Compared[Panel], benchmarks: Sequence[_Benchmark]) -> Compared[Panel]:
    """A metric that some benchmark has beside its main one follows the average, as an average of its own."""
    panels, by_name = compared.panels, {level.name: level for level in compared.benchmarks}
    # Stand-ins for missing items give the same benchmarks more rows.
    own = [
        dataclasses.replace(
            by_name[one.level.name],
            kind=one.level.kind,
            takes_margin=one.level.takes_margin,
            scale_is_guessed=one.level.scale_is_guessed,
        )
        for one in benchmarks
    ]
    levels = [*own, *_further_levels(compared.levels, own)]
    main = [_directed(panels[one.place], one.metric) for one in benchmarks]
    sources = [list(zip(own, main, strict=True))]
    for at, panel in enumerate(panels):
        covered = [(level, one) for level, one in zip(own, benchmarks, strict=True) if _covers(panel, level)]
        if any(one.place != at for _, one in covered):
            sources.append([(dataclasses.replace(level, kind="averaged"), panel) for level, _ in covered])
    averages, of_levels = [], []
    for place, source in enumerate(sources):
        parts = {level.name: panel.take(level.rows) for level, panel in source}
        averaged = [parts[level.name] for level, _ in source if level.kind == "averaged"]
        name = averaged[0].metric.name if place else AVERAGE
        averages.append(_without_lone_groups(_average(averaged, name)))
        within = {level.name: _within(level, list(parts.values()), averaged, name) for level in levels[len(own) :]}
        of_levels.append({key: _without_lone_groups(one) for key, one in (parts | within).items() if one is not None})
    return dataclasses.replace(compared, panels=averages, levels=levels, of_levels=of_levels)


def _directed(panel: Panel, metric: Metric) -> Panel:
    if panel.independent:
        samples = {name: _directed(own, metric) for name, own in panel.independent.items()}
        return dataclasses.replace(panel, metric=metric, independent=samples)
    return dataclasses.replace(panel, metric=metric, scored=panel.statistics)


def _further_levels(levels: Sequence[Level], benchmarks: Sequence[Level]) -> list[Level]:
    """Those of `--by` that are not themselves benchmarks."""
    by_name, found = {level.name: level for level in benchmarks}, []
    for level in levels:
        if level.name not in by_name:
            found.append(level)
        elif not np.array_equal(level.rows, by_name[level.name].rows):
            found.append(dataclasses.replace(level, name=f"{level.name} (--by)"))
    apart = [level.rows for level in benchmarks if not level.takes_margin]
    return [
        dataclasses.replace(level, takes_margin=not any(rows[level.rows].all() for rows in apart)) for level in found
    ]


def _within(level: Level, every: Sequence[Panel], averaged: Sequence[Panel], name: str) -> Panel | None:
    """A level that lies within one benchmark has its metric. Any other has the average of those that it touches."""
    if len(touched := [panel for panel in every if _covers(panel, level)]) == 1:
        return touched[0]
    parts = [panel.take(level.rows) for panel in averaged if _covers(panel, level)]
    return _average(parts, name) if parts else None


def _without_lone_groups(panel: Panel) -> Panel:
    """The groups of other benchmarks may leave each of these items alone."""
    groups = panel.sampling.groups
    if groups is None or count_distinct(groups) < len(groups):
        return panel
    return dataclasses.replace(panel, sampling=dataclasses.replace(panel.sampling, groups=None))


def _average(parts: Sequence[Panel], name: str, among: Sequence[Panel] = ()) -> Panel:
    """A weighted mean over all their items, so that groups and runs which span the benchmarks are allowed for.

    `among` are the panels of all systems, where `parts` are one system's independent samples.
    """
    first = parts[0]
    metric = _metric_of(among or parts, name)
    if first.independent:
        each = {system: _average([one.independent[system] for one in parts], name, parts) for system in first.systems}
        return Panel(metric, independent=each, key=first.key)
    scored = {system: _scores_of(parts, system) for system in first.systems}
    shares = np.concatenate([_shares(one) for one in parts])
    groups = None if first.sampling.groups is None else np.concatenate([one.unit_of_each for one in parts])
    # Subtasks that have weights keep their shares of the benchmark.
    tasks = [one.sampling.strata if np.ptp(_shares(one)) else None for one in parts]
    strata = combined(
        np.repeat(np.arange(len(parts)), [one.size for one in parts]),
        np.concatenate(
            [np.zeros(one.size, np.intp) if own is None else own for one, own in zip(parts, tasks, strict=True)]
        ),
    )
    exact = all(one.metric.is_mean for one in parts)
    return Panel(
        metric,
        {system: runs if isinstance(runs, str) else list(map(with_count, runs)) for system, runs in scored.items()},
        dataclasses.replace(first.sampling, groups=groups, weights=shares if np.ptp(shares) else None, strata=strata),
        {
            system: [Items(None, run) for run in runs]
            for system, runs in scored.items()
            if exact and not isinstance(runs, str)
        },
        rows=np.concatenate([one.places_among_all for one in parts]),
        bounds=first.bounds if exact else None,
        totals={system: np.vstack([one.totals[system] for one in parts]) for system in first.totals},
        key=first.key,
    )


def _metric_of(parts: Sequence[Panel], name: str) -> Metric:
    metrics = [one.metric for one in parts]
    if not all(map(has_parts, parts)):
        raise InputError(f"{name} cannot be averaged over benchmarks with an interval. Leave it out of --metric.")
    ends = list(map(score_ends, parts))
    named = UNIT if all(are_shares(*own) for own in ends) else metrics[0].named_range
    bounds = min(metric.bounds[0] for metric in metrics), max(metric.bounds[1] for metric in metrics)
    if not all(metric.is_mean for metric in metrics):
        # An item's stand-in for a corpus score may lie outside the range of that score.
        bounds, named = UNBOUNDED, named or (bounds if math.isfinite(bounds[0]) else None)
    certainty = "assumed" if any(metric.certainty == "assumed" for metric in metrics) else metrics[0].certainty
    mean = dataclasses.replace(mean_as(parts[0].measure), bounds=bounds, named_range=named, certainty=certainty)
    return dataclasses.replace(mean, name=name, label=None, note=None) if name == AVERAGE else mean


def _shares(panel: Panel) -> Floats:
    """Each item's share of its benchmark."""
    weights = panel.item_weights
    if not weights.any():
        raise InputError("Every item of a benchmark has the weight 0, so it has no score. Leave it out with --where.")
    return np.asarray(weights / weights.sum())


def _scores_of(parts: Sequence[Panel], system: str) -> list[Floats] | str:
    """Each run's score on every item, or why a benchmark has none."""
    each = []
    for panel in parts:
        if isinstance(runs := panel.statistics[system], str):
            return runs
        try:
            each.append([pseudo_values(panel.metric, rows, panel.sampling.weights) for rows in runs])
        except UndefinedScoreError as why:
            return str(why)
    return [np.concatenate(run) for run in zip(*each, strict=True)]
