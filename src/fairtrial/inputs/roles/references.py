"""The true values: which inputs or columns `--ref` names, and the question where it seems to have been forgotten."""

import dataclasses
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.options import Named, OutputRoles
from fairtrial.core.questions import Advice, Question, advice, for_each
from fairtrial.core.wording import listing
from fairtrial.files.outputs.from_python import indexed_by_id, references_in, rows_of_values
from fairtrial.files.outputs.read import read_reference
from fairtrial.files.outputs.rows import OUTPUT, Rows
from fairtrial.files.paths import exists, is_path
from fairtrial.files.values.column_names import counted_by, named_like_system, phrase_of, words_of
from fairtrial.inputs.item_attributes import unknown
from fairtrial.inputs.observations import ColumnRoles, Observations, SettledRoles
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.gathered import gathered, stands_for_several
from fairtrial.inputs.roles.naming import quoted, says_what_a_row_is
from fairtrial.inputs.roles.pairing import usual_id

# The surest first.
_TRUTHS = (
    re.compile(
        r"((y|label|class) )?((ground ?)?truth|gt|gold|true|actuals?)( (labels?|class|values?|answer|y|target))?"
    ),
    re.compile(r"((y|test|val|dev|correct) )?(labels?( ids)?|targets?|obs|observed)|y( ?(true|test|val))?|actual \w+"),
    re.compile(r"reference|ref|class|expected|measured|outcome|answer"),
)
_PREDICTION = re.compile(r"(y?pred(s|ict|icted|ictions?)?|y?hat|forecast)\d*")
_MAYBE_PREDICTION = re.compile(r"(prob(s|a|as|ability|abilities)?|logits?|outputs?)\d*")
_SCORE = re.compile(r"scores?|correct|acc|accuracy|err|errors?|loss|log|time|f1|auc|r?mse|mae")
_DURATION = re.compile(r"(time|duration|survival|days|months|years)$|^t$")
_EVENT = re.compile(r"(is )?(event( observed)?|(right )?(cens|censor(ed|ing|ship)?|cnsr)|death|dead|died)")
_REFERENCE_NAMES = re.compile(r"ref(erence)?s?|gold|label|target|truth|y true|answers?")


def likeliest_truth(names: Iterable[str]) -> str | None:
    spelt = {name: phrase_of(name) for name in names if not _has(_PREDICTION, name)}
    return next((name for kind in _TRUTHS for name, words in spelt.items() if kind.fullmatch(words)), None)


def _has(word: re.Pattern[str], name: str) -> bool:
    return any(map(word.fullmatch, words_of(name)))


def _truth_among(systems: Sequence[str], kept: Sequence[str]) -> str | None:
    # Among single letters with an x, a y is only the next one.
    if len(systems) < 2 or (all(len(name) == 1 for name in systems) and "x" in map(str.casefold, systems)):
        return None
    return likeliest_truth(name for name in systems if name.casefold() not in map(str.casefold, kept))


def _as_a_system(truth: str, place: str, as_reference: Sequence[Advice]) -> Question:
    return Question(
        f'"{truth}"{place} seems to hold the true values, and a reference is no system. Name it with --ref.',
        [
            *as_reference,
            advice("takes the others for scores", ("ignore", truth)),
            advice("takes it for a system", ("keep", truth)),
        ],
    )


def check_no_truth_among(account: Account, columns: Sequence[str], kept: Sequence[str]) -> None:
    """Of a wide table. Where predictions are numbers, nothing but a name tells them from scores."""
    if (truth := _truth_among(columns, kept)) is not None:
        raise _as_a_system(truth, f" in {account.name}", [advice("scores the others against it", ("ref", truth))])
    free = [name for name in columns if name not in kept]
    ends = dict.fromkeys(word for name in free for word in (*words_of(name)[:1], *words_of(name)[-1:]))
    for stem in (word for word in ends if likeliest_truth([word]) and stands_for_several(word, free)):
        own = [name for name in free if stem in words_of(name)]
        raise Question(
            f"{quoted(own)} in {account.name} seem to hold the true values of several targets.",
            [
                advice("scores the others against them", ("ref", stem)),
                advice("takes them for systems", *for_each("keep", own)),
            ],
        )


def check_no_event_in(account: Account, kept: Sequence[str], *, judged: bool) -> None:
    """Beside times, a column that marks events says that the others are censored, and no true times."""
    times = [name for name in (account.having("ref") if judged else account.free) if _DURATION.search(phrase_of(name))]
    for name in account.free if times else ():
        is_named = _EVENT.fullmatch(phrase_of(name)) or (judged and phrase_of(name) == "status")
        is_odd = is_named or (judged and _could_pass_for_a_system(account, name, times[0]))
        if is_odd and name not in kept and len(account.levels(name)) == 2 and account.numbers(times[0]) is not None:
            reference = [] if judged else [("ref", times[0])]
            readings = {f"{name}={value}": f"takes {value} for an event" for value in sorted(account.levels(name))}
            is_plain = set(map(str.casefold, account.levels(name))) in ({"0", "1"}, {"false", "true"}, {"no", "yes"})
            if is_plain and not re.search("cens|cnsr|alive|surviv", phrase_of(name)):
                readings = {name: "takes the outputs for risks of that event"}
            raise Question(
                f'"{name}" in {account.name} seems to say whether the event at "{times[0]}" was observed.',
                [
                    *(advice(words, *reference, ("event", event)) for event, words in readings.items()),
                    advice("leaves it out", ("ignore", name)),
                ],
            )


