"""From `--plan` to the splits of an experiment, after checking that the plan can be carried out on these rows.

A splitter returns a schedule, with warnings where the rows allowed less than was asked. Nothing after it knows how the
splits were made.
"""

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Layout, Plan, Schedule, Split
from fairtrial.core.seeds import generator
from fairtrial.core.wording import counted, listing
from fairtrial.splits.outer_inner import apart, can_train, outer_splits, unit_count
from fairtrial.splits.stratified import deal_folds

_RARE, _RARE_IN_A_MINORITY = 10, 35
_SPLIT_ANEW = "Split the whole table with fairtrial split, and give it the same --group or --time."
_PAIRS = 20

DEFAULT = Plan("folds", repeats=5, folds=5)
DEFAULT_IF_LARGE = Plan("folds", repeats=2, folds=5)
"""Two repeats are the fewest that show how unstable a learner is. docs/calibration.md has what they cost in power."""
DEFAULT_IN_TIME = Plan("folds", folds=6)
LARGE, LARGE_CLASS = 20_000, 1_000
"""The rows, or groups, of a large table, and of each of its classes."""

_SHARE = r"(\d*\.?\d+)"


class Splitter(Protocol):
    def __call__(self, layout: Layout, seed: int, place: str) -> Schedule:
        """It refuses rows that it cannot split, in a message that starts with `place`."""


def splitter_for(plan: str | int | None, *, halves: bool = False) -> Splitter:
    """Return the splitter for the text of `--plan`. `halves` is for `--test conservative`."""
    return functools.partial(_in_halves if halves else _by_plan, plan)


