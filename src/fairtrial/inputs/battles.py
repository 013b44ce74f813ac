"""A table of battles as arrays."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError, choose
from fairtrial.core.factor import Factor, combined, occurrences
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.core.options import ArenaOptions, columns_in, mentioned
from fairtrial.core.questions import Question, advice
from fairtrial.core.results.facts import ColumnRole
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted
from fairtrial.files.outputs.registry import TABLE
from fairtrial.files.outputs.rows import Rows, rows_of_table
from fairtrial.files.table import Table
from fairtrial.files.tables.formats import read_table
from fairtrial.files.values.cells import checked_weights, in_column
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.battles import battle_groups, battle_traits, covariate, has_sides, settle_battles
from fairtrial.inputs.roles.flags import ignore_columns, select_rows
from fairtrial.inputs.roles.possible_groups import PossibleGroups
from fairtrial.inputs.roles.possible_times import possible_times_among
from fairtrial.inputs.roles.winners import Winners, read_winners


@dataclass(frozen=True, eq=False)
class Battles:
    source: str
    names: list[str]
    left: Ints
    right: Ints
    left_share: Floats
    """1 where the left side won, and 0.5 for a tie."""
    covariates: dict[str, Floats]
    group: str | None
    groups: Ints | None
    has_sides: bool
    """False where the columns are the winner's and the loser's, or a battle was judged in both orders."""
    note: str | None
    notices: tuple[Notice, ...]
    level: Factor | None = None
    """Of `--by`."""
    roles: tuple[ColumnRole, ...] = ()
    ignored: tuple[str, ...] = ()
    """The systems that were left out."""
    as_win_rates: bool = False
    """Two systems are to be compared by their win rates, even if they have finite strengths."""
    crossed: Mapping[str, Ints] = dataclasses.field(default_factory=dict)
    """A second `--group`, with a code for each of all battles."""
    traits: Mapping[str, PossibleGroups] = dataclasses.field(default_factory=dict)
    """Likewise the columns without a role, by which the battles may cluster."""
    times: Sequence[tuple[str, Ints]] = ()
    """Those that may date them, with the rank of each of all battles in time."""
    rows: Ints | None = None
    """Which of all battles these are, if not all."""

    def __len__(self) -> int:
        return len(self.left)

    @property
    def pair_of_each(self) -> Ints:
        """A number for the two systems of each battle, whichever is on the left."""
        return self.pair_number(self.left, self.right)

    def pair_number(self, a: Ints | int, b: Ints | int) -> Ints:
        return np.asarray(np.minimum(a, b) * len(self.names) + np.maximum(a, b))

    @property
    def unit_of_each(self) -> Ints:
        """What is independent: each battle's group, or else the battle itself."""
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def places_among_all(self) -> Ints:
        return np.arange(len(self)) if self.rows is None else self.rows

    def regrouped(self, groups: Ints | None) -> "Battles":
        return dataclasses.replace(self, groups=groups)

    def take(self, rows: Ints) -> "Battles":
        """With only the systems and groups that these battles have."""
        present, sides = np.unique([self.left[rows], self.right[rows]], return_inverse=True)
        left, right = sides.reshape(2, -1)
        return dataclasses.replace(
            self,
            names=[self.names[at] for at in present],
            left=left,
            right=right,
            left_share=self.left_share[rows],
            covariates={name: values[rows] for name, values in self.covariates.items()},
            groups=None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1],
            level=self.level and self.level.take(rows),
            rows=self.places_among_all[rows],
        )


def open_battles(given: Any, options: ArenaOptions) -> Rows:
    roles = options.roles
    named = mentioned(
        roles.left,
        roles.right,
        roles.winner,
        roles.group,
        roles.crossed,
        roles.by,
        roles.weight,
        columns_in(roles.where),
    )
    reading = dataclasses.replace(options.reading, expected=(*named, "winner"), packs_cells=True)
    return rows_of_table(read_table(given, reading), TABLE)


def load_battles(rows: Rows, options: ArenaOptions) -> Battles:
    roles, account = options.roles, Account(rows)
    select_rows(account, roles.where)
    ignored = ignore_columns([account], roles.ignore)
    sides, columns = settle_battles(account, roles)
    table = account.table
    codes, names = _coded(table, sides, "system")
    if ignored:
        table = _without_systems(table, codes, names, ignored)
        codes, names = _coded(table, sides, "system")
    _check_spellings(table, names)
    check_limit("systems", len(names), table.name, "Check --left and --right")
    winners = _together([read_winners(table, name, sides, names, codes, roles.votes) for name in columns], columns)
    notices = [*table.notices, *winners.notices]
    counts = np.ones(len(table), dtype=np.intp) if roles.weight is None else _counts(table, table.find(roles.weight))
    kept = _kept(table, codes, counts, np.isnan(winners.left_share), options, notices)
    table = table if kept.all() else table.without_rows(np.flatnonzero(~kept).tolist())
    present, codes = np.unique(codes[:, kept], return_inverse=True)
    left, right = codes.reshape(2, -1)

    group, crossed = (None if name is None else table.find(name) for name in (roles.group, roles.crossed))
    covariates = {name: covariate(table, name, notices) for name in dict.fromkeys(roles.covariate)}
    level = None
    if roles.by is not None:
        (of_rows,), labels = _coded(table, [table.find(roles.by)], "--by value")
        level = Factor(of_rows, labels)
    traits = battle_traits(table, account.free, names)
    battles = Battles(
        source=table.name,
        names=[names[at] for at in present],
        left=left,
        right=right,
        left_share=winners.left_share[kept],
        covariates=covariates,
        group=group,
        groups=None if group is None else _groups(table, group),
        has_sides=has_sides(account, sides, columns, winners.left_share),
        note=winners.note,
        notices=tuple(notices),
        level=level,
        roles=tuple(account.report()),
        ignored=tuple(ignored),
        crossed={} if crossed is None else {crossed: _groups(table, crossed)},
        traits=battle_groups(traits),
        times=list(possible_times_among(traits, options.reading)),
    )
    return battles if roles.weight is None else _repeated(battles, counts[kept])


