"""The roles of all columns of the systems' outputs, for `compare` and a replayed race.

A role comes from a flag, else from what the format declares, else from the structure of the table. Each guess ends up
as the flag that would have said it, and what cannot be accounted for is a question.
"""

import dataclasses
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, determines
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, OutputRoles, mentioned, names
from fairtrial.core.questions import Question, advice
from fairtrial.core.results.details import StepCurve
from fairtrial.core.wording import listing
from fairtrial.files.folds_file import own_columns
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.from_python import VALUES
from fairtrial.files.outputs.rows import OUTPUT, Rows
from fairtrial.files.paths import names_a_file
from fairtrial.files.text import GUESSED_ENCODING
from fairtrial.files.values.column_names import Counted, counted_by, named_like_dataset, named_like_id
from fairtrial.files.values.spreads import has_spreads
from fairtrial.inputs.folds import SURELY_ONE_PASS
from fairtrial.inputs.observations import ColumnRoles, SettledRoles, observations_of
from fairtrial.inputs.roles.account import UNUSED, Account, give_all
from fairtrial.inputs.roles.doubts import about_bare_scores, about_folds, are_bare_scores
from fairtrial.inputs.roles.flags import (
    check_kept,
    column_named,
    give_named,
    ignore_columns,
    select_rows,
    without_systems,
)
from fairtrial.inputs.roles.gathered import gathered
from fairtrial.inputs.roles.judges import judges_in
from fairtrial.inputs.roles.keys import Sought, settle_keys
from fairtrial.inputs.roles.layout import Expected, settle_layout
from fairtrial.inputs.roles.main_scores import is_suite, with_average_implied, with_main_scores
from fairtrial.inputs.roles.metric_column import find_metric_column, spread_metrics
from fairtrial.inputs.roles.named_scores import with_chosen_scores, with_lists_parted
from fairtrial.inputs.roles.naming import are_resamples, counter_kind
from fairtrial.inputs.roles.pairing import Pairing, pairing_of, usual_id
from fairtrial.inputs.roles.raters import find_raters_of_outputs
from fairtrial.inputs.roles.references import about_predictions, check_no_event_in, check_no_truth_in, with_references
from fairtrial.inputs.roles.repeats import with_repeats_settled
from fairtrial.inputs.roles.split_parts import keep_test_of_log
from fairtrial.inputs.roles.steps import keep_last_steps
from fairtrial.inputs.roles.structure import Structure
from fairtrial.inputs.roles.way_round import check_items_way_round, check_totals_way_round
from fairtrial.inputs.samples import about_unequal, one_row_each
from fairtrial.inputs.systems import Input
from fairtrial.metrics.registry import Wanted
from fairtrial.metrics.score_names import hints_at_a_loss, one_metric, stated_way

if TYPE_CHECKING:
    from fairtrial.files.table import Table

_OF_A_RUN = {"learner", "split", "repeat", "fold", "row", "truth", "prediction"}
_KEYS = ("id", "run", "repeat", "fold", "sample", "rater", "by", "group", "time")


def run_predictions_among(inputs: Sequence[Input], flags: OutputRoles) -> "Table | None":
    """The predictions.csv of a `run`. Someone who names its columns wants it read as any other table."""
    table = inputs[0].rows.table if inputs[0].alone else None
    kinds = {name.partition(":")[0] for name in table.names} if table else set()
    return table if kinds >= _OF_A_RUN and not (flags.system or flags.value) else None


