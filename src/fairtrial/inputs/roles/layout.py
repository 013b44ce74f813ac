"""Where one table has its systems and its values: a column for each system, or a column that names them."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor
from fairtrial.core.questions import Question, advice, for_each
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import listing
from fairtrial.files.tables.find_header import unnamed_systems
from fairtrial.files.values.column_names import (
    labels_a_run,
    named_like_counter,
    named_like_dataset,
    named_like_id,
    named_like_item,
    named_like_row_label,
    named_like_summary,
    named_like_system,
    names_a_setting,
    names_a_status,
    names_the_metric,
    phrase_of,
    without_namespace,
    words_of,
)
from fairtrial.files.values.lists import SEPARATORS, first_filled, parts_of, unbracketed, width_of
from fairtrial.files.values.parsing import MISSING_NUMBER, bare_score, is_date, is_number
from fairtrial.files.values.spreads import spread_in
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import (
    are_resamples,
    counter_kind,
    numbers_rows,
    quoted,
    says_what_a_row_is,
    with_values,
)
from fairtrial.inputs.roles.odd_columns import named_like_setting, names_a_spread, unlike_columns, without_odd_columns
from fairtrial.inputs.roles.references import check_no_truth_among, likeliest_truth
from fairtrial.inputs.roles.siblings import melt_metrics, melt_numbered, named_system
from fairtrial.inputs.roles.structure import Structure
from fairtrial.inputs.roles.trackers import give_declared
from fairtrial.metrics.score_names import (
    is_of_training,
    names_a_cost,
    qualities_within,
    shared_name,
    stated_way,
    way_of,
)

_OUTPUT_NAMES = re.compile(r"pred(iction|icted)?s?|y pred|outputs?|hyp(othesis)?|response")
_BELIEF_NAMES = re.compile(r"logits?|prob(s|as?|abilities)?")
_SCORE_NAMES = re.compile(r"scores?|correct|value")
_OUTCOME_NAMES = re.compile(r"passed|reward|success|resolved")
_PASSES = dict.fromkeys(("pass", "passed", "correct"), 1.0) | dict.fromkeys(
    ("fail", "failed", "incorrect", "wrong"), 0.0
)
_YES_OR_NO = {"yes": 1.0, "no": 0.0}
_FEW_SYSTEMS = 30


@dataclass(frozen=True)
class Expected:
    """What the command and its flags say of a table, beyond the roles of single columns."""

    alone: bool = True
    """It is the only input, and so holds all the systems."""
    judged: bool = False
    """There is a reference, so its values are outputs and not scores."""
    samples: bool = False
    of_datasets: bool = False
    keep: Sequence[str] = ()
    """Columns that the user says are to be compared, whatever they look like."""
    totals: bool = False
    """Each score is a total whose error is in no other column, so several may stand in one row."""
    of_a_suite: bool = False
    with_errors: str | None = None
    """The column that `--se` names, where it holds scores with a ±."""


def settle_layout(account: Account, expected: Expected) -> None:
    """Afterwards the account has its values, and its systems unless it is of a single one."""
    if not expected.judged:
        give_declared(account, "dataset" if expected.of_datasets else "id")
        _read_words_as_scores(account)
    if not expected.alone and account.having("system", given=True):
        raise InputError("--system reads one long table of all the systems. Give one file, or leave out --system.")
    if expected.alone:
        _settle_systems(account, expected)
    if not account.values:
        account.give(_value_column(account, expected), "value")
    if not (expected.with_errors or expected.judged):
        _note_spreads(account)
    if expected.alone and account.system is None and len(account.systems) < 2:
        _check_one_system(account, expected)


def _note_spreads(account: Account) -> None:
    for name in account.having("value"):
        if spread_in(account.cells(name).values[0]):
            account.regive(name, "value", "without its ±")


def _settle_systems(account: Account, expected: Expected) -> None:
    if not (account.values or expected.judged or expected.keep):
        melt_numbered(account)
    named = None if account.having("system") else named_system(account)
    if named is not None and not (expected.judged and _holds_outputs(account, named, expected)):
        account.give(named, "system")
    if columns := account.having("system"):
        _name_systems(account, columns)
        of_benchmarks = expected.totals and expected.of_a_suite and not account.having("id", "by")
        if (expected.of_datasets or of_benchmarks) and not (account.values or account.having("dataset")):
            _melt_datasets(account, expected)
    elif not account.values:
        _settle_wide(account, expected)


def _read_words_as_scores(account: Account) -> None:
    """Yes and no may be anything, so they count only where a flag says that the column holds scores."""
    named = account.having("value", "human")
    for name in [*named, *(name for name in account.free if account.is_text(name) and not named)]:
        words = _PASSES | _YES_OR_NO if name in named else _PASSES
        if account.cells(name).numeric_share() > 0.5 or len(levels := account.levels(name)) > 12:
            continue
        spelt = {label.casefold() for label in levels} - MISSING_NUMBER
        if spelt and spelt <= words.keys():
            labels = account.labels(name)
            account.rewrite(
                name, np.array([words.get(label.casefold(), np.nan) for label in labels.labels])[labels.codes]
            )
            account.higher_is_better = True if name in named and spelt <= _PASSES.keys() else account.higher_is_better


def _name_systems(account: Account, columns: Sequence[str]) -> None:
    """Of several columns, text stands by itself and a number or a switch after its column's name."""
    account.system = columns[0]
    if len(columns) > 1:
        parts = []
        for name in columns:
            labels = account.labels(name)
            bare = account.cells(name).numeric_share() <= 0.5
            spelt = [
                label if bare or not label else f"{without_namespace(name)}={label_text(label)}"
                for label in labels.labels
            ]
            parts.append(Factor(labels.codes, spelt))
        joined = Factor.crossed(parts, "\0")
        names = [" ".join(filter(None, label.split("\0"))) for label in joined.labels]
        account.system = account.add("system", np.array(names, dtype=object)[joined.codes])
        account.give(account.system, "named")
    if (blanks := account.rows.coded(account.system).codes == ABSENT).any():
        place = account.table.place(int(blanks.argmax()))
        raise Question(
            f'{place} has no system in "{columns[0]}". Every row needs one.',
            [advice("leaves out such rows", ("where", f"{columns[0]}!="))],
        )