def _could_pass_for_a_system(account: Account, name: str, time: str) -> bool:
    """In a wide table, a column of 0 and 1 would be taken for predicted times."""
    names = account.rows.columns
    if account.having("system", "value") or any(named_like_system(one) or _has(_PREDICTION, one) for one in names):
        return False
    is_trait = re.match("(is|has) ", phrase_of(name)) or counted_by(name)
    return not is_trait and set(account.levels(name)) == {"0", "1"} and len(account.levels(time)) > 2


def check_no_truth_in(accounts: Sequence[Account], kept: Sequence[str]) -> None:
    """Of several inputs, of which one may be the references."""
    by_name = {account.system_name: account for account in accounts}
    if (truth := _truth_among(list(by_name), kept)) is not None:
        path = by_name[truth].name
        scored = advice("scores the others against it", ("ignore", truth), ("ref", path))
        raise _as_a_system(truth, "", [scored] if exists(path) else [])


def about_predictions(account: Account) -> list[Notice]:
    """Values that are named as predictions are. Where the truth stands beside them, that is a question."""
    truth = likeliest_truth(account.free)
    rows = [name for name in account.free if account.cells(name).nested]
    if (
        rows
        and len(account.values) == 1
        and not account.having("value", given=True)
        and likeliest_truth(account.values)
    ):
        raise Question(
            f'"{account.values[0]}" in {account.name} seems to hold the true values, and {quoted(rows)} the outputs.',
            [
                advice("scores the outputs against it", ("ref", account.values[0])),
                advice("takes it for scores", ("value", account.values[0])),
            ],
        )

    def predicts(name: str) -> bool:
        if _has(_SCORE, name):
            return False
        if _has(_PREDICTION, name) or (not account.systems and name.casefold() == "label"):
            return True
        return truth is not None and _has(_MAYBE_PREDICTION, name)

    if (name := next(filter(predicts, account.values), None)) is None:
        return []
    if truth is not None:
        raise Question(
            f'"{name}" in {account.name} seems to hold predictions, and "{truth}" the true values.',
            [advice("scores them against it", ("ref", truth)), advice("takes them for scores", ("ignore", truth))],
        )
    message = f'The values of "{name}" were taken as scores. If they are predictions, name the true values with --ref.'
    return [Notice("reference-suspected", message)]


def reference_roles(rows: Rows, flags: OutputRoles) -> ColumnRoles:
    """A table of references has an id, if any, and one other column or the one that `--value` names."""
    if rows.table is None:
        return ColumnRoles({key: key for key in rows.values})
    account = Account(rows)
    ids = [name for name in map(rows.spelling, flags.id) if name]
    ids = ids if ids and len(ids) == len(flags.id) else usual_id(account)
    free = [name for name in rows.columns if name not in ids]
    named = [name for name in map(rows.spelling, flags.value) if name]
    usual = [name for name in free if _REFERENCE_NAMES.fullmatch(phrase_of(name))]
    others = [name for name in free if not says_what_a_row_is(account, name)]
    for candidates in (named, usual, free, others):
        if len(candidates) == 1:
            return ColumnRoles({OUTPUT: candidates[0]}, id=tuple(ids))
    raise InputError(
        f'Call the column of references in {rows.name} "reference", or name it with --value. '
        f"It has: {listing(free, 30)}."
    )


def with_references(found: Observations) -> SettledRoles:
    """`--ref` names columns of the systems' table, files, or values from Python."""
    first, options = found.origins[0], found.roles.options
    given = options.roles.reference
    if given is None:
        return found.roles
    if first.is_log:
        raise InputError(f"{first.name} is a log with scores of its own. Leave out --ref.")

    def names_something(entry: Any) -> bool:
        return isinstance(entry, os.PathLike | Named) or (
            isinstance(entry, str) and (first.has(entry) or exists(entry))
        )

    def opened(path: Any) -> Rows:
        if first.source.columns and not exists(str(path)):
            raise unknown("ref", str(path), first.source.columns, first.name)
        return gathered(read_reference(path, first.source, options), options.roles)

    several = isinstance(given, list | tuple) and len(given) > 0 and all(map(names_something, given))
    if is_path(given) or several:
        entries = list(given) if several else [given]
        columns = [entry for entry in entries if first.has(entry)]
        apart = [opened(entry) for entry in entries if entry not in columns]
    else:
        columns, streams = [], references_in(indexed_by_id(given, options.reading), found.cells(0))
        apart = [
            rows_of_values("reference" if len(streams) == 1 else f"reference {at}", stream)
            for at, stream in enumerate(streams, 1)
        ]
    references = [(rows, reference_roles(rows, options.roles)) for rows in apart]
    return dataclasses.replace(found.roles, reference_columns=columns, references=references)