def settle_roles(
    inputs: Sequence[Input], options: OutputOptions, wanted: Wanted, folds: int | None, *, pooled: bool = False
) -> SettledRoles:
    """`pooled`: the items of all benchmarks go into one pot, as in a race."""
    flags = options.roles
    _check_flags(inputs, flags, folds)
    inputs = [dataclasses.replace(given, rows=gathered(given.rows, flags)) for given in inputs]
    accounts = _laid_out(inputs, options)
    options = options if pooled else with_average_implied(options, [account.rows for account in accounts])
    notices = [] if flags.reference is not None else about_predictions(accounts[0])
    pairing, curves, doubts = Pairing(None), dict[str, StepCurve](), list[Notice]()
    if all(_has_keys(account) for account in accounts):
        curves = _settle_rows(accounts, options, folds)
    report = {entry.column: entry for account in reversed(accounts) for entry in account.report()}
    accounts = _totals_as_runs(accounts)
    if all(_has_keys(account) for account in accounts):
        structure = Structure(accounts)
        pairing = pairing_of(structure, options, folds=folds)
        doubts = [] if folds is not None else list(about_folds(structure))
    roles = _as_settled(accounts, pairing, options, alone=len(inputs) == 1)
    if accounts[0].is_written(*report):
        report |= {entry.column: entry for entry in accounts[0].report()}
    written = dict.fromkeys(name for given in inputs if given.rows.table is not None for name in given.rows.columns)
    offered = list(roles.columns[0].values)
    wanted = with_lists_parted(wanted, [key for columns in roles.columns for key in columns.values])
    of_a_suite = options.is_suite and is_suite([given.rows for given in roles.inputs])
    roles = dataclasses.replace(
        with_main_scores(roles, wanted) if of_a_suite else with_chosen_scores(roles, wanted),
        report=tuple(report[name] for name in written if name in report),
        curves=curves,
    )
    found = one_row_each(observations_of(roles))
    if roles.rows_are_totals:
        is_table = not found.origins[0].is_log
        several = "benchmark" if is_table and (max(map(len, found.origins)) > 1 or _naming_a_way(accounts[0])) else None
        of_totals = dataclasses.replace(roles.options, average=options.average or several, unpaired=False)
        found = dataclasses.replace(found, roles=(roles := dataclasses.replace(roles, options=of_totals)))
    if found.origins[0].is_log:
        notices += about_unequal(found)
    elif roles.options.roles.fold is None and (folds is None or options.samples):
        counters = accounts[0].having("sample")
        roles = with_repeats_settled(found, explained=pairing.explained, counters=counters)
        plain = len(found.origins) == len(found.systems) and roles.repeated == "never" and not roles.rows_are_runs
        if plain and not roles.options.unpaired and not options.sequential and are_bare_scores(found):
            roles, doubts = dataclasses.replace(roles, bare_scores=True), list(about_bare_scores(found))
    found = dataclasses.replace(found, roles=roles)
    judges = judges_in(found, list(found.values) if found.origins[0].is_log or not offered else offered)
    roles = dataclasses.replace(with_references(found), judges=judges, notices=(*notices, *roles.notices, *doubts))
    _check_encodings([*(given.rows for given in roles.inputs), *(rows for rows, _ in roles.references)])
    return roles


def _check_flags(inputs: Sequence[Input], flags: OutputRoles, folds: int | None) -> None:
    logs = [isinstance(given.rows.format, LogFormat) for given in inputs]
    if any(logs) and not all(logs):
        other = inputs[logs.index(False)].rows.name
        raise InputError(f"{other} is no evaluation log, but other inputs are. Compare files of one kind.")
    if flags.repeat is not None and flags.fold is None:
        raise InputError(
            "--repeat names the repeats of a cross-validation, so add --fold COLUMN. "
            f"For runs on one test set, pass --run {flags.repeat} instead."
        )
    if flags.event is not None and flags.reference is None:
        raise InputError("--event says whether each time was observed, so name the times too: --ref COLUMN.")
    if len(set(flags.counters)) < len(flags.counters):
        raise InputError("Two of --run, --fold and --repeat name one column. Keep the one that says what it counts.")
    if folds is not None and flags.run is not None and flags.fold is None:
        raise InputError("With --run, name the column of folds: pass --fold COLUMN in place of --folds.")
    if len(flags.value) > 1 and flags.reference is not None and inputs[0].rows.table is not None:
        raise InputError(
            "Each --value is a column of scores, and --ref says that they are outputs. Give one, or leave out --ref."
        )
    if (flags.se is not None or flags.n is not None) and (any(logs) or (flags.se and not inputs[0].rows.table)):
        raise InputError(f"--se and --n are for a table of totals, and {inputs[0].rows.name} is none. Leave them out.")
    for flag, name in _counter_flags(flags).items():
        for rows in (given.rows for given in inputs):
            if name is not None and (any(logs) or (flag == "step" and rows.table is None)):
                raise InputError(
                    f'--{flag} "{name}" is no column of {rows.name}. Give a table that has one, or leave it out.'
                )


def _counter_flags(flags: OutputRoles) -> dict[str, Any]:
    return {"run": flags.run, "fold": flags.fold, "repeat": flags.repeat, "rater": flags.rater, "step": flags.step}


