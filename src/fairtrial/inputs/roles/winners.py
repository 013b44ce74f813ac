"""A column of winners, however it is spelled, as the left side's share of each win."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor
from fairtrial.core.notices import Notice
from fairtrial.core.questions import Advice, Question, advice
from fairtrial.core.spelling import label_text
from fairtrial.files.table import Table
from fairtrial.files.values.cells import Cells, in_column
from fairtrial.files.values.column_names import phrase_of, words_of
from fairtrial.inputs.gaps import lacking
from fairtrial.inputs.roles.battles import SIDES, paired_columns, parted, says_which_side

_TIES = {"tie", "tied", "draw", "equal", "same", "both", "neither", "bothbad", "both bad", "both good"}
_NOUNS = ("", "model", "system", "response", "answer", "output", "assistant")


@dataclass(frozen=True, eq=False)
class Winners:
    left_share: Floats
    """NaN where the cell is empty."""
    note: str | None = None
    """How numbers were read."""
    notices: tuple[Notice, ...] = ()


def read_winners(
    table: Table, column: str, sides: tuple[str, str], names: Sequence[str], systems: Ints, votes: Any = None
) -> Winners:
    """`systems` has a row for each side, of positions among the `names`."""
    import pandas as pd

    cells = in_column(table, column)
    if votes is not None:
        return _as_spelled(cells, column, sides, _votes_in(votes))
    flags = next((pair for _, *pair in paired_columns(table) if column in pair), None)
    if flags and cells.numeric_share() > 0.5:
        return _from_flags(table, *(flags if _sides_in(flags[0], sides) != {0} else flags[::-1]))
    raw = table.column(column)
    codes, texts = pd.factorize(raw.astype(str).where(raw.notna(), ""))
    distinct = list(map(label_text, texts))
    spelled = Cells(distinct, lambda at: cells.place(int(np.argmax(codes == at))), cells.decimal)

    known = {name.casefold(): at for at, name in enumerate(names)}
    named = np.array([known.get(normalize("NFC", text).casefold(), -1) for text in distinct])[codes]
    ties = np.array(list(map(_is_tie, distinct)))[codes]
    by_name = np.select([named == systems[0], named == systems[1], ties], [1, 0, 0.5], np.nan)
    by_side, note = _by_side(spelled, column, sides)
    is_open = note is not None and not (_sides_in(column, sides) or says_which_side(table, column, sides))
    by_side = by_side[codes]

    given = ~lacking(spelled, numbers=True)[codes] | ~np.isnan(by_name)
    differ = np.abs(by_name - by_side) > 0
    if not np.isnan(by_name[given]).any():
        if differ.any() and not np.isnan(by_side[given]).any():
            return Winners(by_name, None, (_two_readings(cells, differ, "the name of a system, and not a side"),))
        return Winners(by_name)
    unknown = given & np.isnan(by_name) & np.isnan(by_side)
    if is_open or unknown.any():
        at = int(unknown.argmax())
        cause = (
            f'{cells.place(at)} has the winner "{distinct[codes[at]]:.60}", in a battle of {names[systems[0, at]]} '
            f"against {names[systems[1, at]]}. Write left or right, A or B, a system's name or tie; or say how the "
            "column spells them, with --votes LEFT,RIGHT,TIE."
        )
        if not unknown.any():
            cause = f'Nothing says whose win a 1 in "{column}" of {table.name} is.'
        # Where some cells are known words, the others are mistakes and no code.
        in_words = bool((np.isnan(spelled.parsed()[codes]) & given & ~unknown & ~ties).any())
        raise Question(cause, [] if in_words else _spellings(distinct, sides, shares=not unknown.any()))
    if not np.isnan(by_side[given]).any():
        if differ.any() and np.isnan(by_name[given]).mean() < 0.1:
            return Winners(by_side, note, (_two_readings(cells, differ, "a side, and not the name of a system"),))
        return Winners(by_side, note)

    mixed = np.where(np.isnan(by_name), by_side, by_name)
    if differ.any():
        raise InputError(
            f"{cells.place(int(differ.argmax()))} could name a side or a system, and the column has both. "
            "Write left, right or tie in every row."
        )
    return Winners(mixed, note)


def _spellings(texts: Sequence[str], sides: tuple[str, str], *, shares: bool) -> list[Advice]:
    """Each way to read two or three values. Those that keep the sides in their order come first."""
    values = ["1", "0"] if shares else sorted({text for text in texts if text and not _is_tie(text)})
    if not 1 < len(values) <= 3 or any("," in value for value in values):
        return []
    orders = sorted(itertools.permutations(values), key=lambda order: values.index(order[0]) > values.index(order[1]))
    return [
        advice(
            f'{order[0]} is a win for "{sides[0]}", {order[1]} for "{sides[1]}"'
            + "".join(f", {tie} a tie" for tie in order[2:]),
            ("votes", ",".join(order)),
        )
        for order in orders
    ]


def _votes_in(votes: Any) -> list[str]:
    spelt = [
        label_text(vote)
        for vote in (votes.split(",") if isinstance(votes, str) else np.ravel(np.array(votes, dtype=object)))
    ]
    if not 2 <= len(spelt) == len({vote.casefold() for vote in spelt}) <= 3:
        raise InputError(f"--votes is {votes!r}. Give two or three different values, as LEFT,RIGHT or LEFT,RIGHT,TIE.")
    return spelt


def _as_spelled(cells: Cells, column: str, sides: tuple[str, str], votes: list[str]) -> Winners:
    """Between 0 and 1 as the two wins, a number is a share of one."""
    known = {vote.casefold(): share for vote, share in zip(votes, (1, 0, 0.5), strict=False)}
    texts = Factor.of(map(label_text, cells.values))
    each = [known.get(text.casefold(), 0.5 if _is_tie(text) else np.nan) for text in texts.labels]
    shares = np.array(each, dtype=float)[texts.codes]
    if set(votes[:2]) == {"0", "1"}:
        numbers = cells.parsed() if votes[0] == "1" else 1 - cells.parsed()
        shares = np.where(np.isnan(shares) & (np.abs(numbers - 0.5) <= 0.5), numbers, shares)
    if (unknown := np.isnan(shares) & ~lacking(cells, numbers=True)).any():
        at = int(unknown.argmax())
        raise InputError(
            f'{cells.place(at)} has the winner "{texts[at]:.60}", which --votes does not name. Add it, or mend it.'
        )
    return Winners(shares, f'In "{column}", {votes[0]} means that "{sides[0]}" won.')


def _is_tie(text: str) -> bool:
    return (
        re.fullmatch(r"(?i)=|\W*[AB] ?= ?[AB]\W*", text) is not None
        or phrase_of(text) in _TIES
        or words_of(text)[:1] == ["tie"]
    )


def _ahead(text: str) -> str:
    """Of a verdict such as A>B or [[B>>A]], the side that won."""
    found = re.fullmatch(r"(?i)\W*([AB]) ?(>+|<+) ?([AB])\W*", text)
    return text if found is None else found[1 if ">" in found[2] else 3]


def _side_words(sides: tuple[str, str]) -> dict[str, int]:
    """1 for each word that means the left side, and 0 for the right. The names of their columns have the last say."""
    left, right = (set(parted(side)) for side in sides)
    usual = {word: share for words in SIDES for word, share in zip(words, (1, 0), strict=True)}
    return usual | dict.fromkeys(left - right, 1) | dict.fromkeys(right - left, 0)


def _sides_in(name: str, sides: tuple[str, str]) -> set[int]:
    return {share for word, share in _side_words(sides).items() if word in parted(name)}


def _by_side(spelled: Cells, column: str, sides: tuple[str, str]) -> tuple[Floats, str | None]:
    words = {
        f"{noun} {word}".strip(): share
        for word, share in _side_words(sides).items()
        for noun in _NOUNS
        if noun or not word.isdecimal()
    }
    words |= {" ".join(parted(side)): share for side, share in zip(sides, (1, 0), strict=True)}
    shares = np.array(
        [0.5 if _is_tie(text) else words.get(" ".join(parted(_ahead(text))), np.nan) for text in spelled.values],
        dtype=float,
    )
    numbers = spelled.parsed()
    numeric = (numbers >= 0) & (numbers <= 1)
    if not numeric.any():
        return shares, None
    if len(mentioned := _sides_in(column, sides)) > 1:
        raise InputError(
            f'The name "{column}" has both sides in it, so its numbers could be for either. '
            "Rename it to left_wins or right_wins."
        )
    of_left = mentioned == {1}
    note = f'In "{column}", 1 means that "{sides[0 if of_left else 1]}" won.'
    return np.where(numeric, numbers if of_left else 1 - numbers, shares), note


def _from_flags(table: Table, left: str, right: str) -> Winners:
    """A column for each side, as winner_model_a and winner_model_b are. Neither or both is a tie."""
    flags = [in_column(table, name) for name in (left, right)]
    for cells in flags:
        if (odd := ~(np.abs(cells.parsed() - 0.5) <= 0.5) & ~lacking(cells, numbers=True)).any():
            at = int(odd.argmax())
            raise InputError(
                f'{cells.place(at)} has "{cells.values[at]}". Write 1 where that side won and 0 elsewhere, '
                "or name another column with --winner."
            )
    return Winners((1 + flags[0].parsed() - flags[1].parsed()) / 2)


def _two_readings(cells: Cells, differ: Bools, taken: str) -> Notice:
    at = int(differ.argmax())
    return Notice(
        "winner-guessed",
        f'{cells.place(at)}: "{cells.values[at]}" was taken for {taken}. If that is wrong, so are the verdicts. '
        "Write left and right, or rename the systems.",
    )
