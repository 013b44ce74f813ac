"""What each of the columns that tell rows apart is: the item or data set, a counter, a step, or a question to ask."""

from dataclasses import dataclass

import numpy as np

from fairtrial.core.factor import combined, determines
from fairtrial.files.values.column_names import (
    CALENDAR,
    Counted,
    counted_by,
    labels_a_run,
    named_like_dataset,
    named_like_id,
    named_like_item,
    named_like_time,
    names_a_rater,
    names_a_setting,
    names_a_status,
    names_parts,
    phrase_of,
    words_of,
)
from fairtrial.inputs.roles.account import AVERAGED, UNUSED, give_all
from fairtrial.inputs.roles.naming import counter_kind, numbers_rows
from fairtrial.inputs.roles.readings import rows_differ, variants_differ
from fairtrial.inputs.roles.split_parts import check_only_test_rows
from fairtrial.inputs.roles.structure import Structure
from fairtrial.metrics.score_names import metrics_within

FEWEST_UNITS = 6
"""With fewer no verdict is possible, so it costs nothing to ask whether they are units at all."""

_FEW = 30
_RERUNS = (Counted.RUN, Counted.REPEAT)
_KNOWN = ("run", "repeat", "fold", "step", "rater", "metric", "by", "group", "time")


@dataclass(frozen=True)
class Sought:
    """What the command is looking for among the rows."""

    unit: str = "id"
    """The role of the column of items, or of data sets."""
    samples: bool = False
    unpaired: bool = False
    folds: bool = True
    """Whether a column that counts folds may be taken for what it is."""
    few: bool = False
    """The user has said that the rows are few."""


def settle_keys(structure: Structure, sought: Sought) -> None:
    """Give a role to each column that tells rows apart, or ask what it is."""
    first, accounts = structure.first, structure.accounts
    named = structure.common(first.having(sought.unit))
    known = structure.common(first.having(*_KNOWN))
    check_only_test_rows(structure)
    found = _design(structure, known, named, sought)
    own = _own_runs(structure, [*known, *named, *found])
    found += own
    key = [*known, *named, *found]
    kinds = {name: counter_kind(first, name) for name in found}
    kinds |= dict.fromkeys(filter(labels_a_run, own), Counted.RUN)
    plain = [name for name in found if kinds[name] is None and not names_a_rater(name)]
    if sought.unit == "id" and not (named or plain or first.having("group")):
        # Without an item, what would be its attempts or its raters are themselves the units.
        plain = [name for name in found if kinds[name] in (None, Counted.ATTEMPT) and words_of(name) != ["trial"]]
    if not named and (unit := _unit(structure, plain, key, sought)):
        give_all(accounts, unit, sought.unit)
        named = [unit]
    for name in sorted(found, key=structure.levels, reverse=True):
        if name in named:
            continue
        role = None if name in plain else _role_of_counter(structure, name, key, bool(named), sought)
        if role is None and sought.samples and named and structure.counts_up(name):
            role = "sample"
        if role is None and sought.unit == "id" and len(named) == 1 and counts_anew(structure, named[0], name):
            role = "id"
        if role is None and sought.unit == "id" and named and _make_a_date([name, *named]):
            role = "id"
        if role is None:
            raise rows_differ(structure, name, key, sought.unit)
        give_all(accounts, name, role, AVERAGED if sought.unit == "dataset" and role != "step" else None)
    _check_settings(structure, sought)


