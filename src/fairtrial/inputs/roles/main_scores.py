"""Whether logs make a suite, and the one metric that stands for each of its benchmarks."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from fairtrial.core.errors import InputError, choose
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions
from fairtrial.core.questions import Question, advice
from fairtrial.core.wording import listing
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.logs import BENCHMARK, TASK
from fairtrial.inputs.observations import SettledRoles
from fairtrial.inputs.roles.named_scores import (
    MEAN,
    check_main_is_shared,
    filter_of,
    is_spent,
    is_summary,
    key_in,
    matching,
    named,
    with_summaries,
)
from fairtrial.inputs.systems import Input
from fairtrial.metrics.registry import Wanted, counts_attempts


def benchmarks_in(rows: Rows) -> list[str]:
    """Those of a run's logs that `--where` has left."""
    return list(rows.coded(BENCHMARK).labels if len(rows.benchmarks) > 1 else rows.benchmarks)


def with_average_implied(options: OutputOptions, every: Sequence[Rows]) -> OutputOptions:
    """Logs of several benchmarks are a suite, unless a design that takes no weights was asked for."""
    if options.average is not None or options.sequential or options.roles.human is not None:
        return options
    return dataclasses.replace(options, average="benchmark") if is_suite(every) else options


def is_suite(every: Sequence[Rows]) -> bool:
    """Runs of one task each are compared on it, whatever they call it."""
    several = any(len(rows.benchmarks) > 1 for rows in every)
    return several and len({name for rows in every for name in benchmarks_in(rows)}) > 1


def with_main_scores(roles: SettledRoles, wanted: Wanted) -> SettledRoles:
    """A benchmark keeps the metrics that were asked for, or else its first. No flag leaves a benchmark out."""
    every, options = [given.rows for given in roles.inputs], roles.options
    _check_same_benchmarks(every)
    first = every[0]
    offered = {name: _offered(name, every) for name in benchmarks_in(first)}
    keys = list(dict.fromkeys(key for own in offered.values() for key in own))
    summaries = [name for name, function in wanted.items() if is_summary(name, function, keys)]
    asked = [*options.roles.value, *(name for name in wanted if name not in summaries)]
    for name in asked:
        matching(name, keys)
    preferred = options.filter and choose(
        options.filter, dict.fromkeys(map(filter_of, keys)), "The logs have no filter"
    )

    scopes: list[dict[str, set[str]]] = [{} for _ in range(len(asked) + 1)]
    for benchmark, own in offered.items():
        check_main_is_shared([(rows.name, _usual(benchmark, rows)) for rows in every], asked, preferred, benchmark)
        own = sorted(own, key=lambda key: filter_of(key) != preferred)
        chosen = {at: found[0] for at, name in enumerate(asked) if (found := named(name, own))}
        usual = next((key for key in own if not first.declared[key].extra), own[0])
        usual = reported if (reported := first.declared[usual].reported_as) in own and reported else usual
        if not chosen or (0 not in chosen and first.declared[chosen[min(chosen)]].extra):
            # A cost that was asked for beside a quality does not stand in for it.
            scopes[0].setdefault(usual, set()).add(benchmark)
        for at, key in chosen.items():
            scopes[at].setdefault(key, set()).add(benchmark)
    scope: dict[str, set[str]] = {}
    for key, benchmarks in (entry for each in scopes for entry in each.items()):
        scope.setdefault(key, set()).update(benchmarks)

    if not summaries or next(iter(wanted)) not in summaries:
        summaries.insert(0, MEAN)
    pairs = [
        (MEAN if counts_attempts(name) and is_spent(first.declared, key) else name, key)
        for name in summaries
        for key in scope
    ]
    inputs = [Input(given.name, _within(given.rows, scope)) for given in roles.inputs]
    roles = dataclasses.replace(roles, inputs=inputs)
    return with_summaries(roles, list(dict.fromkeys(pairs)))


def _check_same_benchmarks(every: Sequence[Rows]) -> None:
    for rows in every:
        own = set(rows.coded(TASK).labels)
        for other in every:
            tasks, benchmarks = other.coded(TASK), other.coded(BENCHMARK)
            shared = np.array([task in own for task in tasks.labels])[tasks.codes]
            had = np.bincount(benchmarks.codes, shared)
            if lacking := [name for name, count in zip(benchmarks.labels, had, strict=True) if not count]:
                raise Question(
                    f"{rows.name} has no log of {listing(lacking, 6)}, which {other.name} has. A suite needs every "
                    "benchmark of every system, so evaluate it there too.",
                    [
                        advice(
                            "compares the rest of the suite", *(("where", f"{BENCHMARK}!={name}") for name in lacking)
                        )
                    ],
                )


def _listed(benchmark: str, rows: Rows) -> Sequence[str]:
    return rows.benchmarks[benchmark].keys if benchmark in rows.benchmarks else list(rows.declared)


def _usual(benchmark: str, rows: Rows) -> list[str]:
    return [key for key in _listed(benchmark, rows) if not rows.declared[key].extra]


def _offered(benchmark: str, every: Sequence[Rows]) -> list[str]:
    """Its metrics that all runs have."""
    others, usual = [_listed(benchmark, rows) for rows in every], _usual(benchmark, every[0])
    keys = [key for key in others[0] if all(key_in(other, key) for other in others)]
    if not keys or (usual and set(usual).isdisjoint(keys)):
        found = dict.fromkeys(key for other in others for key in other)
        raise InputError(
            f'The logs have no metric in common for "{benchmark}"; between them they have {listing(found)}. '
            "Score them alike."
        )
    return keys


def _within(rows: Rows, scope: Mapping[str, set[str]]) -> Rows:
    """Outside its benchmarks, a metric is as if it had never been logged."""
    values, tallies, benchmarks = dict(rows.values), dict(rows.tallies), rows.coded(BENCHMARK)
    for key, wanted in scope.items():
        own = key_in(rows.declared, key)
        assert own is not None
        outside = np.array([name not in wanted for name in benchmarks.labels])[benchmarks.codes]
        values[own] = Cells(np.where(outside, np.nan, values[own].values), values[own].place)
        tallies[own] = np.where(outside, np.zeros(1, tallies[own].dtype), tallies[own])
    return dataclasses.replace(rows, values=values, tallies=tallies)


def about_absent(every: Sequence[Rows], *, still_growing: bool) -> list[Notice]:
    """For an average or a claim, which would speak for the tasks and items whose logs are not there."""
    kept = {name for rows in every for name in benchmarks_in(rows)}
    left_out = tuple(f"{name}_" for rows in every for name in rows.benchmarks if name not in kept)
    tasks = (task for rows in every for name in benchmarks_in(rows) for task in rows.benchmarks[name].absent)
    messages = []
    if absent := dict.fromkeys(task for task in tasks if not f"{task}_".startswith(left_out)):
        messages.append(
            f"The folder has scores of {listing(absent, 6)}, but not as samples in the format of the other logs, so "
            "this is only a part of the suite. Add the samples, or move those files away and compare them apart."
        )
    # Items that only some systems lack are missing ones, and are dealt with as such.
    cut = [name for name in kept if all(name in rows.benchmarks and rows.benchmarks[name].unfinished for rows in every)]
    if cut and not still_growing:
        messages.append(
            f"No evaluation of {listing(sorted(cut), 6)} ran to its end, so this is only a part of the items. Finish "
            "them, or pass --sequential while they are still running."
        )
    return [Notice("partial-suite", message) for message in messages]
