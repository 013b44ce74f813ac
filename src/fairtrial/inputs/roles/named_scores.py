"""Choosing among scores that have names: the metrics of logs, or several columns. Filters are never pooled."""

import dataclasses
from collections.abc import Mapping, Sequence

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


def with_chosen_scores(roles: SettledRoles, wanted: Wanted) -> SettledRoles:
    """With only the scores that will be compared, under the first input's names for them."""
    inputs = roles.inputs
    named = [bool(columns.values) and OUTPUT not in columns.values for columns in roles.columns]
    if not any(named):
        return roles
    if not all(named):
        raise InputError(
            f"{inputs[named.index(False)].rows.name} has one score for each item, and --value names several. "
            "Give a table for each."
        )
    runs = [
        {name: given.rows.declared.get(name, Declared()) for name in columns.values}
        for given, columns in zip(inputs, roles.columns, strict=True)
    ]
    summaries = _summaries(runs, wanted, roles.options, of_logs=isinstance(inputs[0].rows.format, LogFormat))
    narrowed = []
    for run, columns in zip(runs, roles.columns, strict=True):
        own = {key: found for _, key in summaries if (found := _key_in(run, key))}
        if fault := next(filter(None, (run[name].fault for name in own.values())), None):
            raise InputError(
                f"{fault} Score it again, since it is neither dropped nor counted as 0, or pick another --metric."
            )
        narrowed.append(dataclasses.replace(columns, values=own))
    notices = roles.notices
    if lacking := [key for key in _usual_in_any(runs) if not all(_key_in(run, key) for run in runs)]:
        notices += (Notice("undefined-metric", f"Not every log has these, so they were left out: {listing(lacking)}."),)
    return dataclasses.replace(roles, columns=narrowed, summaries=summaries, notices=notices)


def _summaries(
    runs: Sequence[_Offered], wanted: Wanted, options: OutputOptions, *, of_logs: bool
) -> list[tuple[str, str]]:
    """Each is a name among the wanted metrics, or the mean, and the scores that it is of."""
    keys = _common_keys(runs, options.filter)
    usual = [key for key in keys if not runs[0][key].extra] or keys
    if options.roles.value and of_logs:
        keys = usual = [key for name in options.roles.value for key in _matching(name, keys)]
    found = []
    for name, function in (wanted or {MEAN: None}).items():
        if function is not None or families_of(name) == ["scores"]:
            found += [(name, key) for key in usual]
        elif counts_attempts(name) and not _named(name, keys):
            # A cost neither passes nor fails.
            passing = [key for key in usual if not _is_spent(runs[0], key)] or usual
            found += [(name if key in passing else MEAN, key) for key in usual]
        else:
            found += [(MEAN, key) for key in _matching(name, keys)]
    return list(dict.fromkeys(found))


def _is_spent(run: _Offered, key: str) -> bool:
    higher = run[key].higher_is_better
    return False in higher if higher else way_of(key) == "lower"


def _usual_in_any(runs: Sequence[_Offered]) -> list[str]:
    return list(dict.fromkeys(key for run in runs for key in run if not run[key].extra))


def _common_keys(runs: Sequence[_Offered], asked_filter: str | None) -> list[str]:
    keys = [key for key in runs[0] if all(_key_in(run, key) for run in runs)]
    usual = _usual_in_any(runs)
    if not keys or (usual and set(usual).isdisjoint(keys)):
        raise InputError(
            f"The logs have no metric in common; between them they have {listing(usual)}. Score them alike."
        )
    if asked_filter is None:
        return keys
    filters = dict.fromkeys(key.partition(",")[2] or "none" for key in keys)
    chosen = choose(asked_filter, filters, "The logs have no filter")
    return [key for key in keys if (key.partition(",")[2] or "none") == chosen]


def _key_in(run: _Offered, key: str) -> str | None:
    """Older logs name no filter where newer ones say "none"."""
    return next((name for name in (key, key.removesuffix(",none"), f"{key},none") if name in run), None)


def _named(name: str, keys: list[str]) -> list[str]:
    def plain(text: str) -> str:
        return text.casefold().replace("-", "_")

    return [key for key in keys if plain(name) in (plain(key), plain(key.partition(",")[0]))]


def _matching(name: str, keys: list[str]) -> list[str]:
    if not (found := _named(name, keys)):
        raise InputError(f'The scores have no metric "{name}". {suggestion(name, keys)}')
    return found
