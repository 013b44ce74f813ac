"""The questions about rows that something tells apart, each with the readings that the table allows."""

from collections.abc import Sequence

import numpy as np

from fairtrial.core.factor import combined, first_rows
from fairtrial.core.questions import Advice, Question, advice, for_each
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.values.column_names import (
    Counted,
    named_like_dataset,
    named_like_id,
    names_a_status,
    names_parts,
)
from fairtrial.files.values.parsing import is_date
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import counter_kind, seen_parts, with_values
from fairtrial.inputs.roles.structure import Structure
from fairtrial.metrics.score_names import is_of_training

_FEW = 3


def rows_differ(structure: Structure, name: str, key: Sequence[str], unit: str) -> Question:
    """For a column that all systems share, and that is not evidently the unit or a counter."""
    first, others = structure.first, [other for other in key if other != name]
    readings = [advice(f"compares within each {name}", ("by", name))] if not first.having("by") else []
    where = selections(structure, name)
    readings = [*where, *readings] if names_parts(first.levels(name)) else [*readings, *where]
    if len(first.systems) < 2 and len(structure.accounts) == 1:
        variants = _as_systems(first, [name])
        readings = [*readings, *variants] if first.system else [*variants, *readings]
    elif first.systems and first.is_text(name):
        # The columns may be metrics that we do not know, of the systems that this one names.
        readings.append(advice(f'compares each "{name}"', ("system", name), ("value", first.systems[0])))
    kind = counter_kind(first, name)
    if not first.is_text(name) and not first.having("step"):
        step = advice(f"takes the last {name} of each run", ("step", name))
        is_step = kind is Counted.STEP or structure.follows(name, others)
        readings = [step, *readings] if is_step else readings
    units = for_each(unit, first.having(unit, given=False))
    if unit == "id" and len(units) == 1 and not first.having("time", "group") and is_date(first.levels(name)[0]):
        readings.insert(0, advice("takes them for the times of series", ("time", name), ("group", units[0][1])))
    if unit == "id" and not names_parts(first.levels(name)):
        readings.append(advice("takes them for different items", *units, ("id", name)))
        has_runs = first.having("run") or any(counter_kind(first, other) is Counted.RUN for other in others)
        if not has_runs and (units or first.having("id") or not first.is_text(name)):
            readings.append(advice("takes them for runs", ("run", name)))
        if first.having("id") and not (kind or first.having("rater", "ref")):
            readings.append(advice("takes them for raters", ("rater", name)))
        if kind in (Counted.STEP, Counted.FOLD) and not first.having("fold"):
            readings.append(advice("takes them for folds", ("fold", name)))
    elif unit == "dataset" and not first.having(unit):
        readings.insert(0, advice("takes them for data sets", ("dataset", name)))
    hint = ""
    if unit == "dataset" and not first.having(unit) and kind is not None:
        hint = " These are no data sets: for runs or folds on one data set, use compare."
    elif unit == "id" and named_like_dataset(name):
        hint = " For a verdict across data sets, use rank."
    pooled = advice("averages them" if others else "pairs the rows as they stand", ("ignore", name))
    # Rows that stand as they are would be the same units under another name.
    readings += [pooled] if others or unit == "id" or first.having(unit) else []
    return Question(f"{_several_rows(structure, others)} {with_values(first, name)}.{hint}", readings)


def variants_differ(structure: Structure, settings: Sequence[str], key: Sequence[str]) -> Question:
    """For columns whose values belong to single systems, as their options do."""
    first = structure.first
    statuses = list(filter(names_a_status, settings))
    settings = statuses[:1] or settings
    readings = [] if statuses or first.systems or len(structure.accounts) > 1 else _as_systems(first, settings)
    if len(settings) == 1:
        readings += selections(structure, settings[0])
        if not statuses and not first.having("run") and not first.having("dataset"):
            readings.append(advice("takes them for runs", ("run", settings[0])))
    described = listing((with_values(first, name) for name in settings), 3)
    return Question(
        f"{_several_rows(structure, key)} {described}.",
        [*readings, advice("pools them", *for_each("ignore", settings))],
    )


def no_pairs(structure: Structure) -> Question:
    """For a long table in which nothing pairs the rows, and the systems have different numbers of them."""
    first, counts = structure.first, np.bincount(structure.owner)
    labels = [name for name in structure.candidates() if first.is_text(name) and not named_like_id(name)]
    variants = [one for name in labels[:2] if structure.splits([], name) for one in _as_systems(first, [name])[:1]]
    return Question(
        f"The systems in {first.name} have from {counts.min():,} to {counts.max():,} rows, and no column pairs them. "
        "If one names the items, pass --id COLUMN.",
        [advice("takes the rows for independent samples", ("unpaired", None)), *variants],
    )


def _several_rows(structure: Structure, key: Sequence[str]) -> str:
    first = structure.first
    each = [
        name
        for name in (*([] if first.systems else first.having("system")), *key)
        if name not in first.having("metric")
    ]
    if not each:
        return f"The rows of {first.name} differ in"
    named = " and ".join(filter(None, [listing(each[:-1]), each[-1]]))
    return f"{first.name} has several rows for each {named}, which differ in"


def selections(structure: Structure, name: str) -> list[Advice]:
    """`--where` for values that leave something to compare, the likeliest first: the test part, or the commonest."""
    labels = structure.labels(name)
    systems = np.bincount(labels.codes[first_rows(combined(structure.owner, labels.codes))])
    order = np.argsort(-labels.counts(), kind="stable")
    values = [
        label_text(labels.labels[at]) for at in order if labels.labels[at] and systems[at] >= min(structure.owners, 2)
    ]
    are_parts = names_parts(values) or bool(seen_parts(values))
    if are_parts:
        values = sorted(values, key=lambda value: ("test" not in value.casefold(), is_of_training(value)))
    count = len(values) if len(values) <= _FEW and not (are_parts or names_a_status(name)) else 1
    return [
        advice(
            f"uses the {value} rows" if are_parts else f"uses the rows where {name} is {value:.30}",
            ("where", f"{name}={value}"),
        )
        for value in values[:count]
    ]


def _as_systems(account: Account, columns: Sequence[str]) -> list[Advice]:
    """A system that was only found must be named too, since `--system` would take its place."""
    found = account.having("system", given=False) if account.system and not account.systems else []
    if not account.is_written(*found):
        return []
    together = "takes each variant for a system" if account.system else f'compares each "{columns[0]}"'
    readings = [advice(together, *for_each("system", [*found, *columns]))]
    if found and len(columns) == 1:
        readings.append(advice(f'compares each "{columns[0]}"', ("system", columns[0])))
    return readings