def _laid_out(inputs: Sequence[Input], options: OutputOptions) -> list[Account]:
    """With the roles that flags give, with only the rows that are wanted, and with the systems and values found."""
    flags, accounts = options.roles, [Account(given.rows, given.name) for given in inputs]
    for account in accounts:
        of_table = {"system": flags.system, "id": flags.id, "value": flags.value}
        of_table |= {"se": () if _with_errors(account, flags) else names(flags.se), "n": mentioned(flags.n)}
        beside = {
            "ref": flags.reference,
            "group": flags.group,
            "time": flags.time,
            "event": flags.event,
            "by": flags.by,
            "weight": flags.weight,
            "human": flags.human,
        }
        give_named(account, _counter_flags(flags) | (of_table if account.rows.table else {}), beside)
        give_named(account, {}, {"group": flags.crossed})
        if isinstance(account.rows.format, LogFormat):
            _check_as_logged(account, flags)
        select_rows(account, flags.where, [given.rows for given in inputs])
    ignored = ignore_columns(accounts, flags.ignore)
    for given, account in zip(inputs, accounts, strict=True):
        keep_test_of_log(account)
        if account.rows.table is None:
            continue
        if flags.fold is not None:
            for name in own_columns(account.free + account.having("fold", "repeat")):
                if name in account.free:
                    account.give(name, "id" if name == "row" and not flags.id else UNUSED, "declared")
        kept = [column for column in map(account.rows.spelling, flags.keep) if column]
        if flags.event is None:
            check_no_event_in(account, kept, judged=flags.reference is not None)
        with_errors = _with_errors(account, flags)
        expected = Expected(
            given.alone,
            flags.reference is not None,
            options.samples,
            keep=kept,
            totals=bool(with_errors) or (flags.n is not None and flags.se is None),
            of_a_suite=options.is_suite,
            with_errors=with_errors,
        )
        settle_layout(account, expected)
        if flags.reference is None:
            find_metric_column(account)
    check_kept(accounts, flags.keep)
    accounts = without_systems(accounts, ignored)
    if flags.reference is None:
        check_no_truth_in(accounts, flags.keep)
    return accounts


def _with_errors(account: Account, flags: OutputRoles) -> str | None:
    name = account.rows.spelling(flags.se)
    return name if name and has_spreads(account.cells(name)) else None


def _check_as_logged(account: Account, flags: OutputRoles) -> None:
    """A log says for itself what its systems and items are. A flag may only say the same."""
    for flag, named in (("system", flags.system), ("id", flags.id)):
        columns = [account.labels(column_named(account, name, flag)) for name in named]
        if columns and len(Factor.crossed(columns).labels) != (1 if flag == "system" else len(account)):
            raise InputError(f"{account.name} is a log, whose {flag}s are not those that --{flag} names. Leave it out.")


def _has_keys(account: Account) -> bool:
    """Whether its columns could say what a row is. Those of a pandas series are the levels of its index."""
    return account.rows.table is not None or (account.rows.format is VALUES and bool(account.rows.columns))


def _settle_rows(accounts: list[Account], options: OutputOptions, folds: int | None) -> dict[str, StepCurve]:
    """Give roles to the columns that tell rows apart, and leave one row for each observation."""
    flags, first = options.roles, accounts[0]
    for account in accounts:
        _part_counters_from_ids(account)
    with_folds = not (options.unpaired or options.sequential or flags.human is not None or flags.rater is not None)
    structure = Structure(accounts)
    if (flags.se is not None or flags.n is not None) and not first.having("id", "by"):
        if named := list(filter(named_like_dataset, structure.common(first.free))) or _naming_a_way(first):
            give_all(accounts, named[0], "id")
        else:
            check_totals_way_round(first)
    elif flags.reference is None and folds is None and not flags.keep:
        check_items_way_round(first)
    settle_keys(structure, Sought("id", options.samples, options.unpaired, with_folds, few=folds is not None))
    if flags.reference is not None and not first.having("ref"):
        _leave_ids_to_the_references(structure)
    if folds is None:
        _check_one_pass(first)
    if folds is None and with_folds and not options.samples:
        _find_folds_of_items(structure)
    if flags.reference is None:
        find_raters_of_outputs(structure, of_labels=flags.human is not None)
    for name in first.having("run", given=False):
        if first.having("id") and not _holds_for_each_run(first, flags):
            for account in accounts:
                account.regive(name, "sample")
    key = structure.common(first.having(*_KEYS))
    curves = keep_last_steps(accounts, [*key, *first.having("metric")]) if first.having("step") else {}
    for account in accounts:
        spread_metrics(account, key, of_a_suite=options.is_suite or flags.se is not None or flags.n is not None)
    return curves


