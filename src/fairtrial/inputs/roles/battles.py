"""Which columns of a table of battles hold the two systems, the winner, the groups and the covariates."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.factor import Factor
from fairtrial.core.notices import Notice
from fairtrial.core.options import BattleRoles
from fairtrial.core.questions import Question, advice
from fairtrial.core.results.facts import RoleSource
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.column_names import named_like_id, named_like_time, phrase_of, words_of
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.flags import give_named
from fairtrial.inputs.roles.naming import with_values
from fairtrial.inputs.roles.possible_groups import PossibleGroups, possible_groups_among
from fairtrial.inputs.roles.readings import selections
from fairtrial.inputs.roles.structure import Structure

SIDES = (("left", "right"), ("a", "b"), ("1", "2"), ("first", "second"), ("x", "y"))
_SYSTEMS = re.compile(r"((model|system|sys|player|agent|method|generator|candidate|competitor|item)( name| id)?)?")
_WINNERS = ("winner", "preference", "preferred", "choice", "vote", "verdict", "outcome", "result", "label")
_COUNTS = ("count", "counts", "n", "votes", "battles", "weight")
_GROUPS = re.compile(
    r"(prompt|question|query|instruction|item|task|example|instance|conversation|pair|doc|document|"
    r"worker|voter|judge|annotator|rater|user)( id| no| number| index| idx)?|id"
)


def parted(name: str) -> list[str]:
    """Its words, of which a number is one: model1 has two."""
    return re.sub(r"(?<=[^\W\d])(?=\d)", " ", phrase_of(name)).split()


def paired_columns(table: Table) -> Iterator[tuple[str, str, str]]:
    """Columns whose names differ only in the side, such as model_a and model_b: what they share, and each name."""
    each = {name: parted(name) for name in table.names}
    by_words = {tuple(words): name for name, words in each.items()}
    for left, right in SIDES:
        for name, words in each.items():
            other = by_words.get(tuple(right if word == left else word for word in words))
            if other is not None and other != name:
                yield " ".join(word for word in words if word != left), name, other


def settle_battles(account: Account, flags: BattleRoles) -> tuple[tuple[str, str], list[str]]:
    """Return the columns of the two sides, and those of the winner."""
    give_named(account, {"winner": flags.winner, "group": flags.group, "by": flags.by, "weight": flags.weight}, {})
    give_named(account, {"group": flags.crossed}, {})
    for name in flags.covariate:
        pairs = [pair for stem, *pair in paired_columns(account.table) if stem == phrase_of(name)]
        give_named(account, {}, {"covariate": [name, *(pairs[0] if pairs else ())]})
    sides = _sides(account, flags)
    winners = account.having("winner") or _winner_columns(account, sides)
    for name in winners:
        account.give(name, "winner")
    for name in account.free if flags.weight is None else ():
        if phrase_of(name) in _COUNTS and account.numbers(name) is not None and account.levels(name) != ["1"]:
            raise Question(
                f'"{name}" in {account.name} may say how many battles each row stands for.',
                [advice("says that it does", ("weight", name)), advice("counts each row once", ("ignore", name))],
            )
    if flags.by is None:
        _check_one_question(account, sides)
    return sides, winners


def _check_one_question(account: Account, sides: tuple[str, str]) -> None:
    """Ask about a column, such as a criterion, under each of whose values the same battle was voted on again."""
    structure = Structure([account])
    items = [name for name in (*account.having("group"), *account.free) if _GROUPS.fullmatch(phrase_of(name))]
    for name in account.free:
        if name in items or not account.is_text(name) or not 1 < (levels := len(account.levels(name))) <= 12:
            continue
        for item in items:
            battles = structure.cells([*sides, item])
            crossed = structure.cells([*sides, item, name]) >= 0.95 * levels * battles
            if crossed and structure.is_setting([*sides, item], name):
                raise Question(
                    f"{account.name} has a vote on each battle for each {with_values(account, name)}.",
                    [
                        advice(f"compares within each {name}", ("by", name)),
                        *selections(structure, name),
                        advice("pools them", ("ignore", name)),
                    ],
                )


def _sides(account: Account, flags: BattleRoles) -> tuple[str, str]:
    if (flags.left is None) != (flags.right is None):
        raise InputError("Only one of --left and --right is given. Name both columns, or neither.")
    source: RoleSource = "found" if flags.left is None else "given"
    if flags.left is None or flags.right is None:
        sides = _found_sides(account)
    elif _side_candidates(account) or any(
        name.isdecimal() or account.rows.spelling(name) for name in (flags.left, flags.right)
    ):
        sides = account.table.find(flags.left), account.table.find(flags.right)
    else:
        # No column holds names, so these are the names of the only two systems.
        sides = account.add("left", flags.left), account.add("right", flags.right)
    if sides[0] == sides[1] or (flags.left is not None and flags.left == flags.right):
        raise InputError(f'--left and --right both name "{flags.left}". Name the column of each side.')
    for name, role in zip(sides, ("left", "right"), strict=True):
        account.give(name, role, source)
    return sides


def _side_candidates(account: Account) -> list[tuple[str, str]]:
    """Pairs of columns that are named as two sides are, or else that hold the same names against each other."""
    table = account.table
    found = [(left, right) for stem, left, right in paired_columns(table) if _SYSTEMS.fullmatch(stem)]
    by_phrase = {phrase_of(name): name for name in table.names}
    if "winner" in by_phrase and "loser" in by_phrase:
        found.append((by_phrase["winner"], by_phrase["loser"]))
    if found:
        return found
    labels = {name: set(account.levels(name)) for name in account.free if account.is_text(name)}
    return [
        (left, right)
        for left, right in itertools.combinations(labels, 2)
        if len(labels[left] & labels[right]) >= len(labels[left] | labels[right]) / 3 > 0
        and np.mean(np.equal(account.labels(left).texts(), account.labels(right).texts())) < 0.1
    ]


def _found_sides(account: Account) -> tuple[str, str]:
    if found := _side_candidates(account):
        # Columns such as left and right may hold the two answers, which hardly repeat.
        repeating = (
            pair for pair in found if account.table.column(pair[0])[:2000].astype(str).duplicated().mean() > 0.5
        )
        return next(repeating, found[0])
    raise Question(
        f"No two columns of {account.name} evidently name the systems. If some do, pass --left COLUMN --right COLUMN. "
        "If all its battles are between the same two, give their names so. "
        f"It has: {listing(account.rows.columns, 30)}.",
        [advice("calls the two systems first and second", ("left", "first"), ("right", "second"))],
    )


def _winner_columns(account: Account, sides: tuple[str, str]) -> list[str]:
    """Several are votes on the same battle, as those of a judge who saw it in both orders are."""
    columns = [*account.free, *sides]
    found = [name for usual in _WINNERS for name in columns if phrase_of(name) == usual]
    if found and (len(found) == 1 or phrase_of(found[0]) == "winner"):
        return found[:1]
    for stem, left, right in paired_columns(account.table) if not found else ():
        if "winner" in stem.split() and left in columns:
            if account.is_text(left) and account.cells(left).numeric_share() <= 0.5:
                return [left, right]
            account.give(right, "winner")
            return [left]
    found = found or [name for name in columns if "winner" in words_of(name)]
    if len(found) == 1:
        return found
    names = {*account.levels(sides[0]), *account.levels(sides[1])}
    labels = {name: set(account.levels(name)) for name in account.free if not named_like_id(name)}
    few = [name for name in labels if 1 < len(labels[name]) <= len(account) / 2 and len(labels[name] - names) <= 5]
    raise Question(
        f"Say which column of {account.name} gives the winner: --winner COLUMN. "
        f"It has: {listing(account.rows.columns, 30)}.",
        [advice(f'takes the winner from "{name}"', ("winner", name)) for name in (found or few)[:4]],
    )


def says_which_side(table: Table, column: str, sides: tuple[str, str]) -> bool:
    """Whether the numbers in this column stand for a side, as 0 and 1 do for model_a and model_b in `winner`.

    In a column such as `win` or `result`, they more often say whether the first system won.
    """
    two_alike = any(set(pair) == set(sides) for _, *pair in paired_columns(table))
    return two_alike and phrase_of(column) in _WINNERS and phrase_of(column) not in ("outcome", "result")


def has_sides(account: Account, sides: tuple[str, str], winners: Sequence[str], left_share: Floats) -> bool:
    """Not where the winner is always listed first, where both orders were judged, or with no columns of systems."""
    decided = left_share[np.isfinite(left_share) & (left_share != 0.5)]
    one_side_wins = len(np.unique(decided)) == 1 and len(set(account.levels(sides[0]))) > 1
    return winners[0] not in sides and len(winners) == 1 and account.is_written(*sides) and not one_side_wins


def battle_traits(table: Table, free: Sequence[str], systems: Collection[str]) -> dict[str, Factor]:
    """The columns that may group or date the battles.

    What is said of one side, or names a system, tells of the result and not of where the battle came from.
    """
    import pandas as pd

    of_a_side = {name for _, *pair in paired_columns(table) for name in pair}
    found = {}
    for name in free:
        column = table.column(name)
        if name in of_a_side or (
            column.dtype.kind == "f" and (column.dropna() % 1).any() and not named_like_time(name)
        ):
            continue
        texts = column.astype(str).str.strip()
        codes, labels = pd.factorize(texts.mask(column.isna() | (texts == "")))
        if len(labels) >= 3 and set(systems).isdisjoint(labels):
            found[name] = Factor(codes, list(labels))
    return found


def battle_groups(traits: Mapping[str, Factor]) -> dict[str, PossibleGroups]:
    """With those first that are named like prompts or voters, and of the others the coarser."""
    order = sorted(traits, key=lambda name: (not names_battle_groups(name), len(traits[name].labels)))
    return possible_groups_among({name: traits[name] for name in order}, [])


def names_battle_groups(column: str) -> bool:
    return bool(_GROUPS.fullmatch(phrase_of(column)))


POSITION = "position"


def covariate(table: Table, name: str, notices: list[Notice]) -> Floats:
    """For each battle. It is 0 where the two sides are alike."""
    if name.casefold() == POSITION:
        if POSITION in map(str.casefold, table.names):
            raise InputError(
                f"--covariate {POSITION} means being on the left, but {table.name} also has a column of that name. "
                "Rename the column, and put the system that was shown first on the left."
            )
        return np.ones(len(table))
    pairs = {stem: (left, right) for stem, left, right in paired_columns(table) if stem}
    if name.casefold() in map(str.casefold, table.names):
        values = in_column(table, table.find(name)).numbers()
        if not values.min() < 0 < values.max() and not any(table.find(name) in pair for pair in pairs.values()):
            message = (
                f'"{name}" never changes its sign, so it is no difference between the sides. The strengths are those '
                "at a value of 0. Give the left side's value minus the right side's."
            )
            notices.append(Notice("odd-column", message))
        return values
    if phrase_of(name) not in pairs:
        known = [POSITION, *pairs, *table.names]
        raise InputError(f'--covariate "{name}" is no column of {table.name}. {suggestion(name, known)}')
    left, right = (in_column(table, column) for column in pairs[phrase_of(name)])
    if left.numeric_share() > 0.9:
        return left.numbers() - right.numbers()
    return np.array([len(a) - len(b) for a, b in zip(left.texts(), right.texts(), strict=True)], dtype=float)
