"""Warnings about rows that were tested as independent items, although a column or their number suggests otherwise."""

from collections.abc import Iterator
from shlex import quote

import numpy as np

from fairtrial.core.notices import Notice
from fairtrial.files.values.column_names import Counted, counted_by, named_like_item
from fairtrial.inputs.observations import Observations
from fairtrial.inputs.roles.naming import counter_kind
from fairtrial.inputs.roles.structure import Structure

_FEW_SCORES = 30


def about_folds(structure: Structure) -> Iterator[Notice]:
    """Of a column that counts folds, where it did not get that role."""
    first = structure.first
    columns = structure.common([*first.having("id"), *first.free, *first.having("run", "repeat")])
    kinds = {
        name: counter_kind(first, name) for name in columns if structure.levels(name) > 1 and not first.is_measure(name)
    }
    flags = (("--fold", Counted.FOLD), ("--run", Counted.RUN), ("--repeat", Counted.REPEAT))
    named = {flag: name for flag, kind in flags for name in kinds if kinds[name] is kind}
    if "--fold" in named:
        yield Notice(
            "folds-suspected",
            f'The rows were taken as independent, but "{named["--fold"]}" suggests cross-validation. Folds share '
            "training rows, so a verdict on the methods is then too eager. For the corrected test, pass "
            f"{' '.join(f'{flag} {quote(name)}' for flag, name in named.items())}.",
        )


def about_rows(structure: Structure) -> Iterator[Notice]:
    """Where each row is going to be tested as an item of its own."""
    first, rows = structure.first, structure.size / structure.owners
    ids = first.having("id")
    if ids and all(counted_by(name) is Counted.STEP for name in ids):
        yield Notice(
            "repeated-items",
            f'Each "{ids[0]}" was taken as an independent item, but the steps of one training depend on each other. '
            f"For the last of each run, pass --step {quote(ids[0])} in place of --id.",
        )
    for name in structure.common(first.free):
        if (ids and not named_like_item(name)) or structure.is_measure(name):
            continue
        levels = structure.levels(name)
        telling = named_like_item(name) or (levels >= 10 and not np.ptp(np.bincount(structure.codes(name))))
        if telling and rows**0.5 <= levels <= rows / 2:
            remedy = "" if ids else f"--id {quote(name)} --samples; if they only belong together, "
            yield Notice(
                "repeated-items",
                f'"{name}" has {levels:,} values in {rows:,.0f} rows, and each row was taken as an independent item. '
                f"If they are attempts at one item, pass {remedy}--group {quote(name)}.",
            )
            return


def about_bare_scores(found: Observations) -> list[Notice]:
    n, flags, runs = len(found.origins[0]), found.roles.options.roles, found.runs
    if flags.reference is not None or flags.by is not None or len(runs) < 2 or not 1 < n <= _FEW_SCORES:
        return []
    if any(ids.texts() != list(map(str, range(len(ids)))) for ids in map(found.items_of, runs) if ids is not None):
        return []
    scores = list(map(found.cells, runs))
    if any(cells.nested for cells in scores) or all((np.nan_to_num(cells.parsed()) % 1 == 0).all() for cells in scores):
        return []
    message = (
        f"The {n} scores of each system were taken as {n} independent items. If they are the folds of a "
        "cross-validation, that is too eager: pass --folds K, the number of folds in one repeat. "
        "If they are runs, pass --test t."
    )
    return [Notice("folds-suspected", message)]