def _by_plan(text: str | int | None, layout: Layout, seed: int, place: str) -> Schedule:
    asked = _plan(text, layout)
    check_limit("splits", asked.repeats * asked.folds, f"--plan {asked}")
    _check_units(asked, layout, place)
    notices = _check_classes(asked, layout, place)
    splits = outer_splits(asked, layout, seed)
    check_training(splits, layout, place)

    plan = asked
    if layout.times is not None and asked.kind == "folds":
        plan = Plan("folds", folds=len(splits))
    elif asked.kind in ("folds", "subsample"):
        plan = dataclasses.replace(asked, repeats=len(splits) // asked.folds)
    if plan != asked:
        why = (
            "A plan in time makes one pass and has no repeats"
            if layout.times is not None
            else "There are too few rows or groups for that many different splits"
        )
        notices.append(Notice("fewer-splits", f"{why}, so --plan {asked} gives {counted(len(splits), 'split')}."))
    if text is None and plan == DEFAULT_IF_LARGE:
        message = (
            f"From {LARGE:,} {'rows' if layout.groups is None else 'groups'} on, the default plan is {plan}. "
            f"--plan {DEFAULT} takes longer, and detects smaller differences between unstable learners."
        )
        notices.append(Notice("fewer-repeats", message))
    return Schedule.of(plan, splits, layout, (*notices, *_withheld_rows(splits, layout)))


def _in_halves(text: str | int | None, layout: Layout, seed: int, place: str) -> Schedule:
    """Cross-validate within disjoint halves of the rows, whose results are truly independent of each other.

    The plan gives the number of folds within each half.
    """
    asked = _plan(text, layout)
    if asked.kind != "folds" or layout.times is not None:
        raise InputError(
            "--test conservative makes folds within random halves of the rows. "
            "Use it with a plan of folds, and no --time."
        )
    doubled = Plan("folds", folds=2 * asked.folds)
    place = f"{place} (--test conservative makes {asked.folds} folds of each half)"
    _check_units(doubled, layout, place)
    notices = _check_classes(doubled, layout, place)
    splits = _half_splits(layout, asked.folds, seed)
    if not all(len(split.test) for split in splits):
        raise InputError(f"{place} has too few groups for that. Use fewer folds, or the default test.")
    check_training(splits, layout, place)
    return Schedule.of(Plan("halves", _PAIRS, asked.folds), splits, layout, notices)


def _plan(text: str | int | None, layout: Layout) -> Plan:
    if layout.test is not None:
        if text is not None:
            raise InputError(f"--plan {text} and --test-data both say what to test on. Leave one out.")
        return Plan("fixed")
    if layout.dev is not None:
        raise InputError("--dev-data is for tuning only. Add --test-data FILE to score on.")
    if text is None:
        return _default_plan(layout)
    return parse_plan(text)


def _default_plan(layout: Layout) -> Plan:
    if layout.times is not None:
        return DEFAULT_IN_TIME
    return DEFAULT_IF_LARGE if _is_large(layout) else DEFAULT


def _is_large(layout: Layout) -> bool:
    """A score such as recall rests on one class, however many rows the others have."""
    if unit_count(layout, layout.rows) < LARGE:
        return False
    if layout.strata is None:
        return True
    strata = layout.strata[layout.rows]
    return all(unit_count(layout, layout.rows[strata == one]) >= LARGE_CLASS for one in np.unique(strata))


def _check_units(plan: Plan, layout: Layout, place: str) -> None:
    if plan.kind == "fixed":
        return
    if layout.times is not None:
        have, noun, need = len(np.unique(layout.times[layout.rows])), "distinct time", plan.folds + 1
    else:
        have, need = unit_count(layout, layout.rows), plan.folds
        noun = "row" if layout.groups is None else "group"
    if have < 2:
        raise InputError(f"{place} has only {counted(have, noun)}, so nothing can be held out. It needs more.")
    if have < need:
        most = have - (need - plan.folds)
        raise InputError(
            f"{place} has {counted(have, noun)}, too few for {plan.folds} folds. "
            f"Use --plan {most if most > 1 else 'holdout:0.5'} or a plan with fewer folds."
        )


def _check_classes(plan: Plan, layout: Layout, place: str) -> list[Notice]:
    if layout.classes is None:
        return []
    classes = layout.classes[layout.rows]
    counts = np.bincount(classes, minlength=len(layout.class_names))
    if plan.kind != "fixed" and layout.times is None:
        need = plan.folds if plan.kind == "folds" and layout.groups is None else 2
        for position in np.argsort(counts, kind="stable"):
            name, count = layout.class_names[position], int(counts[position])
            if 0 < count < need:
                fewer = f"use --plan {count}, " if count > 1 else ""
                raise InputError(
                    f'{place}: class "{name}" has {counted(count, "row")}, but --plan {plan} needs {need} of '
                    f"each class. Either {fewer}merge it with another class, or remove its rows. "
                    "If the target is a quantity, pass --task regression."
                )
            if count and unit_count(layout, layout.rows[classes == position]) < 2:
                raise InputError(
                    f'{place}: all {count} rows of class "{name}" are in one group, so it can never be both '
                    "learned and tested. Merge it with another class, remove its rows, or group more finely."
                )
    return rare_classes(layout)


def rare_classes(layout: Layout) -> list[Notice]:
    if layout.classes is None:
        return []
    classes = layout.classes[layout.rows]
    counts = np.bincount(classes, minlength=len(layout.class_names))
    few = (counts < _RARE) | (counts < min(_RARE_IN_A_MINORITY, len(classes) / len(counts) / 3))
    rare = [f'"{layout.class_names[at]}" ({counts[at]})' for at in np.flatnonzero(few)]
    message = (
        f"These classes have few rows, so scores are rough and their intervals may be too narrow: {listing(rare)}."
    )
    return [Notice("rare-class", message)] if rare else []


def check_training(splits: list[Split], layout: Layout, place: str) -> None:
    for number, split in enumerate(splits, 1):
        if not len(split.train) and layout.clock is not None:
            raise InputError(
                f"{place}: split {number} has no row left to train on within the gap and the window. "
                "Give a smaller --gap or a larger --window, or a plan with fewer blocks. Dates count in days."
            )
        if not len(split.train):
            raise InputError(
                f"{place}: split {number} has no row left to train on, since each one shares a group with "
                "the test rows or is not earlier than they are. Check --group and --time."
            )
        if layout.classes is not None and not can_train(layout, split.train):
            only = layout.class_names[layout.classes[split.train[0]]]
            remedy = "Use a plan that trains on more of the rows, such as --plan holdout:0.2."
            if layout.test is not None:
                remedy = f"{counted(len(split.train), 'row')} lie apart from the test file. {_SPLIT_ANEW}"
            raise InputError(f'{place}: the training rows of split {number} are all of class "{only}". {remedy}')


def _withheld_rows(splits: list[Split], layout: Layout) -> Iterator[Notice]:
    """Yield a warning wherever keeping groups or times apart took rows out of training."""
    if layout.test is not None:
        yield from _between(layout, layout.rows, "training", layout.test, "test", "were not trained on")
        if (left := len(apart(layout.rows, layout.test, layout))) < len(layout.rows) / 2:
            message = (
                f"Only {left:,} of the {len(layout.rows):,} training rows lie apart from the test file, which seems to "
                f"have been split off at random. {_SPLIT_ANEW}"
            )
            yield Notice("little-training", message)
        if layout.dev is not None:
            yield from _between(layout, layout.dev, "dev", layout.test, "test", "were neither tuned nor trained on")
            train, dev = (apart(part, layout.test, layout) for part in (layout.rows, layout.dev))
            yield from _between(layout, train, "training", dev, "dev", "were left out while tuning")
    elif layout.times is not None and layout.groups is not None:
        in_time = dataclasses.replace(layout, groups=None)
        if lost := max(len(apart(layout.rows, split.test, in_time)) - len(split.train) for split in splits):
            most = "Up to " if len(splits) > 1 else ""
            message = f"{most}{counted(lost, 'training row')} share a group with test rows, and were not trained on."
            yield Notice("group-overlap", message, kind="note")


def _between(layout: Layout, rows: Ints, part: str, held_out: Ints, other: str, effect: str) -> Iterator[Notice]:
    groups, times = layout.groups, layout.times
    if groups is not None and (count := int(np.isin(groups[rows], groups[held_out]).sum())):
        message = f"{counted(count, f'{part} row')} share a group with {other} rows, and {effect}."
        yield Notice("group-overlap", message, kind="note")
    if times is not None and len(held_out) and (count := int((times[rows] >= times[held_out].min()).sum())):
        message = f"{counted(count, f'{part} row')} are not earlier than the {other} rows, and {effect}."
        yield Notice("time-order", message, kind="note")


def _half_splits(layout: Layout, folds: int, seed: int) -> list[Split]:
    """Return the splits in order of pair of halves, then of half, then of fold."""
    rng, splits = generator(seed, "halves"), []
    for pair in range(_PAIRS):
        side = deal_folds(layout, layout.rows, 2, rng)
        for rows in (layout.rows[side == 0], layout.rows[side == 1]):
            fold = deal_folds(layout, rows, folds, rng)
            splits += [Split(rows, rows[fold == number], pair, number) for number in range(folds)]
    return splits


def parse_plan(text: str | int) -> Plan:
    spelled = str(text).strip().lower().replace("×", "x")
    if spelled == "loo":
        return Plan("loo")
    if match := re.fullmatch(r"(?:(\d+)x)?(\d+)", spelled):
        repeats, folds = int(match[1] or 1), int(match[2])
        if repeats < 1 or folds < 2:
            raise InputError(f"--plan {text} needs at least 1 repeat and 2 folds, as in 5x5.")
        return Plan("folds", repeats=repeats, folds=folds)
    if match := re.fullmatch(rf"(?:holdout|subsample:(\d+))(?::{_SHARE})?", spelled):
        repeats, share = int(match[1] or 1), float(match[2] or 0.2)
        if repeats < 1 or not 0 < share < 1:
            raise InputError(
                f"--plan {text} needs at least 1 split and a test share between 0 and 1, "
                "as in holdout:0.2 or subsample:100:0.1."
            )
        return Plan("subsample", repeats=repeats, test_share=share)
    raise InputError(
        f'--plan "{text}" is not a plan. Write 5x5 (repeats x folds), 10, loo, holdout:0.2, '
        "subsample:100:0.1 (times : test share), groups, column:NAME or file:PATH."
    )
