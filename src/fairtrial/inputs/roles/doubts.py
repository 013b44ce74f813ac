"""Warnings about columns that were given no role, but that seem to have one: folds, seeds, items or the truth."""

import re
from collections.abc import Iterable, Sequence
from shlex import quote

import numpy as np

from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputRoles, mentioned
from fairtrial.files.outputs.rows import OUTPUT
from fairtrial.files.values.column_names import Counted, counted_by, named_like_id, named_like_item, phrase_of, words_of
from fairtrial.inputs.observations import Observations, Origin
from fairtrial.inputs.roles.clues import (
    RERUNS,
    counters_in,
    flags_for_folds,
    item_column,
    kind_of,
    surely_items,
    values_in,
)

_FEW_SCORES = 30
# The surest first.
_TRUTHS = (
    re.compile(
        r"((y|label|class) )?((ground ?)?truth|gt|gold|true|actuals?)( (labels?|class|values?|answer|y|target))?"
    ),
    re.compile(r"((y|test|val|dev|correct) )?(labels?|targets?|obs|observed)|y( ?(true|test|val))?|actual \w+"),
    re.compile(r"reference|ref|class|expected|measured|outcome|answer"),
)
_PREDICTION = re.compile(r"(y?pred(s|ict|icted|ictions?)?|y?hat|forecast)\d*")
_MAYBE_PREDICTION = re.compile(r"(prob(s|a|as|ability|abilities)?|logits?|outputs?)\d*")
_SCORE = re.compile(r"scores?|correct|acc|accuracy|err|errors?|loss|log|time|f1|auc|r?mse|mae")


def about_folds(run: Origin, flags: OutputRoles) -> list[Notice]:
    folds = [name for name in counters_in(run, [Counted.FOLD]) if name not in mentioned(flags.group)]
    if not folds:
        return []
    message = (
        f'The rows were taken as independent, but "{folds[0]}" suggests cross-validation. Folds share training rows, '
        f"so a verdict on the methods is then too eager. For the corrected test, pass {flags_for_folds(run)}."
    )
    return [Notice("folds-suspected", message)]


def about_rows(found: Observations) -> list[Notice]:
    """Where each row is going to be tested as an item of its own."""
    runs, options = found.origins, found.roles.options
    first, flags = runs[0], options.roles
    has_items = any(counted_by(key) is None or counted_by(key) is Counted.ATTEMPT for key in first.keys)
    has_items = has_items and list(map(str.casefold, first.keys)) != ["trial"]
    counters = [name for name in counters_in(first) if name not in mentioned(flags.group)]
    if flags.group is not None or flags.group_pattern is not None:
        # Groups of items do not allow for the variation between runs.
        counters = [name for name in counters if kind_of(first, name) in RERUNS]
        return [_about_counter(first, counters[0])] if counters and not has_items else []
    if counters and not has_items:
        return [_about_counter(first, counters[0])]
    column = item_column(runs, first.roles.unused)
    if column is None or not _may_be_items(first, column):
        column = (
            None if has_items else next((name for name in first.roles.unused if _evenly_repeated(runs, name)), None)
        )
    if column is None:
        return [] if options.unpaired else _about_bare_scores(found)
    remedy = f"--group {quote(column)}"
    if not has_items:
        remedy = f"--id {quote(column)} --samples; if they only belong together, {remedy}"
    message = (
        f'"{column}" has {len(values_in(first, column)):,} values in {len(first):,} rows, and each row was '
        f"taken as an independent item. If they are attempts at one item, pass {remedy}."
    )
    return [Notice("repeated-items", message)]


def _evenly_repeated(runs: Sequence[Origin], name: str) -> bool:
    """Whatever it is called, it has many values that all stand equally often, for every system."""
    counts = values_in(runs[0], name)
    even = len(counts) >= 10 and len(set(counts.values())) == 1 and surely_items(runs[0], name)
    return even and all(values_in(run, name) == counts for run in runs[1:])


