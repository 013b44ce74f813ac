"""Which columns of a table of battles hold the two systems, the winner, the groups and the covariates."""

import re
from collections.abc import Iterator
from shlex import quote

import numpy as np

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.notices import Notice
from fairtrial.core.options import BattleRoles
from fairtrial.core.wording import listing
from fairtrial.files.table import Table
from fairtrial.files.values.cells import in_column
from fairtrial.files.values.column_names import phrase_of, words_of

SIDES = (("left", "right"), ("a", "b"), ("1", "2"), ("first", "second"), ("x", "y"))
_SYSTEMS = re.compile(r"((model|system|sys|player|agent|method|generator|candidate|competitor|item)( name| id)?)?")
_WINNERS = ("winner", "preference", "preferred", "choice", "vote", "verdict", "outcome", "result", "label")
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


def system_columns(table: Table, roles: BattleRoles) -> tuple[str, str]:
    if roles.left is not None and roles.right is not None:
        left, right = table.find(roles.left), table.find(roles.right)
        if left == right:
            raise InputError(f'--left and --right both name "{left}". Name the column of each side.')
        return left, right
    if roles.left is not None or roles.right is not None:
        raise InputError("Only one of --left and --right is given. Name both columns, or neither.")
    found = [(left, right) for stem, left, right in paired_columns(table) if _SYSTEMS.fullmatch(stem)]
    by_phrase = {phrase_of(name): name for name in table.names}
    if "winner" in by_phrase and "loser" in by_phrase:
        found.append((by_phrase["winner"], by_phrase["loser"]))
    if not found:
        raise InputError(
            f"Say which columns of {table.name} name the two systems: --left COLUMN --right COLUMN. "
            f"It has: {listing(table.names, 30)}."
        )
    # Columns such as left and right may hold the two answers, which hardly repeat.
    return next(
        (pair for pair in found if table.column(pair[0])[:2000].astype(str).duplicated().mean() > 0.5), found[0]
    )


def winner_column(table: Table, named: str | None) -> str:
    if named is not None:
        return table.find(named)
    found = [name for usual in _WINNERS for name in table.names if phrase_of(name) == usual]
    found = found[:1] if found and phrase_of(found[0]) == "winner" else found
    found = found or [left for stem, left, _ in paired_columns(table) if "winner" in stem.split()]
    found = found or [name for name in table.names if "winner" in words_of(name)]
    if len(found) != 1:
        raise InputError(
            f"Say which column of {table.name} gives the winner: --winner COLUMN. It has: {listing(table.names, 30)}."
        )
    return found[0]


def suspected_groups(table: Table, taken: set[str]) -> Iterator[Notice]:
    counts = {
        name: table.column(name).astype(str).nunique()
        for name in table.names
        if name not in taken and _GROUPS.fullmatch(phrase_of(name))
    }
    # The fewest groups leave the most uncertainty, so they come first.
    if found := sorted((name for name in counts if 1 < counts[name] < 0.9 * len(table)), key=counts.__getitem__):
        columns = listing((f'"{name}" ({counts[name]:,} values)' for name in found), 3)
        yield Notice(
            "groups-suspected",
            f"Battles count as independent, but they share {columns}. Verdicts may be too eager. "
            f"Pass --group {quote(found[0])}.",
        )


def suspected_counts(table: Table, taken: set[str]) -> Iterator[Notice]:
    for name in table.names:
        if name not in taken and phrase_of(name) in ("count", "counts", "n", "votes", "battles", "weight"):
            yield Notice(
                "odd-column",
                f'Each row counts as one battle, whatever "{name}" says. '
                f"If it is the number of votes, pass --weight {quote(name)}.",
            )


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
