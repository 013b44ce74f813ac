"""Several rows for one item: averaged into one, or kept and tested as a group."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.outputs.source import OUTPUT, Source, constant
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.groups import group_codes
from fairtrial.inputs.evaluation import clues
from fairtrial.inputs.evaluation.gaps import MISSING_FLAG, lacking, scores_of
from fairtrial.inputs.evaluation.human_labels import HUMAN, labels_of
from fairtrial.metrics.attempts import all_right_or_wrong, tally


def one_row_each(source: Source) -> Source:
    """Where a cell holds the list of an item's scores, a row for each of them."""
    cells = source.output
    if len(source.values) > 1 or not any(isinstance(value, list | tuple | np.ndarray) for value in cells.values[:2000]):
        return source
    lists = [
        list(value) or [None] if isinstance(value, list | tuple | np.ndarray) else [value] for value in cells.values
    ]
    numbered = dataclasses.replace(source, ids=source.ids or [str(at + 1) for at in range(len(source))])
    rows = numbered.take(np.repeat(np.arange(len(lists)), list(map(len, lists))))
    scores = [score for each in lists for score in each]
    if any(isinstance(score, list | tuple | np.ndarray) for score in scores):
        raise InputError(f"{source.name} has lists within an item's list of samples. Give one score for each sample.")
    return dataclasses.replace(rows, values={OUTPUT: Cells(scores, rows.output.place, cells.decimal)})


def averaged(source: Source, missing: str | None) -> Source:
    """Of scores and of people's labels. Every other column keeps the item's first row."""
    assert source.ids is not None
    item = group_codes(source.ids)
    firsts = source.take(np.unique(item, return_index=True)[1])
    values, tallies = {}, {}
    for key, cells in source.values.items():
        absent = lacking(cells, numbers=True) if missing else np.zeros(len(cells), dtype=bool)
        scores = np.full(len(cells), np.nan)
        scores[~absent] = scores_of(source, key, np.flatnonzero(~absent))
        tallies[key] = tally(scores, item, len(firsts))
        with np.errstate(invalid="ignore"):
            means = np.bincount(item, np.nan_to_num(scores)) / tallies[key]["scored"]
        values[key] = Cells(means, firsts.values[key].place)
    columns = dict(firsts.columns)
    if HUMAN in columns:
        labels = labels_of(source)
        with np.errstate(invalid="ignore"):
            means = np.bincount(item, np.nan_to_num(labels)) / np.bincount(item, ~np.isnan(labels))
        columns[HUMAN] = constant(Cells(means, firsts.output.place))
    return dataclasses.replace(firsts, values=values, tallies=tallies, columns=columns)


def about_unequal(sources: Sequence[Source]) -> list[Notice]:
    """Samples that failed may simply be absent. A number for each system, or one for each item, is by design."""
    counts = [
        {item: int(asked) for item, asked in zip(source.ids or (), tally["asked"], strict=True) if asked}
        for source in sources
        for tally in list(source.tallies.values())[:1]
    ]
    if all(own[item] == other.get(item, own[item]) for own in counts[:1] for other in counts[1:] for item in own):
        return []
    spans = [(source, min(own.values()), max(own.values())) for source, own in zip(sources, counts, strict=True)]
    uneven = [f"{source.name} has from {least:,} to {most:,}" for source, least, most in spans if least < most]
    message = (
        f"The items differ in their number of samples: {listing(uneven, 3)}. If those that failed are absent, "
        "the scores are too good: add them without a score, and pass --missing zero."
    )
    return [Notice("unequal-samples", message)] if uneven else []


def right_or_wrong(source: Source) -> bool:
    """Of the samples that were averaged."""
    return all_right_or_wrong(next(iter(source.tallies.values())))


def varies_within_items(source: Source, name: object) -> bool:
    cells = source.column(name)
    if cells is None or source.ids is None:
        return False
    return len(set(zip(source.ids, map(str, cells.values), strict=True))) > len(set(source.ids))


def numbered(labels: Iterable[str]) -> list[str]:
    """Distinct ids, by which the k-th row of an item meets its k-th row elsewhere."""
    seen, ids = Counter[str](), []
    for label in labels:
        seen[label] += 1
        ids.append(label if seen[label] == 1 else f"{label} (row {seen[label]} of it)")
    return ids


def kept_apart(source: Source) -> Source:
    """An item's rows are numbered in the order of any column that counts them."""
    assert source.ids is not None
    counters = clues.counters_in(source)
    order = np.argsort(source.labels(counters), kind="stable") if counters else np.arange(len(source))
    ids = np.array(numbered(source.ids[at] for at in order), dtype=object)[np.argsort(order)].tolist()
    return dataclasses.replace(source, ids=ids, items=source.ids, counted_ids=False)


def count_alike(sources: Sequence[Source]) -> bool:
    """Whether each item has as many rows in one source as in another."""
    first = Counter(sources[0].ids)
    return all(Counter(source.ids) == first for source in sources[1:])


def check_counts(sources: Sequence[Source]) -> None:
    first = Counter(sources[0].ids)
    for source in sources[1:]:
        counts = Counter(source.ids)
        if (item := next((item for item in first | counts if first[item] != counts[item]), None)) is not None:
            raise InputError(
                f'The id "{item}" stands {first[item]} times in {sources[0].name} and {counts[item]} times in '
                f"{source.name}. Give each system as many rows for it, or give scores and pass --samples. "
                f"{MISSING_FLAG}"
            )


def spread_over(reference: Source, run: Source) -> Source:
    """A reference for each row of a run, where either may have several rows for an item."""
    if run.ids is None or not (run.keys or run.items):
        return reference
    items = run.items or run.ids
    if run.keys and set(run.keys) <= set(reference.columns) and reference.keys != run.keys:
        by_item = _once_each(dataclasses.replace(reference, ids=reference.labels(run.keys)))
        if len(by_item) == len(set(by_item.ids or ())):
            reference = by_item
        elif reference.keys and set(reference.keys) <= set(run.columns):
            # The truth differs between an item's rows, so it takes the whole id to find it.
            items = run.labels(reference.keys)
    elif reference.ids is not None:
        reference = _once_each(reference)
    if reference.ids is None or run.items is None:
        return reference

    places = {item: at for at, item in enumerate(reference.ids)}
    if reference.ids == items:
        return dataclasses.replace(reference, ids=run.ids, counted_ids=False)
    if len(places) < len(reference) or places.keys() != set(items):
        return dataclasses.replace(reference, ids=None) if reference.counted_ids else reference
    spread = reference.take(np.array([places[item] for item in items]))
    return dataclasses.replace(spread, ids=run.ids, counted_ids=False)


def _once_each(reference: Source) -> Source:
    """It may say the same for each sample or run of an item."""
    assert reference.ids is not None
    items = group_codes(reference.ids)
    if items.max() + 1 == len(items):
        return reference
    agree = len(set(zip(reference.ids, map(str, reference.output.values), strict=True))) == items.max() + 1
    return reference.take(np.unique(items, return_index=True)[1]) if agree else reference
