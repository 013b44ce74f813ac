"""Choosing among scores that have names: the metrics of logs, or several columns. Filters are never pooled."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from fairtrial.core.errors import InputError, choose, suggestion
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions
from fairtrial.core.wording import listing
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.source import OUTPUT, Declared, Source
from fairtrial.metrics.name_words import way_of
from fairtrial.metrics.registry import Wanted, counts_attempts, families_of

MEAN = "mean"
"""The summary that goes without saying: it leaves the scores their name."""


class Choice(NamedTuple):
    summary: str
    """A name among the wanted metrics, or the mean."""
    key: str


def has_named_scores(source: Source) -> bool:
    return OUTPUT not in source.values


def declared_in(run: Source, key: str) -> Declared:
    return run.declared.get(key, Declared())


def narrowed(runs: Sequence[Source], wanted: Wanted, options: OutputOptions) -> tuple[list[Source], list[Notice]]:
    """With only the scores that will be compared, under the first run's names for them."""
    keys = list(dict.fromkeys(choice.key for choice in choices(runs, wanted, options)))
    lacking = [key for key in _usual_in_any(runs) if not all(_key_in(run, key) for run in runs)]
    message = f"Not every log has these, so they were left out: {listing(lacking)}."

    def narrow(run: Source) -> Source:
        own = {key: found for key in keys if (found := _key_in(run, key))}
        for key in own.values():
            if fault := declared_in(run, key).fault:
                raise InputError(
                    f"{fault} Score it again, since it is neither dropped nor counted as 0, or pick another --metric."
                )
        return dataclasses.replace(
            run,
            values={key: run.values[name] for key, name in own.items()},
            declared={key: run.declared[name] for key, name in own.items() if name in run.declared},
            tallies={key: run.tallies[name] for key, name in own.items() if name in run.tallies},
        )

    return list(map(narrow, runs)), [Notice("undefined-metric", message)] if lacking else []


def choices(runs: Sequence[Source], wanted: Wanted, options: OutputOptions) -> list[Choice]:
    keys = _common_keys(runs, options.filter)
    usual = [key for key in keys if not declared_in(runs[0], key).extra] or keys
    if options.roles.value and isinstance(runs[0].format, LogFormat):
        keys = usual = [key for name in options.roles.value for key in _matching(name, keys)]

    found = []
    for name, function in (wanted or {MEAN: None}).items():
        if function is not None or families_of(name) == ["scores"]:
            found += [Choice(name, key) for key in usual]
        elif counts_attempts(name) and not _named(name, keys):
            # A cost neither passes nor fails.
            passing = [key for key in usual if not _is_spent(runs[0], key)] or usual
            found += [Choice(name if key in passing else MEAN, key) for key in usual]
        else:
            found += [Choice(MEAN, key) for key in _matching(name, keys)]
    return list(dict.fromkeys(found))


def _is_spent(run: Source, key: str) -> bool:
    higher = declared_in(run, key).higher_is_better
    return False in higher if higher else way_of(key) == "lower"


def _usual_in_any(runs: Sequence[Source]) -> list[str]:
    return list(dict.fromkeys(key for run in runs for key in run.values if not declared_in(run, key).extra))


def _common_keys(runs: Sequence[Source], asked_filter: str | None) -> list[str]:
    keys = [key for key in runs[0].values if all(_key_in(run, key) for run in runs)]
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


def _key_in(run: Source, key: str) -> str | None:
    """Older logs name no filter where newer ones say "none"."""
    return next((name for name in (key, key.removesuffix(",none"), f"{key},none") if name in run.values), None)


def _named(name: str, keys: list[str]) -> list[str]:
    def plain(text: str) -> str:
        return text.casefold().replace("-", "_")

    return [key for key in keys if plain(name) in (plain(key), plain(key.partition(",")[0]))]


def _matching(name: str, keys: list[str]) -> list[str]:
    if not (found := _named(name, keys)):
        raise InputError(f'The scores have no metric "{name}". {suggestion(name, keys)}')
    return found