def _groups(table: Table, column: str) -> Ints:
    (groups,), labels = _coded(table, [column], "group")
    if len(labels) == 1:
        raise InputError(
            f'Every battle is in one group, "{labels[0]}", so nothing shows how groups vary. '
            "Group more finely, or leave out --group."
        )
    return np.asarray(groups)


def _together(each: Sequence[Winners], columns: Sequence[str]) -> Winners:
    """Votes on one battle are not independent, so their mean is its outcome."""
    if len(each) == 1:
        return each[0]
    note = f"Each battle counts as the mean of {' and '.join(columns)}."
    notices = tuple(notice for winners in each for notice in winners.notices)
    return Winners(np.mean([winners.left_share for winners in each], axis=0), note, notices)


def _counts(table: Table, column: str) -> Ints:
    """How many battles each row stands for."""
    cells = in_column(table, column)
    counts = checked_weights(cells.numbers(), cells.place)
    if len(broken := np.flatnonzero(counts % 1)):
        raise InputError(
            f"{cells.place(broken[0])} has {counts[broken[0]]:g}, and --weight is how many battles a row stands for. "
            "Give whole numbers."
        )
    check_limit("battles", counts.sum(), f'"{column}" in {table.name}', "Check --weight")
    return counts.astype(np.intp)


def _repeated(battles: Battles, counts: Ints) -> Battles:
    """With a row for each battle.

    Where rows that stand for several battles have outcomes such as 0.4, these are win rates. Copies of a rate would
    show no chance, so each becomes wins and losses, and one battle has what is left over.
    """
    rows = np.repeat(np.arange(len(counts)), counts)
    each = dataclasses.replace(
        battles.take(rows),
        rows=None,
        crossed={name: codes[rows] for name, codes in battles.crossed.items()},
        traits={name: groups.take(rows) for name, groups in battles.traits.items()},
        times=[(name, ranks[rows]) for name, ranks in battles.times],
    )
    if not _has_win_rates(battles, counts):
        return each
    wins = (battles.left_share * counts).round(9)[rows]
    return dataclasses.replace(each, left_share=(wins - occurrences(rows)).clip(0, 1))


def _has_win_rates(battles: Battles, counts: Ints) -> bool:
    """The number 0.5 is a rate too where two systems have no row of wins, since all their battles will not be ties."""
    shares, several = battles.left_share, counts > 1
    if not np.isin(shares[several], (0, 0.5, 1)).all():
        return True
    pairs = combined(np.minimum(battles.left, battles.right), np.maximum(battles.left, battles.right))
    only_halves = ~np.isin(pairs, pairs[shares != 0.5])
    return battles.note is not None and bool(only_halves[several].any())


def _coded(table: Table, columns: Sequence[str], what: str) -> tuple[Ints, list[str]]:
    """A row of codes for each column, and the sorted labels that they share."""
    import pandas as pd

    try:
        codes, distinct = pd.factorize(np.concatenate([table.column(name).to_numpy(object) for name in columns]))
    except TypeError:
        raise InputError(f'{table.name} has lists in "{columns[0]}". Give one {what} for each battle.') from None
    # The code of a missing value is -1, which picks the last of these.
    texts = [
        *(normalize("NFC", value.strip()) if isinstance(value, str) else label_text(value) for value in distinct),
        "",
    ]
    labels = sorted(set(texts) - {""})
    places = {label: at for at, label in enumerate(labels)}
    found = np.array([places.get(text, -1) for text in texts])[codes].reshape(len(columns), -1)
    if (found < 0).any():
        row, column = np.argwhere(found.T < 0)[0]
        raise InputError(f'{table.place(row)}, column "{columns[column]}" has no {what}. Every battle needs one.')
    return found, labels


def _check_spellings(table: Table, names: Sequence[str]) -> None:
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(normalize("NFKC", name).casefold(), name)) != name:
            raise InputError(f'{table.name} has both "{other}" and "{name}". Spell them alike, or rename one.')


def _without_systems(table: Table, codes: Ints, names: list[str], ignore: Sequence[str]) -> Table:
    ignored = [names.index(choose(name, names, "--ignore: there is no column or system")) for name in ignore]
    rows = np.flatnonzero(np.isin(codes, ignored).any(axis=0))
    if len(rows) == len(table):
        raise InputError(f"--ignore leaves no battle in {table.name}. Leave out fewer systems.")
    return table.without_rows(rows.tolist())


def _kept(
    table: Table, codes: Ints, counts: Ints, undecided: Bools, options: ArenaOptions, notices: list[Notice]
) -> Bools:
    kept = counts > 0
    undecided = undecided & kept
    if undecided.any() and options.missing != "drop":
        raise Question(
            f"{table.place(int(undecided.argmax()))} has no winner. Write one, or tie.",
            [advice("leaves out such battles", ("missing", "drop"))],
        )
    for odd, why in ((undecided, "without a winner"), (codes[0] == codes[1], "of a system against itself")):
        if len(rows := np.flatnonzero(odd & kept)):
            message = (
                f"Left out: {counted(int(counts[rows].sum()), 'battle')} {why}, the first at {table.place(rows[0])}."
            )
            notices.append(Notice("dropped-items", message))
            kept = kept & ~odd
    if (left := int(counts[kept].sum())) < 2:
        raise InputError(f"{table.name} leaves {counted(left, 'battle')}. A comparison needs at least two.")
    return kept