def _numeric(account: Account) -> list[str]:
    """The free columns that could hold scores."""
    return [
        name for name in account.free if account.numbers(name) is not None and not says_what_a_row_is(account, name)
    ]


def _melt_datasets(account: Account, expected: Expected) -> None:
    """With a row for each system and no column that names the data set, the other columns are the data sets."""
    counters = [name for name in account.free if counter_kind(account, name) and not labels_a_run(name)]
    if any(map(named_like_dataset, account.free)) or not Structure([account]).is_key(counters):
        return
    numeric = [name for name in _numeric(account) if not names_a_spread(name) or name in expected.keep]
    metrics = [name for name in numeric if (way_of(name) or _SCORE_NAMES.fullmatch(name)) and name not in expected.keep]
    of_a_suite = not expected.of_datasets
    if not of_a_suite and (len(numeric) < 2 or len(metrics) > len(numeric) / 2):
        return
    columns = without_odd_columns(account, numeric, expected.keep, of_a_suite=of_a_suite)
    if not columns and of_a_suite:
        return

    def is_odd(name: str) -> bool:
        if of_a_suite and (named_like_summary(name) or stated_way(name)):
            # An arrow marks a score, but an average that does not fit these columns has one too.
            return named_like_summary(name)
        return name in metrics or names_a_cost(name)

    if odd := [name for name in columns if name not in expected.keep and is_odd(name)]:
        raise Question(
            f"{account.name} has a column for each data set, but {quoted(odd)} may be something else.",
            [advice("leaves that out", *for_each("ignore", odd)), advice("uses that too", *for_each("keep", odd))],
        )
    for name in columns:
        account.give(name, "dataset")
    # Nothing says that a lone column is a benchmark and no metric, so its name must give the direction.
    account.measure = shared_name(columns, of_columns=False) if columns[1:] or not of_a_suite else columns[0]
    stacked = account.melt("benchmark" if of_a_suite else "dataset", {one: {"score": one} for one in columns})
    account.give(stacked, "id" if of_a_suite else "dataset")