def _naming_a_way(account: Account) -> list[str]:
    """Columns of one benchmark, such as "WikiText PPL", whose name bears on the direction. Only a suite heeds that."""
    named = list(filter(named_like_dataset, account.rows.columns))
    # Beside a row for each system, a column that never varies is rather a note.
    labels = [*account.having("id", "by"), *(account.free if len(account) == 1 else ())]
    levels = {name: account.levels(name) for name in (*named, *labels)}
    lone = {name: own[0] for name, own in levels.items() if len(own) == 1}
    return [name for name, own in lone.items() if stated_way(own) or (name in named and hints_at_a_loss(own))]


def _leave_ids_to_the_references(structure: Structure) -> None:
    """A file of references may have other ids, and a label that all systems list in one order adds nothing."""
    first = structure.first
    for name in first.having("id", given=False):
        is_label = not named_like_id(name) and name != next(iter(first.rows.columns))
        if is_label and structure.is_key([name]) and structure.in_one_order(name):
            for account in structure.accounts:
                account.regive(name, UNUSED)


def _part_counters_from_ids(account: Account) -> None:
    """A seed or an attempt that is part of the id does not make another item."""
    if account.rows.table is None and account.rows.ids is not None:
        for name in account.free:
            account.give(name, "id", "declared")
    ids = account.having("id")
    kinds = {name: counted_by(name) for name in ids}
    for name in ids:
        beside_the_item = None in kinds.values() and kinds[name] not in (None, Counted.FOLD)
        if beside_the_item or name in account.having("run", "repeat", "fold"):
            account.release(name, "id")
        elif len(ids) == 1 and kinds[name] is Counted.RUN and not account.having("run"):
            account.regive(name, "run")


def _check_one_pass(account: Account) -> None:
    """Many folds are most often several repeats, which share far more training rows than one pass of that many."""
    for name in account.having("fold", given=False):
        levels = account.levels(name)
        if are_resamples(account, name):
            return
        if len(levels) <= SURELY_ONE_PASS or account.having("id", "run", "repeat") or re.search(r"\.Rep\d", levels[0]):
            return
        sizes = [size for size in (5, 10, 3, 4, 2) if len(levels) % size == 0][:3]
        raise Question(
            f"{account.name} has scores on {len(levels)} folds, and does not say how many of them make one pass.",
            [
                *(advice(f"{len(levels) // size} repeats of {size} folds", ("folds", str(size))) for size in sizes),
                advice("one pass", ("folds", str(len(levels)))),
            ],
        )


def _holds_for_each_run(account: Account, flags: OutputRoles) -> bool:
    """Values from Python have an entry for each row. And whoever groups by the id has said what its rows are."""
    beside = [given for given in (flags.reference, *flags.of_items.values()) if given is not None]
    entries = [entry for given in beside for entry in (given[:1] if isinstance(given, list | tuple) else [given])]
    return all(account.rows.spelling(one) or names_a_file(one) or str(one).casefold() == "id" for one in entries)


def _totals_as_runs(accounts: list[Account]) -> list[Account]:
    """Where each file holds one score, and several are of one system, they make one long table of runs."""
    names = [account.system_name for account in accounts]
    if len(set(names)) == len(names) or any(
        len(one) > 1 or one.rows.table is None or one.having("ref") for one in accounts
    ):
        return accounts
    import pandas as pd

    first = accounts[0]
    values = Structure(accounts).common(first.values) or first.values[:1]
    columns = {
        name: [one.cells(name if name in one.values else one.values[0]).values[0] for one in accounts]
        for name in values
    }
    cells = pd.DataFrame({"system": names, "file": range(len(accounts)), **columns})
    table = dataclasses.replace(
        first.table,
        name=listing(dict.fromkeys(one.name for one in accounts), 2),
        cells=cells,
        packed={},
        lines=None,
        positions=None,
    )
    runs = Account(dataclasses.replace(first.rows.with_table(table), name=table.name))
    runs.system, runs.notices = "system", first.notices
    runs.measure = one_metric([one.measure or one.values[0] for one in accounts])
    for column, role in {"system": "system", "file": "run", **dict.fromkeys(values, "value")}.items():
        runs.give(column, role)
    return [runs]


