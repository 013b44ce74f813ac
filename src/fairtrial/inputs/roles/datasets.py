"""Which columns of a table of scores on many data sets are its systems, and which names the data set."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import ScoreRoles, mentioned
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.tables.find_header import unnamed_systems
from fairtrial.files.tables.summary_rows import without_summary_rows
from fairtrial.files.values.cells import blank, in_column
from fairtrial.files.values.column_names import (
    Counted,
    counted_by,
    named_like_counter,
    named_like_id,
    named_like_summary,
    phrase_of,
    statistic_named,
)
from fairtrial.inputs.roles.odd_columns import without_odd_columns

_DATASET_NAMES = {"dataset", "data set", "datasets", "data", "task", "benchmark", "name", "dataset name"}


@dataclass(frozen=True, eq=False)
class ScoreColumns:
    table: Table
    """Without its summary rows."""
    dataset: str | None
    """None where only its place tells a row's data set."""
    values: Sequence[str]
    """In a wide table, one for each system."""
    system: str | None
    notices: Sequence[Notice]


def score_roles(table: Table, flags: ScoreRoles) -> ScoreColumns:
    if flags.system is None and flags.value is None:
        return _of_wide_table(table, flags)
    table = without_summary_rows(table, naming=list(map(table.find, mentioned(flags.dataset))))
    needed = {"--system": flags.system, "--dataset": flags.dataset, "--value": flags.value}
    if lacking := [flag for flag, column in needed.items() if column is None]:
        raise InputError(
            f"A long table needs {' and '.join(lacking)} too. {table.name} has: {listing(table.names, 30)}."
        )
    dataset, system, value = map(table.find, (flags.dataset, flags.system, flags.value))
    return ScoreColumns(table, dataset, [value], system, [*table.notices, *_not_data_sets(table, [dataset])])


def _of_wide_table(table: Table, flags: ScoreRoles) -> ScoreColumns:
    taken = set(map(table.find, mentioned(flags.ignore, flags.by)))
    columns = [name for name in table.names if name not in taken]
    words = [
        name
        for name in columns
        if in_column(table, name).numeric_share() < 0.5 and not all(map(blank, table.column(name)))
    ]
    label: str | None
    if flags.dataset is not None:
        label = table.find(flags.dataset)
    else:
        usual = [name for name in columns if phrase_of(name) in _DATASET_NAMES]
        label = next(iter(usual + words + list(filter(named_like_id, columns))), None)
    table = without_summary_rows(table, naming=[label] if label else None)
    # Remarks beside one row for each data set are harmless; with repeated data sets they may be the systems' names.
    others = [name for name in words if name != label]
    if others and not (label and table.column(label).is_unique and len(columns) - len(words) > 1):
        raise InputError(
            f'{table.name}: column "{others[0]}" holds no scores. '
            "For a long table name --system, --dataset and --value; otherwise --ignore it."
        )
    aside = [
        name
        for name in columns
        if name != label and (name in others or named_like_id(name) or named_like_counter(name) or _sums_up(name))
    ]
    notices = list(table.notices)
    if aside:
        notices.append(Notice("ignored-column", f"{table.name}: not taken as systems: {listing(aside)}."))
    systems, odd = without_odd_columns(table, [name for name in columns if name != label and name not in aside])
    notices += [*odd, *unnamed_systems(table), *_not_data_sets(table, [label] if label else columns)]
    return ScoreColumns(table, label, systems, None, notices)


def _not_data_sets(table: Table, naming: list[str]) -> list[Notice]:
    """Folds and seeds of one data set are no evidence about others."""
    counters = [name for name in naming if counted_by(name) and in_column(table, name).numeric_share() > 0.5]
    counters += [name for name in naming if counted_by(name) is Counted.FOLD and "fold" in name.casefold()]
    if not counters:
        return []
    name = min(counters, key=lambda counter: counted_by(counter) is not Counted.FOLD)
    opening = f'Each "{name}" was taken as a data set of its own.'
    if counted_by(name) is Counted.FOLD:
        remedy = f"For the folds of one data set that is too eager: use compare with --fold {name}."
        return [Notice("folds-suspected", f"{opening} {remedy}")]
    return [Notice("repeated-items", f"{opening} For runs on one data set, use compare with --run {name}.")]


def _sums_up(name: str) -> bool:
    """TIES and the sum rule are systems, so such columns must show it in their values."""
    return named_like_summary(name) and statistic_named(name) != "tally" and name.casefold() != "sum"
