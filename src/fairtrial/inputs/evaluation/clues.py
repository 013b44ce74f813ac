"""What the columns of a table show about rows that are not independent items, where no flag has said so."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from shlex import quote

import numpy as np

from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, OutputRoles
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import blank
from fairtrial.files.values.column_names import named_like_id
from fairtrial.files.values.counters import Counted, counted_by, named_like_item

RERUNS = (Counted.RUN, Counted.REPEAT)
_FEW_SCORES = 30


def levels_in(source: Source, name: str) -> list[str]:
    """Each row's value, or nothing where the column is absent or has gaps."""
    cells = source.column(name)
    if cells is None or any(map(blank, cells.values)):
        return []
    return [str(value).strip() for value in cells.values]


def counters_in(source: Source, kinds: Collection[Counted] = tuple(Counted)) -> list[str]:
    """The columns with no role of their own that count such things, and more than one."""
    found = [name for name in (*source.keys, *source.spare) if kind_of(source, name) in kinds]
    return [name for name in found if _counts(source, name)]


def kind_of(source: Source, name: str) -> Counted | None:
    """By the column's name, or else by values such as Fold01, which caret and tidymodels write."""
    cells = None if counted_by(name) else source.column(name)
    numbered = cells is not None and re.fullmatch(r"(?i)(fold|repeat|seed)\W?_?\d+(\W\w+)?", str(cells.values[0]))
    return counted_by(numbered[1] if numbered else name)


def _counts(source: Source, name: str) -> bool:
    levels = set(levels_in(source, name))
    if "split" in name.casefold():
        # It may also be dev or test.
        return len(levels) > 1 and all(level[-1].isdigit() for level in levels)
    if counted_by(name) is Counted.ATTEMPT and name.casefold() != "trial":
        # A "sample" that never repeats is the item.
        return 1 < len(levels) < len(source)
    return len(levels) > 1


def item_column(sources: Sequence[Source], offered: Iterable[str]) -> str | None:
    """Of those that are named like an item and that all sources fill alike, the one that tells most rows apart."""
    sizes = {}
    for name in offered:
        if not (named_like_id(name) or named_like_item(name)) or counted_by(name) not in (None, Counted.ATTEMPT):
            continue
        first, *others = (set(levels_in(source, name)) for source in sources)
        if len(first) > 1 and all(len(levels & first) > len(first) / 2 for levels in others):
            sizes[name] = len(first)
    return max(sizes, key=lambda name: (counted_by(name) is None, sizes[name]), default=None)


def surely_items(source: Source, name: str) -> bool:
    """Many values with a few rows each, and not a few subjects or tasks with many."""
    counts = Counter(levels_in(source, name))
    balanced = named_like_id(name) and len(set(counts.values())) == 1 and len(counts) >= 10
    return len(counts) <= len(source) / 2 and (balanced or len(counts) ** 2 >= len(source))


def flags_for_folds(source: Source) -> str:
    flags = (("--fold", Counted.FOLD), ("--run", Counted.RUN), ("--repeat", Counted.REPEAT))
    return " ".join(f"{flag} {quote(name)}" for flag, kind in flags for name in counters_in(source, [kind])[:1])


def about_folds(source: Source, roles: OutputRoles) -> list[Notice]:
    folds = [name for name in counters_in(source, [Counted.FOLD]) if name != roles.group]
    if not folds:
        return []
    message = (
        f'The rows were taken as independent, but "{folds[0]}" suggests cross-validation. Folds share training rows, '
        f"so a verdict on the methods is then too eager. For the corrected test, pass {flags_for_folds(source)}."
    )
    return [Notice("folds-suspected", message)]


def about_rows(sources: Sequence[Source], options: OutputOptions) -> list[Notice]:
    """Where each row is going to be tested as an item of its own."""
    first, roles = sources[0], options.roles
    has_items = any(counted_by(key) is None or counted_by(key) is Counted.ATTEMPT for key in first.keys)
    has_items = has_items and list(map(str.casefold, first.keys)) != ["trial"]
    counters = [name for name in counters_in(first) if name != roles.group]
    if roles.group is not None or roles.group_pattern is not None:
        # Groups of items do not allow for the variation between runs.
        counters = [name for name in counters if kind_of(first, name) in RERUNS]
        return [_about_counter(first, counters[0])] if counters and not has_items else []
    if counters and not has_items:
        return [_about_counter(first, counters[0])]
    column = item_column(sources, first.spare)
    if column is None or not _may_be_items(first, column):
        column = None if has_items else next((name for name in first.spare if _evenly_repeated(sources, name)), None)
    if column is None:
        return [] if options.unpaired else _about_bare_scores(sources, roles)
    remedy = f"--group {quote(column)}"
    if not has_items:
        remedy = f"--id {quote(column)} --samples; if they only belong together, {remedy}"
    message = (
        f'"{column}" has {len(set(levels_in(first, column))):,} values in {len(first):,} rows, and each row was '
        f"taken as an independent item. If they are attempts at one item, pass {remedy}."
    )
    return [Notice("repeated-items", message)]


def _evenly_repeated(sources: Sequence[Source], name: str) -> bool:
    """Whatever it is called, it has many values that all stand equally often, for every system."""
    cells = sources[0].column(name)
    if cells is None or cells.nested or not 10 <= len(set(map(str, cells.values))) <= len(cells) / 2:
        return False
    counts = Counter(levels_in(sources[0], name))
    even = len(set(counts.values())) == 1 and surely_items(sources[0], name)
    return even and all(Counter(levels_in(source, name)) == counts for source in sources[1:])


def completing_column(source: Source) -> str | None:
    """One that tells the rows of each id apart, as a subject does where ids count anew in each."""
    for name in source.spare:
        levels = levels_in(source, name)
        few = kind_of(source, name) is None and 1 < len(set(levels)) <= len(source) / 2
        if few and len(set(zip(source.ids or (), levels, strict=True))) == len(source):
            return name
    return None


def _may_be_items(source: Source, name: str) -> bool:
    if source.keys:
        return named_like_item(name) and surely_items(source, name)
    return len(set(levels_in(source, name))) <= len(source) / 2 and (named_like_id(name) or surely_items(source, name))


def _about_counter(source: Source, name: str) -> Notice:
    opening = f'The rows differ by "{name}", and each was taken as an independent item.'
    if counted_by(name) is Counted.STEP:
        rest = (
            "The steps of one training depend on each other. Keep one score for each run, and name its seed with --run."
        )
    elif len(set(levels_in(source, name))) == len(source):
        rest = (
            f"If they are runs on one test set, the verdict holds for that test set alone. "
            f"Pass --run {quote(name)} to say so."
        )
    else:
        rest = f"If each {name} goes through the same items, the verdict is too eager. Pass --run {quote(name)}."
    return Notice("repeated-items", f"{opening} {rest}")


def _about_bare_scores(sources: Sequence[Source], roles: OutputRoles) -> list[Notice]:
    n = len(sources[0])
    bare = roles.reference is None and roles.by is None and len(sources) > 1 and 1 < n <= _FEW_SCORES
    if not bare or any(source.ids is not None and not _only_count(source.ids) for source in sources):
        return []
    if any(source.output.nested for source in sources):
        return []
    if all((np.nan_to_num(source.output.parsed()) % 1 == 0).all() for source in sources):
        return []
    message = (
        f"The {n} scores of each system were taken as {n} independent items. If they are the folds of a "
        "cross-validation, that is too eager: pass --folds K, the number of folds in one repeat."
    )
    return [Notice("folds-suspected", message)]


def _only_count(ids: list[str]) -> bool:
    return ids == [str(number) for number in range(len(ids))]
