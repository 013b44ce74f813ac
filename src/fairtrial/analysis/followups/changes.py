"""What `--changes` stores: each item's scores and texts, how many got better or worse, and where the two differ."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.analysis.followups.changed_items import by_size, gains_of, taken, within_variation
from fairtrial.analysis.followups.settling import claims_on_pairs
from fairtrial.analysis.followups.slices import SliceSearch
from fairtrial.analysis.item_parts import has_parts, parts_in_a_difference
from fairtrial.core.arrays import Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, first_rows, renumbered
from fairtrial.core.held_out import HeldOut
from fairtrial.core.results.changes import Changes, Counts, ItemTable, Slice, SystemItems
from fairtrial.core.results.judged import CompareRecord, RunRecord
from fairtrial.core.wording import listing
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.logs import BENCHMARK
from fairtrial.inputs.panel import Panel, Sampling
from fairtrial.inputs.shown_items import ShownItems
from fairtrial.metrics.metric import Measure, Metric

MOST_ITEMS, MOST_CHARACTERS, LONGEST_TEXT = 100_000, 100_000_000, 5_000
MOST_SYSTEMS, MOST_FIELDS = 12, 12


@dataclass(frozen=True, eq=False)
class _Scored:
    """One system on the items of one panel."""

    scores: Floats
    parts: Floats
    means: Floats
    errors: Floats
    outputs: list[str]
    repeated: bool


def check_itemised(panel: Panel) -> None:
    """Before any work, where that is possible."""
    of_scores = all(runs[0].truth is None for runs in panel.outputs.values()) and bool(panel.outputs)
    if panel.is_resource or not (has_parts(panel) or of_scores):
        raise InputError(
            f"--changes needs each item's part in {panel.metric.name}, which has none. Put a metric such as accuracy "
            "or mae first, or mark a function of one item with @fairtrial.per_item."
        )
    if len(panel.systems) == 1:
        raise InputError("--changes lists the items on which two systems differ, and there is one. Add another.")


def panel_of_run(metric: Metric | Measure, held_out: HeldOut) -> Panel:
    """The held-out predictions of all splits as one test set, in which a row has an attempt for each repeat."""
    if isinstance(metric, Measure):
        return Panel.of_fits(metric, held_out)
    rows, groups, weights = held_out.tested_rows(), held_out.layout.groups, held_out.weights
    sampling = Sampling(None if groups is None else groups[rows], None if weights is None else weights[rows])
    return Panel(metric, sampling=sampling, outputs={name: [held_out.joined(name)] for name in held_out.fits})


def changes_in_outputs(record: CompareRecord, compared: Compared[Panel], shown: ShownItems) -> Changes:
    whole = compared.panels[0]
    if not compared.benchmarks:
        return changes_between(record, {"": whole}, whole, shown)
    own = {level.name: compared.of_levels[0][level.name] for level in compared.levels if level.kind != "part"}
    # Where only some benchmarks have a direction, the others' items are neither better nor worse.
    unknown = whole.metric.certainty == "unknown"
    pieces = {name: one for name, one in own.items() if (one.metric.certainty == "unknown") == unknown}
    # An item's stand-in for a corpus score says something only of its whole benchmark.
    fields = shown.fields if whole.outputs else {name: one for name, one in shown.fields.items() if name == BENCHMARK}
    searched = dataclasses.replace(whole, sampling=dataclasses.replace(whole.sampling, weights=None))
    found = changes_between(record, pieces, searched, shown, fields)
    if left_out := [name for name in own if name not in pieces]:
        note = f"The items of {listing(left_out, 6)} are left out, since nothing says which way is better there."
        return dataclasses.replace(found, note=" ".join(filter(None, [found.note, note])))
    return found


def changes_between(
    record: CompareRecord | RunRecord,
    pieces: Mapping[str, Panel],
    searched: Panel,
    shown: ShownItems,
    fields: Mapping[str, Factor] | None = None,
) -> Changes:
    """`pieces` are the benchmarks of a suite, or else all items. Slices are sought in `searched`, by the `fields`."""
    a, b = _pair(record)
    slices, counts, note = _slices(record, searched, (a, b), shown, shown.fields if fields is None else fields)
    scored = [system.name for system in record.metrics[0].systems if system.score is not None]
    systems = list(dict.fromkeys([a, b, *scored]))[:MOST_SYSTEMS]
    kept = list(dict.fromkeys([*list(shown.fields)[:2], *(one.field for one in slices), *shown.fields]))[:MOST_FIELDS]
    table, sizes = _table(list(pieces.values()), systems, shown, kept)
    gains, within = gains_of(table, a, b), within_variation(table, a, b)
    by = [_counts(name, own) for name, own in zip(pieces, np.split(gains, np.cumsum(sizes)[:-1]), strict=True)]
    every = _counts("", gains)
    return Changes(
        a=a,
        b=b,
        better=every.better,
        worse=every.worse,
        same=every.same,
        directed=record.metrics[0].higher_is_better is not None,
        within=None if within is None else int(within.sum()),
        by=tuple(by) if "benchmarks" in record.data else (),
        slices=tuple(slices),
        searched=counts,
        note=note,
        items=_within_limits(table, a, b),
    )


def _pair(record: CompareRecord | RunRecord) -> tuple[str, str]:
    """That of the first claim. Else the leader, against the baseline or the runner-up."""
    for claim, _ in claims_on_pairs(record):
        return str(claim.a), str(claim.b)
    if not record.metrics[0].pairs:
        raise InputError(f"--changes needs two systems with a score on {record.metrics[0].title}. Leave it out.")
    return record.metrics[0].pairs[0].a, record.metrics[0].pairs[0].b


def _counts(name: str, gains: Floats) -> Counts:
    return Counts(name, int((gains > 0).sum()), int((gains < 0).sum()), int((gains == 0).sum()))


def _slices(
    record: CompareRecord | RunRecord,
    panel: Panel,
    pair: tuple[str, str],
    shown: ShownItems,
    fields: Mapping[str, Factor],
) -> tuple[list[Slice], dict[str, int], str | None]:
    if why := _why_not_searched(record, panel, pair):
        return [], {}, f"No slice was searched, since {why}."
    rows = panel.places_among_all
    items = shown.item[rows]
    units = renumbered(items if panel.sampling.groups is None else panel.sampling.groups)
    # Within one class, only a mean measures what it does on all. And learners lean to a class by the luck of their
    # training rows, which no test row shows.
    by_class = panel.metric.is_mean and record.about == "models"
    usable = {name: one.take(rows) for name, one in fields.items() if name != "reference" or by_class}
    search = SliceSearch(panel, pair, units, items, trained_on=record.about == "method")
    return *search.search(usable, record.alpha), None


def _why_not_searched(record: CompareRecord | RunRecord, panel: Panel, pair: tuple[str, str]) -> str | None:
    withheld = [code for one in record.metrics[0].pairs if {one.a, one.b} == set(pair) for code in one.withheld]
    if withheld:
        return "the doubt about the verdict holds for its slices too"
    if not has_parts(panel):
        return f"no item has a part of its own in {panel.metric.name}"
    if isinstance(record, CompareRecord) and record.sequential:
        return "a search of growing results would find one sooner or later"
    if any(key in record.data for key in ("time", "in_time", "crossed", "raters")):
        return "the search cannot allow for time, raters or a second grouping"
    return None


def _table(
    panels: Sequence[Panel], systems: Sequence[str], shown: ShownItems, fields: Sequence[str]
) -> tuple[ItemTable, list[int]]:
    """With the number of items in each panel. The first two systems are the pair."""
    firsts, each = [], []
    for panel in panels:
        rows = panel.places_among_all
        items = renumbered(shown.item[rows])
        firsts.append(rows[first_rows(items)])
        each.append(_scored(panel, systems, items, shown))
    rows, sizes = np.concatenate(firsts), list(map(len, firsts))
    of_corpora = any(_is_of_a_corpus(panel) for panel in panels)
    repeated = any(own.repeated for piece in each for own in piece.values())

    def of_system(name: str) -> SystemItems:
        def numbers(what: str) -> list[float]:
            return list(np.concatenate([getattr(piece[name], what) for piece in each]).tolist())

        return SystemItems(
            [score if np.isfinite(score) else None for score in numbers("scores")],
            numbers("parts") if of_corpora else [],
            _cut([text for piece in each for text in piece[name].outputs]),
            numbers("means") if repeated else [],
            numbers("errors") if repeated else [],
        )

    def some(texts: Sequence[str]) -> list[str]:
        return _cut([texts[row] for row in rows.tolist()] if texts else [])

    table = ItemTable(
        [shown.ids[row] for row in rows.tolist()],
        {name: of_system(name) for name in systems},
        np.repeat([1 if panel.metric.higher_is_better else -1 for panel in panels], sizes).tolist(),
        some(shown.inputs),
        some(shown.references),
        {name: shown.fields[name].take(rows).texts_or_blanks() for name in fields},
    )
    return table, sizes


def _cut(texts: list[str]) -> list[str]:
    return [text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…" for text in texts] if any(texts) else []


def _is_of_a_corpus(panel: Panel) -> bool:
    return has_parts(panel) and not panel.metric.is_mean


def _scored(panel: Panel, systems: Sequence[str], items: Ints, shown: ShownItems) -> dict[str, _Scored]:
    """`items` has the item of each of the panel's rows."""
    rows, sizes = panel.places_among_all, np.bincount(items)
    outputs, tallies = shown.outputs(panel.key), shown.tallies(panel.key)
    parts = parts_in_a_difference(panel, systems) if _is_of_a_corpus(panel) else {}

    def total(values: Floats) -> Floats:
        """Of each item, over its rows and all runs."""
        return np.asarray(np.bincount(items, values.sum(axis=0)), dtype=float)

    found = {}
    for name in systems:
        alone = np.array([_alone(panel, run) for run in panel.runs_of(name)])
        values = parts[name] * sizes[items] if parts else alone
        counts, sums, squares = np.ones_like(values), values, values**2
        if not parts and all(one is not None for one in tallies.get(name, [None])):
            own = np.array([one[rows] for one in tallies[name]])
            counts, sums, squares = own["scored"], own["if_0"] * own["asked"], own["squares"]
        attempts, per_item = np.maximum(total(counts), 1), sizes * len(values)
        means, value = total(sums) / attempts, total(values) / per_item
        spread = np.maximum(total(squares) - attempts * means**2, 0) / np.maximum(attempts - 1, 1)
        # The output that is shown is that of the attempt nearest to the item's mean.
        order = np.lexsort((np.abs(values - value[items]).ravel(), np.tile(items, len(values))))
        runs, places = np.divmod(order[np.cumsum(per_item) - per_item], len(items))
        texts = [outputs[name][run][row] for run, row in zip(runs.tolist(), rows[places].tolist(), strict=True)]
        errors = np.sqrt(spread / attempts)
        found[name] = _Scored(total(alone) / per_item, value, means, errors, texts, bool(attempts.max() > 1))
    return found


def _alone(panel: Panel, statistics: object) -> Floats:
    """Each row's score by itself, which is NaN where a corpus metric has none."""
    metric = panel.metric
    if not isinstance(statistics, np.ndarray) or metric.placements is not None:
        return np.full(panel.size, np.nan)
    if metric.from_sums is None or metric.is_mean:
        return np.asarray(statistics[:, 0], dtype=float)
    with np.errstate(all="ignore"):
        return np.asarray(metric.from_sums(statistics.astype(float)), dtype=float)


def _within_limits(table: ItemTable, a: str, b: str) -> ItemTable:
    texts = [table.inputs, table.references, *(own.outputs for own in table.systems.values())]
    lengths = sum((np.array(list(map(len, own))) for own in texts if own), np.zeros(len(table.ids)))
    if len(lengths) <= MOST_ITEMS and lengths.sum() <= MOST_CHARACTERS:
        return table
    order = by_size(table, a, b)[:MOST_ITEMS]
    return taken(table, np.sort(order[np.cumsum(lengths[order]) <= MOST_CHARACTERS]).tolist())
