"""Lining up systems and references: by id where all have one, and else by position."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.source import PROMPT, Source
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.column_names import named_like_id
from fairtrial.files.values.counters import counted_by, named_like_item
from fairtrial.inputs.evaluation.gaps import MISSING_FLAG
from fairtrial.inputs.evaluation.samples import numbered


def aligned(sources: Sequence[Source]) -> tuple[list[Source], list[Notice]]:
    """All in the order of the first. Their ids are distinct."""
    notices: list[Notice] = []
    if (
        any(source.counted_ids for source in sources)
        and len({frozenset(source.ids) for source in sources if source.ids}) > 1
    ):
        notices += _by_position_despite_index(sources)
        sources = [dataclasses.replace(source, ids=None) if source.counted_ids else source for source in sources]
    notices += _by_a_default_index(sources)
    keyed = [source for source in sources if source.ids is not None]
    if len(keyed) == len(sources):
        ordered = [_in_order_of(sources[0], source) for source in sources]
        _check_positions([source for source in ordered if _only_numbers_rows(source)])
    else:
        shortest = min(map(len, sources))
        ordered = [_without_blank_end(source, shortest, notices) for source in sources]
        for source in ordered[1:]:
            _check_length(ordered[0], source)
        _check_positions(ordered)
        if differing := next((source for source in keyed if source.ids != keyed[0].ids), None):
            bare = next(source for source in sources if source.ids is None)
            raise InputError(
                f"{keyed[0].name} and {differing.name} list their ids differently, and {bare.name} has none "
                "to join on. Give it ids too."
            )
    return ordered, notices + _check_shared(ordered)


def _by_position_despite_index(sources: Sequence[Source]) -> list[Notice]:
    counted_one = next(source for source in sources if source.counted_ids)
    named = next((source for source in sources if source.ids and not source.counted_ids), None)
    if named is None:
        return []
    message = (
        f"{named.name} has ids, and the index of {counted_one.name} only counts its rows, so they were paired by "
        "position. Give both the same index to pair them by it."
    )
    return [Notice("paired-by-position", message)]


def _by_a_default_index(sources: Sequence[Source]) -> list[Notice]:
    counted_one = next((source for source in sources if source.counted_ids and source.ids), None)
    other = next((source for source in sources if counted_one and source.ids not in (None, counted_one.ids)), None)
    if counted_one is None or other is None:
        return []
    message = (
        f"The index of {counted_one.name} only counts its rows, and {other.name} has the same numbers in another "
        "order. They were paired by these numbers. If their rows match as they stand, give arrays."
    )
    return [Notice("paired-by-index", message)]


def by_group_if_shuffled(runs: list[Source], group: object) -> list[Source]:
    """Tables without ids that list the same groups in other orders. Within a group, the order does not matter."""
    if not isinstance(group, str) or any(run.ids is not None or run.column(group) is None for run in runs):
        return runs
    labels = [run.labels([group]) for run in runs]
    if all(each == labels[0] for each in labels) or any(Counter(each) != Counter(labels[0]) for each in labels):
        return runs
    return [dataclasses.replace(run, ids=numbered(each)) for run, each in zip(runs, labels, strict=True)]


def _only_numbers_rows(source: Source) -> bool:
    """Its id is the unnamed first column that pandas writes, which a shuffled table may have had reset."""
    return len(source.keys) == 1 and source.keys[0].startswith("Unnamed")


def _check_positions(sources: Sequence[Source]) -> None:
    """A column that holds the same names in two tables, in another order, shows that their rows do not match."""
    tables = [source for source in sources if source.columns]
    for other in tables[1:]:
        first = tables[0]
        for name in [name for name in first.spare if name in other.spare and first.columns is not other.columns]:
            mine, theirs = first.columns[name](), other.columns[name]()
            if mine.nested or re.search(r"(?i)rank|order|position", name):
                continue
            a, b = (Cells(list(map(str, cells.values)), cells.place) for cells in (mine, theirs))
            at = first_difference(a, b)
            if at is not None and len(set(a.values)) >= _telling(name, mine) and Counter(a.values) == Counter(b.values):
                remedy = f"Pass --id {name}" if len(set(a.values)) == len(a) else "Name the item's column with --id"
                raise InputError(
                    f'{a.place(at)} has "{a.values[at]:.60}" and {b.place(at)} has "{b.values[at]:.60}": the same '
                    f"values in another order, so rows cannot be paired by position. {remedy}, or sort both alike."
                )


def _telling(name: str, cells: Cells) -> int:
    """How many different values it takes. Two systems' own labels or marks may be equally many by chance."""
    if counted_by(name):
        return 2
    return 4 if named_like_id(name) or named_like_item(name) or cells.numeric_share() < 0.5 else 12