def _holds_outputs(account: Account, name: str, expected: Expected) -> bool:
    """Whether a column could be one system's in a wide table."""
    cells = account.cells(name)
    if name in expected.keep:
        return True
    if named_like_counter(name) or named_like_id(name) or names_a_setting(name) or are_resamples(account, name):
        return False
    if named_like_row_label(name) and not account.levels(name):
        return False
    if not expected.judged:
        if not expected.of_datasets or cells.numeric_share() > 0.5:
            return cells.numeric_share() > 0
        # A system that failed on most data sets has a few words such as OOM there, or nothing.
        words = [label for label in account.levels(name) if not is_number(bare_score(label))]
        return not account.levels(name) or (cells.numeric_share() > 0 and len(words) <= 3)
    if not (reference := next(iter(account.having("ref")), None)):
        return not named_like_system(name) or len(account.levels(name)) > min(len(account) / 2, _FEW_SYSTEMS)
    if cells.holds_objects and account.cells(reference).holds_objects:
        return True
    if account.cells(reference).holds_objects and not isinstance(first_filled(account.cells(reference)), list):
        return False
    if (rows := unbracketed(cells)) is not cells and width_of(rows) and (rows.parsed() % 1).any():
        return True
    labels = {label.casefold() for label in account.levels(reference)}
    if len(labels) > len(account) / 2 and account.cells(reference).numeric_share() < 0.5:
        return not named_like_system(name) or len(account.levels(name)) > len(account) / 2
    if cells.numeric_share() > 0 or any(label.casefold() in labels for label in account.levels(name)):
        return True
    # Each output may list several labels.
    singles = {part for label in labels for part in parts_of(label, SEPARATORS)}
    return any(singles.issuperset(parts_of(label.casefold(), SEPARATORS) or [""]) for label in account.levels(name))


def _settle_wide(account: Account, expected: Expected) -> None:
    if expected.samples and not expected.judged and (outcome := _outcome_of_samples(account)):
        account.give(outcome, "value")
        return
    offered = [name for name in account.free if _holds_outputs(account, name, expected)]
    if not (expected.judged or expected.samples):
        # Beside plain scores, a list is something else, such as the tokens or the steps of an answer.
        offered = [name for name in offered if not account.cells(name).nested] or offered
    if not (expected.judged or expected.of_datasets):
        check_no_truth_among(account, offered, expected.keep)
    columns = without_odd_columns(account, offered, expected.keep, scores=not expected.judged)
    if not columns:
        raise _no_scores(account, offered, expected)
    account.notices += unnamed_systems(account.table)
    if not expected.judged and melt_metrics(account, columns):
        return
    if not expected.judged and (unlike := unlike_columns(account, columns, expected.keep)):
        raise _not_one_quantity(account, columns, unlike)
    if not expected.judged and len(ways := set(map(stated_way, columns))) == 1 and None not in ways:
        account.higher_is_better = "higher" in ways
    account.systems = columns
    for name in columns:
        account.give(name, "system")


def _outcome_of_samples(account: Account) -> str | None:
    """As human-eval and tau-bench write one system's samples: its only plain number beside counters, by its name."""
    numeric = [name for name in _numeric(account) if "." not in name and not account.cells(name).nested]
    return numeric[0] if len(numeric) == 1 and _OUTCOME_NAMES.fullmatch(numeric[0].casefold()) else None


def _no_scores(account: Account, offered: Sequence[str], expected: Expected) -> InputError:
    cause = f": the numbers in {quoted(offered)} are ids or codes, and no scores" if offered else ""
    truth = None if expected.of_datasets else likeliest_truth(account.free)
    return Question(
        f"{account.name} has no column of scores (it has {listing(account.rows.columns)}){cause}. If it holds labels "
        "or text, name the true ones with --ref COLUMN. If one column does hold scores, name it with --value.",
        [advice("scores the others against it", ("ref", truth))] if truth else [],
    )


def _not_one_quantity(account: Account, columns: Sequence[str], unlike: Sequence[str]) -> Question:
    values, systems = _likeliest_first(account, columns)[:2], _system_candidates(account)[:2]
    long = [
        advice(f'compares each "{system}" on "{value}"', ("system", system), ("value", value))
        for system, value in itertools.product(systems, values)
        if system != value
    ]
    rest = [name for name in columns if name not in unlike]
    could_be_systems = len(rest) > len(unlike) and not any(map(named_like_setting, rest))
    wide = [advice("compares the other columns", *for_each("ignore", unlike))] if could_be_systems else []
    repeats = any(len(account.levels(name)) <= len(account) / 2 for name in systems)
    readings = [*wide, *long] if not (repeats and any(map(way_of, unlike))) else [*long, *wide]
    if not repeats:
        readings += [advice("gives this score of a single system", ("value", value)) for value in values]
    return Question(
        f"The columns of {account.name} are not all one quantity, by their names or their values "
        f"({quoted(unlike if wide else columns, 6)}), so they cannot all be systems.",
        [*readings, advice("compares them all the same", *for_each("keep", unlike))],
    )


def _likeliest_first(account: Account, columns: Sequence[str]) -> list[str]:
    """As the score that the user means: a named quality, measured on other rows than the training ones."""

    def oddness(name: str) -> tuple[bool, ...]:
        unnamed = not (way_of(name) or words_of(name)[-1:] in (["score"], ["value"]))
        return (
            names_a_spread(name),
            names_a_cost(name),
            is_of_training(name),
            unnamed,
            not account.is_measure(name),
            way_of(name) != "higher",
        )

    return sorted(columns, key=oddness)


