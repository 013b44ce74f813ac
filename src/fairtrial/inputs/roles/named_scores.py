"""Choosing among scores that have names: the metrics of logs, or several columns. Filters are never pooled."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from shlex import quote

from fairtrial.core.errors import InputError, choose, suggestion
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions
from fairtrial.core.wording import listing
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.rows import OUTPUT, Declared
from fairtrial.inputs.observations import SettledRoles
from fairtrial.metrics.registry import Wanted, counts_attempts, families_of
from fairtrial.metrics.score_names import way_of

MEAN = "mean"
"""The summary that goes without saying: it leaves the scores their name."""

_Offered = Mapping[str, Declared]
"""The sets of scores that one input has, with what it says of each."""


def with_lists_parted(wanted: Wanted, keys: list[str]) -> Wanted:
    """A comma parts a metric from its filter, as in "acc,none", or else several metrics."""
    parted: Wanted = {}
    for name, function in wanted.items():
        parts = [part.strip() for part in name.split(",")]
        is_list = (
            function is None and not named(name, keys) and all(named(one, keys) or families_of(one) for one in parts)
        )
        parted |= dict.fromkeys(parts if is_list else [name], function)
    return parted


def with_chosen_scores(roles: SettledRoles, wanted: Wanted) -> SettledRoles:
    """With only the scores that will be compared, under the first input's names for them."""
    inputs = roles.inputs
    have_names = [bool(columns.values) and OUTPUT not in columns.values for columns in roles.columns]
    if not any(have_names):
        return roles
    if not all(have_names):
        raise InputError(
            f"{inputs[have_names.index(False)].rows.name} has one score for each item, and --value names several. "
            "Give a table for each."
        )
    runs = _offered_in(roles)
    of_logs = isinstance(inputs[0].rows.format, LogFormat)
    summaries = _summaries(runs, wanted, roles.options, of_logs=of_logs)
    if of_logs and not runs[0][summaries[0][1]].extra:
        usual = [(given.rows.name, _usual_in_any([run])) for given, run in zip(inputs, runs, strict=True)]
        check_main_is_shared(usual, [*roles.options.roles.value, *wanted], roles.options.filter)
    notices = roles.notices
    if lacking := [key for key in _usual_in_any(runs) if not all(key_in(run, key) for run in runs)]:
        notices += (Notice("undefined-metric", f"Not every log has these, so they were left out: {listing(lacking)}."),)
    return with_summaries(dataclasses.replace(roles, notices=notices), summaries)


def check_main_is_shared(
    runs: Sequence[tuple[str, list[str]]], asked: Sequence[str], preferred: str | None, benchmark: str | None = None
) -> None:
    """Where some run lacks the metric that another would be judged by, only a flag puts the next in its place.

    `runs` has the name and the metrics of each.
    """

    def main(keys: list[str]) -> str:
        keys = sorted(keys, key=lambda key: filter_of(key) != preferred)
        return next((key for name in asked for key in named(name, keys)), keys[0])

    def lacking(key: str) -> str | None:
        return next((name for name, keys in runs if not key_in(keys, key)), None)

    if not (common := [key for key in runs[0][1] if lacking(key) is None]):
        return
    taken = main(common)
    for name, keys in runs:
        if (without := lacking(own := main(keys))) is None:
            continue
        metric, flags = taken.partition(",")[0], []
        if not named(metric, [own]) and not any(named(one, [taken]) for one in asked):
            flags.append(f"--metric {quote(metric)}")
        if filter_of(taken) not in (filter_of(own), preferred):
            flags.append(f"--filter {quote(filter_of(taken))}")
        if flags:
            raise InputError(
                f'{without} has no "{own}"{f" for {benchmark}" if benchmark else ""}, which is the main metric in '
                f'{name}. Score them alike, or compare "{taken}", which all have, with {" ".join(flags)}.'
            )


def _offered_in(roles: SettledRoles) -> list[_Offered]:
    return [
        {name: given.rows.declared.get(name, Declared()) for name in columns.values}
        for given, columns in zip(roles.inputs, roles.columns, strict=True)
    ]


def with_summaries(roles: SettledRoles, summaries: Sequence[tuple[str, str]]) -> SettledRoles:
    narrowed = []
    for run, columns in zip(_offered_in(roles), roles.columns, strict=True):
        own = {key: found for _, key in summaries if (found := key_in(run, key))}
        if fault := next(filter(None, (run[name].fault for name in own.values())), None):
            raise InputError(fault)
        narrowed.append(dataclasses.replace(columns, values=own))
    return dataclasses.replace(roles, columns=narrowed, summaries=summaries)


def _summaries(
    runs: Sequence[_Offered], wanted: Wanted, options: OutputOptions, *, of_logs: bool
) -> list[tuple[str, str]]:
    """Each is a name among the wanted metrics, or the mean, and the scores that it is of."""
    keys = _common_keys(runs, options.filter)
    usual = [key for key in keys if not runs[0][key].extra] or keys
    if options.roles.value and of_logs:
        keys = usual = [key for name in options.roles.value for key in matching(name, keys)]
    found = []
    for name, function in (wanted or {MEAN: None}).items():
        if not is_summary(name, function, keys):
            found += [(MEAN, key) for key in matching(name, keys)]
        elif function is None and counts_attempts(name):
            # A cost neither passes nor fails.
            passing = [key for key in usual if not is_spent(runs[0], key)] or usual
            found += [(name if key in passing else MEAN, key) for key in usual]
        else:
            found += [(name, key) for key in usual]
    return list(dict.fromkeys(found))


def is_summary(name: str, function: object, keys: list[str]) -> bool:
    """Whether a wanted metric is a way to sum up scores, and not the name of some."""
    return function is not None or families_of(name) == ["scores"] or (counts_attempts(name) and not named(name, keys))


def is_spent(run: _Offered, key: str) -> bool:
    higher = run[key].higher_is_better
    return False in higher if higher else way_of(key) == "lower"


def _usual_in_any(runs: Sequence[_Offered]) -> list[str]:
    return list(dict.fromkeys(key for run in runs for key in run if not run[key].extra))


def _common_keys(runs: Sequence[_Offered], asked_filter: str | None) -> list[str]:
    keys = [key for key in runs[0] if all(key_in(run, key) for run in runs)]
    usual = _usual_in_any(runs)
    if not keys or (usual and set(usual).isdisjoint(keys)):
        raise InputError(
            f"The logs have no metric in common; between them they have {listing(usual)}. Score them alike."
        )
    if asked_filter is None:
        return keys
    filters = dict.fromkeys(map(filter_of, keys))
    chosen = choose(asked_filter, filters, "The logs have no filter")
    return [key for key in keys if filter_of(key) == chosen]


def filter_of(key: str) -> str:
    return key.partition(",")[2] or "none"


def key_in(run: Collection[str], key: str) -> str | None:
    """Older logs name no filter where newer ones say "none"."""
    return next((name for name in (key, key.removesuffix(",none"), f"{key},none") if name in run), None)


def named(name: str, keys: list[str]) -> list[str]:
    def plain(text: str) -> str:
        return text.casefold().replace("-", "_")

    return [key for key in keys if plain(name) in (plain(key), plain(key.partition(",")[0]))]


def matching(name: str, keys: list[str]) -> list[str]:
    if not (found := named(name, keys)):
        raise InputError(f'The scores have no metric "{name}". {suggestion(name, keys)}')
    return found