def _may_be_items(run: Origin, name: str) -> bool:
    if run.keys:
        return named_like_item(name) and surely_items(run, name)
    return len(values_in(run, name)) <= len(run) / 2 and (named_like_id(name) or surely_items(run, name))


def _about_counter(run: Origin, name: str) -> Notice:
    opening = f'The rows differ by "{name}", and each was taken as an independent item.'
    if counted_by(name) is Counted.STEP:
        rest = (
            "The steps of one training depend on each other. Keep one score for each run, and name its seed with --run."
        )
    elif len(values_in(run, name)) == len(run):
        rest = (
            f"If they are runs on one test set, the verdict holds for that test set alone. "
            f"Pass --run {quote(name)} to say so."
        )
    else:
        rest = f"If each {name} goes through the same items, the verdict is too eager. Pass --run {quote(name)}."
    return Notice("repeated-items", f"{opening} {rest}")


def _about_bare_scores(found: Observations) -> list[Notice]:
    n, flags, runs = len(found.origins[0]), found.roles.options.roles, found.runs
    if flags.reference is not None or flags.by is not None or len(runs) < 2 or not 1 < n <= _FEW_SCORES:
        return []
    if any(ids.texts() != list(map(str, range(len(ids)))) for ids in map(found.items_of, runs) if ids is not None):
        return []
    scores = list(map(found.cells, runs))
    if any(cells.nested for cells in scores) or all((np.nan_to_num(cells.parsed()) % 1 == 0).all() for cells in scores):
        return []
    message = (
        f"The {n} scores of each system were taken as {n} independent items. If they are the folds of a "
        "cross-validation, that is too eager: pass --folds K, the number of folds in one repeat."
    )
    return [Notice("folds-suspected", message)]


def about_missing_reference(found: Observations) -> list[Notice]:
    """Where predictions are numbers, nothing but a name tells them from scores."""
    first, systems = found.origins[0], list(found.systems)
    if (
        found.roles.options.roles.reference is not None
        or OUTPUT not in found.values
        or _has(_SCORE, first.measure or "")
    ):
        return []
    message = _truth_among_systems(systems, first) or _named_predictions(systems, first)
    return [Notice("reference-suspected", message)] if message else []


def _truth_among_systems(names: list[str], first: Origin) -> str | None:
    truth = _likeliest_truth(names)
    # Among single letters with an x, a y is only the next one.
    if truth is None or (all(len(name) == 1 for name in names) and "x" in map(str.casefold, names)):
        return None
    remedy = "take it out of the systems and give it with --ref."
    if first.has(truth):
        remedy = f"pass --ref {quote(truth)}. If the others are scores already, pass --ignore {quote(truth)}."
    return (
        f'"{truth}" was taken as a system, and all values as scores. If it holds the true values and the others '
        f"predict them, this answer means nothing: {remedy}"
    )


def _named_predictions(names: list[str], first: Origin) -> str | None:
    truth = _likeliest_truth(first.roles.unused)

    def predicts(name: str) -> bool:
        if _has(_SCORE, name):
            return False
        if _has(_PREDICTION, name) or (first.measure is not None and name.casefold() == "label"):
            return True
        return truth is not None and _has(_MAYBE_PREDICTION, name)

    name = next(filter(predicts, [first.measure] if first.measure else names), None)
    if name is None:
        return None
    remedy = f"pass --ref {quote(truth)}" if truth else "name the true values with --ref"
    return f'The values of "{name}" were taken as scores. If they are predictions, this answer means nothing: {remedy}.'


def _likeliest_truth(names: Iterable[str]) -> str | None:
    spelt = {name: phrase_of(name) for name in names if not _has(_PREDICTION, name)}
    return next((name for kind in _TRUTHS for name, words in spelt.items() if kind.fullmatch(words)), None)


def _has(word: re.Pattern[str], name: str) -> bool:
    return any(map(word.fullmatch, words_of(name)))