def _design(structure: Structure, known: list[str], named: list[str], sought: Sought) -> list[str]:
    """The columns that all systems share, and that tell apart the rows which `known` and `named` leave together."""
    candidates = [name for name in structure.candidates() if not numbers_rows(structure.first, name)]
    if structure.is_key([*known, *named]):
        return []
    whole = [
        name
        for name in candidates
        if structure.is_key([*known, name]) and structure.belongs(known, [], name, apart=sought.unpaired)
        if structure.is_named(name) or "" not in structure.first.labels(name).labels
    ]
    parts = structure.grown([*known, *named], [name for name in candidates if name not in whole], apart=sought.unpaired)
    counters = [name for name in parts if counter_kind(structure.first, name)]
    items = [name for name in parts if name not in counters and _surely_items(structure, name)]
    ids = [name for name in whole if structure.is_named(name) and not counter_kind(structure.first, name)]
    complete = structure.is_key([*known, *named, *parts])
    if (
        ids
        and not named
        and not (items and sought.samples)
        and not (complete and counters and structure.is_grid(parts))
    ):
        return [min(ids, key=structure.levels)]
    if whole and not (named or items or (complete and structure.is_grid(parts))):
        return [min(whole, key=lambda name: (_oddness_as_id(structure, name), structure.levels(name)))]
    if complete and (len(parts) == 1 or any(map(structure.is_named, [*named, *parts])) or structure.is_grid(parts)):
        return parts
    if sought.unit == "dataset" or (structure.first.system is not None and structure.owners > 1):
        return parts
    # Rows that stand side by side are paired as they stand, so a label that many of them share is only a trait.
    return [name for name in parts if name in counters or items or named or not structure.in_one_order(name)]


def _surely_items(structure: Structure, name: str) -> bool:
    """Named so, and with many values of a few rows each: not a few subjects or tasks with many."""
    levels, rows = structure.levels(name), structure.size / structure.owners
    return (named_like_id(name) and levels >= 10) or (
        (named_like_id(name) or named_like_item(name)) and levels**2 >= rows
    )


def _oddness_as_id(structure: Structure, name: str) -> int:
    """Among columns that would each do: a seed or a fold says most, and the id of a run least."""
    if counter_kind(structure.first, name):
        return 3 if labels_a_run(name) else 0
    return 1 if structure.first.is_text(name) else 2


def _own_runs(structure: Structure, key: list[str]) -> list[str]:
    """A seed, a run's name or a rater, which the systems do not share, and which goes through all that the key has."""
    if structure.is_key(key) or structure.first.having("run", "repeat") or structure.owners == 1:
        return []
    runs = [
        name
        for name in structure.candidates()
        if counted_by(name) in _RERUNS or labels_a_run(name) or names_a_rater(name)
    ]
    runs = [name for name in runs if structure.splits(key, name) and structure.is_crossed(key, name)]
    return sorted(runs, key=labels_a_run)[:1]


def _unit(structure: Structure, plain: list[str], key: list[str], sought: Sought) -> str | None:
    """The column of items or data sets among these, unless its values leave a doubt that it is one."""
    if not plain:
        return None
    first = structure.first
    name = max(plain, key=lambda name: (structure.is_named(name), structure.levels(name)))
    levels, others = structure.levels(name), [other for other in key if other not in (name, *first.having("metric"))]
    folds = [other for other in others if other in first.having("fold") or counter_kind(first, other) is Counted.FOLD]
    if sought.unit == "id" and sought.folds and folds and structure.is_crossed(folds, name, 1):
        return None  # It is in every fold, as a data set is and an item is not.
    if named_like_id(name) or (named_like_item(name) and (sought.samples or not others)):
        return name
    if sought.unit == "id" and named_like_time(name) and (_make_a_date([name, *others]) if others else levels > _FEW):
        return name  # Numbered days are items as dates are, and their order is looked into later.
    if set(others).intersection(first.having("group")) and not names_parts(first.levels(name)):
        return name  # It tells apart the items of a group, as a visit does those of a patient.
    if sought.unit == "dataset" and named_like_dataset(name):
        return name
    is_setting = not (first.is_text(name) or named_like_item(name)) and (
        structure.follows(name, [*others, *first.having("metric")])
        or (levels <= _FEW and not structure.counts_up(name))
    )
    few = (
        levels < FEWEST_UNITS
        and sought.unit == "id"
        and not sought.few
        and bool(others or first.system or not structure.is_key([name]))
    )
    return None if is_setting or few or names_parts(first.levels(name)) else name


