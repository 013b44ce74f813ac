"""Lining up systems and references: by id where all have one, and else by position."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.source import PROMPT, Source
from fairtrial.files.values.cells import Cells


def aligned(sources: Sequence[Source]) -> tuple[list[Source], list[Notice]]:
    """All in the order of the first."""
    for source in sources:
        _check_distinct(source)
    if (
        any(source.counted_ids for source in sources)
        and len({frozenset(source.ids) for source in sources if source.ids}) > 1
    ):
        sources = [dataclasses.replace(source, ids=None) if source.counted_ids else source for source in sources]
    notices: list[Notice] = []
    keyed = [source for source in sources if source.ids is not None]
    if len(keyed) == len(sources):
        ordered = [_in_order_of(sources[0], source) for source in sources]
    else:
        shortest = min(map(len, sources))
        ordered = [_without_blank_end(source, shortest, notices) for source in sources]
        for source in ordered[1:]:
            _check_length(ordered[0], source)
        if differing := next((source for source in keyed if source.ids != keyed[0].ids), None):
            bare = next(source for source in sources if source.ids is None)
            raise InputError(
                f"{keyed[0].name} and {differing.name} list their ids differently, and {bare.name} has none "
                "to join on. Give it ids too."
            )
    return ordered, notices + _check_shared(ordered)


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


def judged_topics(qrels: Source, runs: Sequence[Source]) -> tuple[Source, list[Source], list[Notice]]:
    """Qrels often cover more topics than were run, and runs more than were judged."""
    judged, run = set(qrels.ids or ()), {topic for source in runs for topic in source.ids or ()}
    if not judged & run:
        raise InputError(f"{qrels.name} has none of the topics of {runs[0].name}. Check --ref.")

    def within(source: Source) -> Source:
        return source.take(
            np.array(
                [at for at, topic in enumerate(source.ids or ()) if topic in judged and topic in run], dtype=np.intp
            )
        )

    left = {"have no judgments": run - judged, "are in no run": judged - run}
    notices = [
        Notice(
            "unmatched-topics",
            f"{counted(len(topics), 'topic')} {why} and were left out: {listing(sorted(topics), 5)}.",
        )
        for why, topics in left.items()
        if topics
    ]
    return within(qrels), list(map(within, runs)), notices


def _check_distinct(source: Source) -> None:
    if source.ids is None or len(set(source.ids)) == len(source.ids):
        return
    first: dict[str, int] = {}
    at = next(at for at, key in enumerate(source.ids) if first.setdefault(key, at) != at)
    raise InputError(
        f'{source.output.place(at)} repeats the id "{source.ids[at]}" of {source.output.place(first[source.ids[at]])}. '
        f"Give each item one id of its own{source.format.id_remedy}."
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
            more = f" (nor {len(absent) - 1:,} more)" if len(absent) > 1 else ""
            raise InputError(
                f'{lacks.name} has no id "{(has.ids or [])[absent[0]]}"{more}, which '
                f"{has.output.place(absent[0])} has. "
                "Every system needs every item: add it, if only with an empty output, or remove it from all."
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
                "test. Evaluate all systems on one version of the data."
            )
    message = (
        f"The prompts of {counted(len(prompts_differ), 'run')} differ from the first one's, as chat templates or "
        "few-shot examples make them. The documents and targets agree, but part of any gap may be due to the prompt."
    )
    return [Notice("prompts-differ", message)] if prompts_differ else []
