"""Several rows for one item: listed in one cell, averaged into one score, or numbered so that they can be paired."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, first_rows, occurrences, renumbered
from fairtrial.core.notices import Notice
from fairtrial.core.wording import listing
from fairtrial.files.outputs.rows import OUTPUT
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.gaps import lacking, scores_of
from fairtrial.inputs.observations import Observations, Outputs, Ratings, items_from
from fairtrial.metrics.attempts import all_right_or_wrong, tally
from fairtrial.metrics.metric import UNIT

_LISTS = (list, tuple, np.ndarray)


def one_row_each(found: Observations) -> Observations:
    """With `--samples`, a cell may hold the list of an item's scores. Each of them gets a row."""
    options = found.roles.options
    if not options.samples or options.roles.reference is not None or OUTPUT not in found.values:
        return found
    origins, outputs, ids = list(found.origins), list(found.values[OUTPUT]), list(map(found.items_of, found.runs))
    for run, origin in enumerate(found.origins):
        cells = found.cells(run)
        if not any(isinstance(value, _LISTS) for value in cells.values[:2000]):
            continue
        lists = [list(value) or [None] if isinstance(value, _LISTS) else [value] for value in cells.values]
        scores = [score for each in lists for score in each]
        if any(isinstance(score, _LISTS) for score in scores):
            raise InputError(
                f"{origin.name} has lists within an item's list of samples. Give one score for each sample."
            )
        rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        origins[run], outputs[run] = origin.take(rows), Outputs(Cells(scores, cells.take(rows).place, cells.decimal))
        ids[run] = (ids[run] or Factor.of(str(at + 1) for at in range(len(lists)))).take(rows)
    return dataclasses.replace(found, origins=origins, values={OUTPUT: outputs}, item=items_from(ids, origins))


def averaged(found: Observations) -> Observations:
    """One row for each item of each run, with the mean of its scores and labels. Other columns keep its first row."""
    assert found.item is not None
    items = [renumbered(found.item.codes[found.rows_of(run)]) for run in found.runs]
    firsts = list(map(first_rows, items))
    may_lack = found.roles.options.missing is not None

    def mean_score(run: int, outputs: Outputs) -> Outputs:
        cells = outputs.cells
        scored = ~lacking(cells, numbers=True) if may_lack else np.ones(len(cells), dtype=bool)
        scores = np.full(len(cells), np.nan)
        scores[scored] = scores_of(outputs, "", np.flatnonzero(scored))
        means = Cells(_means(scores, items[run]), cells.take(firsts[run]).place)
        return Outputs(means, tally(scores, items[run], len(means)))

    def mean_label(run: int, labels: Cells) -> Cells:
        return Cells(_means(labels.parsed(), items[run]), found.cells(run).take(firsts[run]).place)

    return dataclasses.replace(
        found,
        origins=[origin.take(rows) for origin, rows in zip(found.origins, firsts, strict=True)],
        attempts=list(_attempts(found)),
        values={key: list(map(mean_score, found.runs, runs)) for key, runs in found.values.items()},
        labels={key: list(map(mean_label, found.runs, runs)) for key, runs in found.labels.items()},
        item=found.item.take(np.concatenate([found.rows_of(run).start + firsts[run] for run in found.runs])),
    )


def _attempts(found: Observations) -> Iterator[Ratings]:
    if (column := found.unexplained_counter) is None:
        return
    for run, origin in enumerate(found.origins):
        if (numbers := origin.levels(column)) is not None and (items := found.items_of(run)) is not None:
            scores = {key: runs[run].cells.parsed() for key, runs in found.values.items()}
            yield Ratings(origin.system, items, numbers, next(iter(scores.values())), scores)


def _means(scores: Floats, items: Ints) -> Floats:
    """NaN for an item that has no score."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(items, np.nan_to_num(scores)) / np.bincount(items, ~np.isnan(scores)))


def numbered(found: Observations) -> Observations:
    """The k-th row of an item meets its k-th row in other runs. A column that counts them gives their order."""
    assert found.item is not None
    numbers = []
    for run, origin in enumerate(found.origins):
        order = np.arange(len(origin))
        if counters := [name for name in found.roles.sample_order if origin.levels(name) is not None]:
            order = np.argsort(origin.labels(counters).texts(), kind="stable")
        numbers.append(occurrences(found.item.codes[found.rows_of(run)][order])[np.argsort(order)])
    return dataclasses.replace(found, sample=np.concatenate(numbers))


def shown_range(found: Observations) -> tuple[float, float] | None:
    """That of scores which were averaged from samples that were all right or wrong."""
    if found.roles.repeated != "averaged" or OUTPUT not in found.values:
        return None
    return UNIT if all(all_right_or_wrong(own.tally) for own in found.values[OUTPUT]) else None


def about_unequal(found: Observations) -> list[Notice]:
    """Samples that failed may simply be absent. A number for each system, or one for each item, is by design."""
    assert found.item is not None
    runs = next(iter(found.values.values()))
    # A log has a row for each item, and a table one for each sample.
    in_row = 1 if runs[0].tally is None else np.concatenate([own.tally["asked"] for own in runs]).astype(np.intp)
    asked = np.zeros((len(runs), len(found.item.labels)), dtype=np.intp)
    np.add.at(asked, (found.run, found.item.codes), in_row)
    if ((asked == asked[0]) | (asked == 0) | (asked[0] == 0)).all():
        return []
    spans = [(origin, own[own > 0].min(), own.max()) for origin, own in zip(found.origins, asked, strict=True)]
    uneven = [f"{origin.name} has from {least:,} to {most:,}" for origin, least, most in spans if least < most]
    message = (
        f"The items differ in their number of samples: {listing(uneven, 3)}. If those that failed are absent, "
        "add them without a score, and pass --missing zero."
    )
    return [Notice("unequal-samples", message, kind="note")] if uneven else []
