"""What the user's flags say of an input: the roles of the columns that they name, and the rows to leave out."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np

from fairtrial.core.arrays import Bools
from fairtrial.core.errors import InputError, choose, suggestion
from fairtrial.core.options import mentioned, names
from fairtrial.core.wording import listing
from fairtrial.files.outputs.rows import Rows
from fairtrial.files.values.parsing import parse_number
from fairtrial.inputs.roles.account import UNUSED, Account


def give_named(account: Account, required: Mapping[str, Any], optional: Mapping[str, Any]) -> None:
    """Each maps a role to what its flag was given. An `optional` one may be a file or values, and not a column."""
    for role, given in required.items():
        for name in names(given):
            account.give(column_named(account, name, role), role, "given")
    for one, other in itertools.combinations(("system", "value", "step", "dataset"), 2):
        for column in set(account.having(one)).intersection(account.having(other)):
            raise InputError(f'--{one} and --{other} both name "{column}". Name another column with one of them.')
    for role, given in optional.items():
        for column in filter(None, map(account.rows.spelling, mentioned(given))):
            account.give(column, role, "given")


def column_named(account: Account, name: str, flag: str) -> str:
    rows = account.rows
    if rows.table is not None:
        return rows.table.find(name)
    if (spelling := rows.spelling(name)) is None:
        remedy = suggestion(name, rows.columns) if rows.columns else "Give a table that has one, or leave it out."
        raise InputError(f'--{flag} "{name}" is no column of {rows.name}. {remedy}')
    return spelling


def select_rows(account: Account, conditions: Sequence[str], inputs: Sequence[Rows] = ()) -> None:
    """`--where`. Values of one column are alternatives, and all columns must agree.

    A value that is to be left out need only be in one of the `inputs`.
    """
    wanted: dict[str, Bools] = {}
    kept = np.ones(len(account), dtype=bool)
    for condition in conditions:
        column, value, negated = _parsed(account, condition)
        matching = _matching(account, column, value)
        others = (Account(rows) for rows in inputs if negated and column in rows.columns)
        if not matching.any() and not any(_matching(other, column, value).any() for other in others):
            known = account.levels(column)
            raise InputError(f'No row of {account.name} has "{value}" in "{column}". {suggestion(value, known)}')
        if negated:
            kept &= ~matching
        else:
            wanted[column] = wanted.get(column, matching) | matching
        account.give(column, "where", "given", f"{'not ' * negated}{value or 'blank'}")
    kept &= np.all([kept, *wanted.values()], axis=0)
    if not kept.any():
        raise InputError(f"No row of {account.name} meets all of {listing(conditions)}. Leave one out.")
    account.keep(kept)
    for column in account.having("where"):
        # Rows that it still tells apart must be accounted for like any others.
        if len(account.labels(column).labels) > 1:
            account.release(column, "where")


def _parsed(account: Account, condition: str) -> tuple[str, str, bool]:
    """The name of a column may hold an equals sign too, so each is tried."""
    splits = [(condition[:at], condition[at + 1 :]) for at, mark in enumerate(condition) if mark == "="]
    if not splits:
        raise InputError(f'--where "{condition}" names no value. Write COLUMN=VALUE, or COLUMN!=VALUE.')
    known = (split for split in splits if account.rows.spelling(split[0].removesuffix("!").strip()))
    name, value = next(known, splits[0])
    return column_named(account, name.removesuffix("!").strip(), "where"), value.strip(), name.endswith("!")


def _matching(account: Account, column: str, value: str) -> Bools:
    """The value as it is written, or else in another case, or else as the same number."""
    labels, text = account.labels(column), normalize("NFC", value)
    for spelt in (str, str.casefold):
        if (found := np.array([spelt(label) == spelt(text) for label in labels.labels])).any():
            return np.asarray(found[labels.codes])
    numbers, number = account.numbers(column), parse_number(text)
    number = parse_number(text, ",") if number is None else number
    return np.zeros(len(account), dtype=bool) if numbers is None else np.asarray(numbers == number)


def ignore_columns(accounts: Sequence[Account], ignored: Sequence[str]) -> list[str]:
    """Set aside the columns that `--ignore` names, and return its other names, which must be systems'."""
    others = []
    for name in ignored:
        tables = [account for account in accounts if account.rows.table is not None]
        found = [(account, column) for account in tables if (column := account.rows.spelling(name))]
        for account, column in found:
            account.give(column, UNUSED, "given")
        if not found:
            others.append(name)
    return others


def check_kept(accounts: Sequence[Account], kept: Sequence[str]) -> None:
    """`--keep` takes effect only on an input, or on one of several columns that stand side by side."""
    entries = [entry for account in accounts for entry in account.report()]
    compared = [entry.column for entry in entries if entry.role in ("system", "dataset")]
    known = [*filter(None, (account.system_name for account in accounts)), *(compared if compared[1:] else ())]
    for name in kept:
        if name.casefold() in (entry.column.casefold() for entry in entries if entry.column not in known):
            raise InputError(f'--keep "{name}": the columns of {accounts[0].name} are not compared. Leave it out.')
        choose(name, known, "--keep: there is no column or system")


def without_systems(accounts: Sequence[Account], ignored: Sequence[str]) -> list[Account]:
    """The systems of a long table lose their rows, and any other input is left out whole."""
    if not ignored:
        return list(accounts)
    first = accounts[0]
    known = [account.system_name for account in accounts] if first.system is None else first.levels(first.system)
    columns = [] if first.rows.table is None else list(first.rows.columns)
    names = {
        choose(normalize("NFC", name), [*known, *columns], "--ignore: there is no column or system") for name in ignored
    }
    if names.issuperset(known):
        raise InputError("--ignore leaves no system. Leave out fewer.")
    if first.system is None:
        return [account for account in accounts if account.system_name not in names]
    owners = first.labels(first.system)
    first.keep(np.array([label not in names for label in owners.labels])[owners.codes])
    return [first]