def _without_blank_end(source: Source, count: int, notices: list[Notice]) -> Source:
    """Blank lines past the end of the shortest file are no items."""
    if not source.format.padded or len(source) == count or any(map(str.strip, source.output.values[count:])):
        return source
    notices.append(
        Notice(
            "skipped-lines",
            f"{source.name} ends in {counted(len(source) - count, 'blank line')} that the other files lack. "
            "They were left out.",
        )
    )
    return source.take(np.arange(count))


def judged_topics(
    qrels: Source, runs: Sequence[Source], *, complete: bool
) -> tuple[Source, list[Source], list[Notice]]:
    """Qrels often cover more topics than were run, and runs more than were judged. `complete` keeps the former."""
    judged, run = set(qrels.ids or ()), {topic for source in runs for topic in source.ids or ()}
    if not judged & run:
        raise InputError(f"{qrels.name} has none of the topics of {runs[0].name}. Check --ref.")
    if complete:
        run |= judged

    def within(source: Source) -> Source:
        return source.take(
            np.array(
                [at for at, topic in enumerate(source.ids or ()) if topic in judged and topic in run], dtype=np.intp
            )
        )

    left = {"without judgments": run - judged, "in no run": judged - run}
    notices = [
        Notice(
            "unmatched-topics",
            f"Left out: {counted(len(topics), 'topic')} {why}: {listing(sorted(topics), 5)}.",
        )
        for why, topics in left.items()
        if topics
    ]
    return within(qrels), list(map(within, runs)), notices


def check_distinct(source: Source) -> None:
    if source.ids is None or len(set(source.ids)) == len(source.ids):
        return
    first: dict[str, int] = {}
    at = next(at for at, key in enumerate(source.ids) if first.setdefault(key, at) != at)
    raise InputError(
        f'{source.output.place(at)} repeats the id "{source.ids[at]}" of {source.output.place(first[source.ids[at]])}. '
        f"If these are attempts at one item, pass --samples. "
        f"Otherwise give each an id of its own{source.format.id_remedy}."
    )


def _check_length(first: Source, other: Source) -> None:
    if len(first) != len(other):
        raise InputError(
            f"{other.name} has {counted(len(other), other.format.entry)} but {first.name} has "
            f"{len(first):,}. "
            "Each needs one for every item; for independent samples, pass --unpaired."
        )


def _in_order_of(first: Source, other: Source) -> Source:
    assert first.ids is not None
    assert other.ids is not None
    if other.ids == first.ids:
        return other
    places = {key: at for at, key in enumerate(other.ids)}
    for has, lacks, known in ((first, other, places), (other, first, set(first.ids))):
        if absent := [at for at, key in enumerate(has.ids or ()) if key not in known]:
            flag = "" if lacks.is_reference else f" {MISSING_FLAG}"
            more = f" (nor {len(absent) - 1:,} more)" if len(absent) > 1 else ""
            raise InputError(
                f'{lacks.name} has no id "{(has.ids or [])[absent[0]]}"{more}, which '
                f"{has.output.place(absent[0])} has. "
                f"Every system needs every item: add it, if only with an empty output, or remove it from all.{flag}"
            )
    return dataclasses.replace(other.take(np.array([places[key] for key in first.ids])), ids=first.ids)


def first_difference(a: Cells, b: Cells) -> int | None:
    mine: Any = a.values.tolist() if isinstance(a.values, np.ndarray) else a.values
    theirs: Any = b.values.tolist() if isinstance(b.values, np.ndarray) else b.values
    return None if mine == theirs else next(at for at, (x, y) in enumerate(zip(mine, theirs, strict=True)) if x != y)


def _check_shared(sources: Sequence[Source]) -> list[Notice]:
    first: dict[str, Cells] = {}
    prompts_differ = []
    for source in sources:
        for what, cells in source.shared.items():
            if (at := first_difference(first.setdefault(what, cells), cells)) is None:
                continue
            if what == PROMPT:
                prompts_differ.append(source.name)
                continue
            item = f'id "{source.ids[at]}"' if source.ids else f"item {at + 1}"
            raise InputError(
                f"{first[what].place(at)} and {cells.place(at)} differ in the {what} of {item}, so they are "
                "not the same "
                "test. Evaluate all systems alike, on one version of the data."
            )
    message = (
        f"The prompts of {counted(len(prompts_differ), 'run')} differ from the first one's, as chat templates or "
        "few-shot examples make them. The documents and targets agree, but part of any gap may be due to the prompt."
    )
    return [Notice("prompts-differ", message)] if prompts_differ else []