def _find_folds_of_items(structure: Structure) -> None:
    """Where each pass tested an item once, its id tells the rows apart, and the column of folds is left over."""
    first, systems = structure.first, {account.system_name for account in structure.accounts}
    if first.having("fold", "sample", "time") or len(systems) < len(structure.accounts):
        return
    ids = structure.common(first.having("id"))
    for name in structure.common(first.free):
        if (
            counter_kind(first, name) is Counted.FOLD
            # Seeds that keep each item in its fold are runs on those items, unless a flag names the folds.
            and not (first.having("run") and (not ids or determines(structure.codes(*ids), structure.codes(name))))
            and 1 < structure.levels(name) <= structure.size / structure.owners / 2
        ):
            give_all(structure.accounts, name, "fold")
            return


def _as_settled(accounts: Sequence[Account], pairing: Pairing, options: OutputOptions, *, alone: bool) -> SettledRoles:
    """With each role that was found written into the flags."""
    first, flags = accounts[0], options.roles
    found = {role: next(iter(first.having(role)), None) for role in ("run", "fold", "repeat", "rater")}
    reruns = tuple(first.having("run", "repeat"))
    if found["fold"] is not None and len({account.system_name for account in accounts}) < len(accounts):
        raise InputError(
            "--fold needs one table for each system, all on the same folds. "
            "Put a system's repeats into one table with a column for --repeat."
        )
    flags = dataclasses.replace(flags, group=flags.group if pairing.group is None else pairing.group, **found)  # type: ignore[arg-type]
    options = dataclasses.replace(
        options,
        roles=flags,
        unpaired=options.unpaired or pairing.unpaired,
        samples=options.samples or found["rater"] is not None,
    )
    return SettledRoles(
        options,
        [Input(account.system_name, account.rows) for account in accounts],
        [_column_roles(account, pairing, flags, alone=alone) for account in accounts],
        repeats=reruns if found["fold"] is not None else (),
        runs=() if found["fold"] is not None or set(reruns) & set(pairing.ids or ()) else reruns,
        rows_are_runs=pairing.rows_are_runs,
        folds_are_resamples=found["fold"] is not None and are_resamples(first, found["fold"]),
    )


def _column_roles(account: Account, pairing: Pairing, flags: OutputRoles, *, alone: bool) -> ColumnRoles:
    rows, ids = account.rows, pairing.ids
    if rows.table is None:
        whole = ids is None or (rows.ids is not None and set(ids) == set(rows.columns))
        unused = tuple(account.free) if rows.format is VALUES else ()
        # --where may have left none of the tasks that report a metric.
        keys = [key for key in rows.values if key not in rows.tallies or rows.tallies[key]["asked"].any()]
        scores = {key: key for key in keys or rows.values}
        return ColumnRoles(scores, id=None if whole else ids, unused=unused, notices=tuple(account.notices))
    if ids is None:
        for name in [] if account.having("id") else usual_id(account):
            account.give(name, "id")
        ids = tuple(account.having("id"))
    values, names = account.having("value"), account.systems
    if len(names) == 1 and alone and flags.reference is not None and not account.having("ref"):
        # The one column of outputs beside a file of references is named as any other file of outputs is.
        names = [account.system_name]
    return ColumnRoles(
        values={OUTPUT: values[0]} if len(values) == 1 else {name: name for name in values},
        systems=dict(zip(names, account.systems, strict=True)),
        system=account.system,
        id=ids,
        unused=tuple(account.free),
        measure=account.measure,
        higher_is_better=account.higher_is_better,
        notices=tuple(account.notices),
    )


def _check_encodings(every: Sequence[Rows]) -> None:
    """One file's guessed encoding beside another's certain one may garble its text, and so lose it the comparison."""
    guessed = [rows for rows in every if rows.encoding == GUESSED_ENCODING]
    others = [rows for rows in every if rows.encoding not in (None, GUESSED_ENCODING)]
    if guessed and others:
        raise InputError(
            f"{others[0].name} is {others[0].encoding} and {guessed[0].name} is not, so its letters may be misread. "
            "Name its encoding, as in --encoding cp1252 or --encoding iso-8859-2, or save it as UTF-8."
        )