def _system_candidates(account: Account) -> list[str]:
    """The columns that could name the systems, the likeliest first."""

    def oddness(name: str) -> tuple[bool | int, ...]:
        count = len(account.levels(name))
        return not named_like_system(name), count > len(account) / 2, not account.is_text(name), count

    def could(name: str) -> bool:
        if (
            account.is_measure(name)
            or counter_kind(account, name)
            or names_a_status(name)
            or names_the_metric(name)
            or way_of(name)
        ):
            return False
        count = len(account.levels(name))
        if not named_like_system(name) and (named_like_id(name) or named_like_item(name) or named_like_dataset(name)):
            return False
        if account.is_text(name):
            return 1 < count <= 10 * _FEW_SYSTEMS
        if qualities_within(name):
            return False
        # A number that names a system stands about equally often, and one that was measured does not.
        counts = account.labels(name).counts()
        heads_the_rows = name == next(iter(account.rows.columns)) and account.is_round(name)
        return 1 < count <= _FEW_SYSTEMS and (heads_the_rows or counts.min() > max(1, counts.max() / 2))

    return sorted(filter(could, account.free), key=oddness)


def _check_one_system(account: Account, expected: Expected) -> None:
    """The rows of several systems would pass for those of one. Where rows have ids, their repeats show that later."""
    named = [name for name in account.free if named_like_id(name) or named_like_item(name)]
    has_ids = account.having("id") or any(not numbers_rows(account, name) for name in named)
    if not expected.of_datasets and (has_ids or expected.judged):
        return
    columns = [name for name in _system_candidates(account) if not is_date(account.levels(name)[0])]
    columns = [name for name in columns if len(account.levels(name)) <= len(account) / 2 or expected.of_datasets]
    if not columns and expected.of_datasets and not account.systems:
        raise InputError(f"No column of {account.name} names the systems. For a column for each, leave out --value.")
    if not columns:
        return
    readings = [advice(f'compares each "{name}"', ("system", name)) for name in columns[:3]]
    raise Question(
        f"{account.name} has one column of scores, and its rows may be those of several systems: they differ in "
        f"{with_values(account, columns[0])}.",
        [*readings, advice("takes all rows for one system's", *for_each("ignore", columns))],
    )


def _value_column(account: Account, expected: Expected) -> str:
    free = account.free
    if expected.with_errors in free:
        return expected.with_errors
    usual = _OUTPUT_NAMES if expected.judged else _SCORE_NAMES
    named = [name for name in free if usual.fullmatch(phrase_of(name))]
    if len(free) == 1 or len(named) == 1:
        return (named or free)[0]
    others = [name for name in free if not (says_what_a_row_is(account, name) or names_a_spread(name))]
    varying = [name for name in others if account.is_measure(name) or len(account.levels(name)) > 1] or others
    numeric = [] if expected.judged else [name for name in _numeric(account) if name in varying]
    # A number that only says which row this is stands equally often.
    uneven = [
        name for name in numeric if way_of(name) or account.is_measure(name) or np.ptp(account.labels(name).counts())
    ]
    outcomes = [name for name in numeric if not named and _OUTCOME_NAMES.fullmatch(phrase_of(name))]
    beliefs = [name for name in others if expected.judged and not named and _BELIEF_NAMES.fullmatch(phrase_of(name))]
    for candidates in (
        numeric,
        others,
        list(filter(way_of, uneven)) if len(uneven) == 1 else [],
        outcomes,
        [name for name in beliefs if account.cells(name).nested],
    ):
        if len(candidates) == 1:
            return candidates[0]
    totals = account.system is not None and len(account.levels(account.system)) == len(account)
    across = " If the columns are data sets, use rank." if totals and not expected.of_datasets else ""
    found = for_each("system", account.having("system", given=False)) if account.system in account.rows.columns else []
    together = []
    if totals and expected.totals and not expected.of_a_suite:
        together = [advice("takes each column for a benchmark", ("average", "benchmark"))]
    if expected.judged and not account.having("ref") and len(several := _numeric(account)) > 1:
        together = [advice("takes them together, for several targets", *found, ("value", ",".join(several)))]
    raise Question(
        f"Say which column of {account.name} holds the {'outputs' if expected.judged else 'scores'}: --value COLUMN. "
        f"It has: {listing(account.rows.columns, 30)}.{across}",
        [
            *together,
            *(
                advice(f'compares on "{name}"', *found, ("value", name))
                for name in _likeliest_first(account, numeric or varying)[:4]
            ),
        ],
    )