def _make_a_date(names: list[str]) -> bool:
    """As a year and a month do."""
    return all(phrase_of(name) in CALENDAR for name in names)


def _role_of_counter(structure: Structure, name: str, key: list[str], has_unit: bool, sought: Sought) -> str | None:
    """None where its name is not enough to say what to do with its rows."""
    first, kind = structure.first, counter_kind(structure.first, name)
    if kind is Counted.STEP:
        if structure.follows(name, [other for other in key if other != name]):
            return None if has_unit and sought.unit == "id" else "step"
        # Some tools call the attempts at an item epochs, and the repeats on a data set iterations.
        return "sample" if has_unit and structure.counts_up(name) else None
    if sought.unit == "dataset":
        return {Counted.FOLD: "fold", Counted.ATTEMPT: "sample"}.get(kind or Counted.RUN, "run") if has_unit else None
    if kind is Counted.FOLD:
        if first.having("fold"):
            return None
        return "fold" if sought.folds else "id"
    if names_a_rater(name):
        return None if first.having("rater") else "rater"
    if (has_unit or first.having("group")) and (kind is Counted.ATTEMPT or sought.samples):
        return "sample"
    # Of two counters of runs, one is averaged within the other: their combinations are not independent.
    return "sample" if first.having("run", "repeat") else "run"


def counts_anew(structure: Structure, item: str, within: str) -> bool:
    """Whether the ids start again within each value of another column, whose parts differ in size.

    Parts of one size could as well be the same items under several conditions.
    """
    if structure.numbers(item) is None or structure.first.numbers(within) is not None:
        return False
    return not structure.is_crossed([within], item, 0.9) and structure.counts_up(item)


def _check_settings(structure: Structure, sought: Sought) -> None:
    """Ask about columns that part one system's rows into variants of it."""
    first = structure.first
    key = structure.common(first.having(sought.unit, "step", "metric", "by", "group", "time"))
    counters = structure.common(first.having("run", "repeat", "fold", "sample", "rater"))
    if structure.is_key(key) or (structure.owners == 1 and not first.having("run", sought.unit)):
        return
    scores, ignored = structure.scores(), structure.common(first.having(UNUSED, given=True))
    scored = np.ones(structure.size, dtype=bool) if scores is None else np.isfinite(scores)
    # What only follows a column that the user has set aside is set aside with it.
    cells = combined(structure.owner, structure.codes(*key, *ignored))[scored]
    of_runs = not first.having("id")
    few_runs = of_runs and structure.size <= _FEW * structure.cells(key)
    unexplained = not (structure.is_key([*key, *counters, *ignored]) or sought.samples)
    shared_counter = any(structure.overlap([name]).shared >= 0.5 for name in counters)

    def is_setting(name: str) -> bool:
        if counter_kind(first, name) or numbers_rows(first, name) or labels_a_run(name) or metrics_within(name):
            return False
        if not scored.any() or determines(cells, structure.codes(name)[scored]):
            return False
        repeats = structure.cells([name]) <= structure.size / 2
        if of_runs and (names_a_status(name) or (names_a_setting(name) and (repeats or not first.is_text(name)))):
            return True
        if few_runs and not (shared_counter or first.having("dataset")) and first.is_round(name):
            return not any(map(counted_by, words_of(name)))  # The best epoch is an outcome.
        if unexplained and key and structure.levels(name) < FEWEST_UNITS and structure.is_key([*key, *counters, name]):
            return True
        return structure.is_setting(key, name)

    chosen = [
        name for name in structure.common(first.free) if names_a_setting(name) or (few_runs and first.is_round(name))
    ]
    if settings := list(filter(is_setting, dict.fromkeys([*structure.candidates(), *chosen]))):
        raise variants_differ(structure, settings, key)
