"""Which row of each run and reference belongs to which item: by id where all have one, and else by position."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtrial.core.arrays import Bools, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.factor import ABSENT, Factor, determines, first_repeat, first_rows
from fairtrial.core.notices import Notice
from fairtrial.core.questions import Question, advice
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.rows import GOLD, OUTPUT, Rows
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.gaps import gaps_in, without_missing
from fairtrial.inputs.observations import ColumnRoles, Observations, Origin, Outputs
from fairtrial.inputs.roles.row_order import check_same_order, only_numbers_rows


@dataclass(frozen=True, eq=False)
class Listing:
    """The rows that one run or reference contributes, in order."""

    origin: Origin
    cells: Cells
    """Its values as they were read, for their places."""
    rows: Ints
    """`ABSENT` for an item that it lacks."""
    ids: Ints | None
    counted: bool
    """The ids only count the rows."""
    is_reference: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def name(self) -> str:
        return self.origin.name

    def take(self, at: Ints | slice) -> "Listing":
        return dataclasses.replace(self, rows=self.rows[at], ids=None if self.ids is None else self.ids[at])

    def place(self, at: int) -> str:
        return self.name if self.rows[at] == ABSENT else self.cells.place(int(self.rows[at]))


class Alignment:
    """Lines up some runs with the references. The ids of all are codes into one list of names."""

    def __init__(self, found: Observations, runs: Sequence[int], keys: Factor | None) -> None:
        """`keys` tell apart all the rows of one run."""
        self._found, self._numbers, self._options = found, runs, found.roles.options
        self.names: Sequence[str] = [] if keys is None else keys.labels
        self.notices: list[Notice] = []
        self.skipped = 0
        self.remarks: list[Notice] = []
        """Those about the pairing itself."""
        self.follows_a_file = True
        """Whether any one input shows the order of all the items."""
        self.runs = [self._of_run(run, keys) for run in runs]
        self.references = [self._of_reference(*reference) for reference in found.roles.references]

    def _of_run(self, run: int, keys: Factor | None) -> Listing:
        found, origin = self._found, self._found.origins[run]
        ids = None if keys is None else keys.codes[found.rows_of(run)]
        if ids is not None and (ids == ABSENT).any():
            ids = None
        counted = origin.source.counted_ids and origin.roles.id is None and found.sample is None
        return Listing(origin, found.cells(run), np.arange(len(origin)), ids, counted)

    def _of_reference(self, rows: Rows, roles: ColumnRoles) -> Listing:
        origin = Origin("", rows.name, rows, roles)
        cells, ids = Outputs.at(origin, roles.values[OUTPUT]).cells, origin.ids()
        codes = None if ids is None else self._codes(ids)
        return Listing(origin, cells, np.arange(len(rows)), codes, rows.counted_ids, is_reference=True)

    def _codes(self, ids: Factor) -> Ints:
        """A label that no run has gets a new code."""
        every = Factor.stacked([Factor(np.zeros(0, dtype=np.intp), self.names), ids])
        self.names = list(every.labels)
        return every.codes

    def line_up(self) -> None:
        """Afterwards all runs and references are equally long, and in the order of the first reference or run."""
        options, first = self._options, self.runs[0]
        if first.origin.source.format.holds == "rankings" and all(one.ids is not None for one in self.references):
            self._keep_judged_topics()
        self._check_distinct(self.runs)
        if options.sequential:
            self._keep_what_all_have_reached()
        several_rows = self._found.sample is not None
        if options.missing and several_rows:
            # The rows of an item come first, so that the references can be spread over them.
            self._leave_holes([])
        self.references = list(map(self._spread, self.references))
        self._check_distinct(self.references)
        if options.missing and not several_rows:
            self._leave_holes(self.references)
        # References lead, since files of groups follow their order.
        ordered = self._in_one_order([*self.references, *self.runs])
        self.references, self.runs = ordered[: len(self.references)], ordered[len(self.references) :]

    def _rows_by_id(self, one: Listing) -> Ints:
        """For each id, where this listing has it."""
        places = np.full(len(self.names), ABSENT)
        places[one.ids] = np.arange(len(one))
        return places

    def _check_distinct(self, listings: Sequence[Listing]) -> None:
        for one in listings:
            if one.ids is not None and (twice := first_repeat(one.ids)):
                at, before = twice
                raise InputError(
                    f'{one.place(at)} repeats the id "{self.names[one.ids[at]]}" of {one.place(before)}. '
                    "If these are attempts at one item, pass --samples. "
                    f"Otherwise give each an id of its own{one.origin.source.format.id_remedy}."
                )

    def _keep_judged_topics(self) -> None:
        """Qrels often cover more topics than were run, and runs more than were judged."""
        if len(self.references) != 1:
            raise InputError(f"{self.runs[0].name} is a TREC run, which needs one file of judgments. Pass --ref QRELS.")
        judged, run = self._listed(self.references), self._listed(self.runs)
        if not (judged & run).any():
            raise InputError(f"{self.references[0].name} has none of the topics of {self.runs[0].name}. Check --ref.")
        if self._options.missing == "zero":
            run |= judged
        for why, left_out in {"without judgments": run & ~judged, "in no run": judged & ~run}.items():
            if topics := sorted(itertools.compress(self.names, left_out)):
                message = f"Left out: {counted(len(topics), 'topic')} {why}: {listing(topics, 5)}."
                self.notices.append(Notice("unmatched-topics", message))
        self.references, self.runs = (
            [one.take(np.flatnonzero((judged & run)[_ids(one)])) for one in side]
            for side in (self.references, self.runs)
        )

    def _listed(self, listings: Sequence[Listing]) -> Bools:
        """For each id, whether any of these has it."""
        found = np.zeros(len(self.names), dtype=bool)
        for one in listings:
            found[_ids(one)] = True
        return found

    def _keep_what_all_have_reached(self) -> None:
        """Of files that are still growing. An item that a system has no row for may still come, so it is no failure."""
        found, references = self._found, self.references
        by_reference = bool(references or found.roles.reference_columns or GOLD in self.runs[0].origin.source.shared)
        runs = [
            one.take(slice(_reached(one, [runs[run] for runs in found.values.values()], by_reference=by_reference)))
            for run, one in zip(self._numbers, self.runs, strict=True)
        ]
        if any(one.ids is None or one.counted for one in (*references, *runs)):
            count = min(map(len, runs))
            if references and any(len(one) != count for one in (*references, *runs)):
                lengths = listing((f"{one.name} has {len(one):,}" for one in (*references, *runs)), 4)
                message = (
                    f"The first {counted(count, 'item')} were paired by position: {lengths}. One that was skipped "
                    "would set all later outputs against the wrong reference. Ids would rule that out."
                )
                self.notices.append(Notice("paired-by-position", message))
            self.references, self.runs = ([one.take(slice(count)) for one in side] for side in (references, runs))
            return
        order = _ids(max(runs, key=len))
        shared = np.all([self._listed([run])[order] for run in runs], axis=0)
        if not shared.any():
            raise InputError(
                "No item has a result from every system yet. Wait for more, or check that their ids agree."
            )
        if len(skipped := np.flatnonzero(~shared[: np.flatnonzero(shared)[-1]])):
            message = (
                f'Left out: {counted(len(skipped), "item")}, such as "{self.names[order[skipped[0]]]}", that '
                "some system lacks although it has later ones. If those are failures, give them a row."
            )
            self.notices.append(Notice("dropped-items", message))
            self.skipped = len(skipped)
        self.runs = [run.take(self._rows_by_id(run)[order[shared]]) for run in runs]
        items = order[shared] if found.sample is None else self._items()
        self.references = [_in_order_of_items(one, items, len(self.names)) for one in references]

    def observation_of_each(self) -> Ints:
        """For each id of the first run, the first observation that has it, or `ABSENT`."""
        rows = np.full(len(self.runs[0]), ABSENT)
        for run, one in reversed(list(zip(self._numbers, self.runs, strict=True))):
            if len(one) == len(rows):
                rows = np.where(one.rows == ABSENT, rows, self._found.rows_of(run).start + one.rows)
        return rows

    def _items(self) -> Ints:
        """The item of each row of the first run, where an item has several rows."""
        assert self._found.item is not None
        has_holes = (self.runs[0].rows == ABSENT).any()
        rows = (
            self.observation_of_each() if has_holes else self._found.rows_of(self._numbers[0]).start + self.runs[0].rows
        )
        return self._codes(self._found.item.take(rows))

    def _leave_holes(self, references: Sequence[Listing]) -> None:
        """Each run comes to list every item, with a hole for those that it lacks."""
        runs = self.runs
        if any(run.ids is None for run in runs):
            return
        named = [one for one in references if one.ids is not None and not one.counted]
        leading = [*named, *sorted(runs, key=len, reverse=True)]
        every = np.concatenate(list(map(_ids, leading)))
        ids = every[first_rows(every)]
        # An index that only counts the rows does not say which of them are missing.
        if all(len(run) >= len(ids) for run in runs) or any(run.counted and len(run) < len(ids) for run in runs):
            return
        if self._found.item is None and self._found.sample is not None and self._found.sample.any():
            raise InputError(
                f"{min(runs, key=len).name} lacks some rows of its folds, and nothing says which. "
                "Name the column of items with --id."
            )
        if bare := next((one for one in references if one.ids is None), None):
            raise InputError(
                f"The systems have different items, and {bare.name} has no ids to find them by. Give it ids too."
            )
        listings = np.bincount(every)
        for run in runs:
            if (listings[_ids(run)] == 1).all():
                first = self.names[_ids(run)[0]] if len(run) else ""
                raise InputError(
                    f'{run.name} has no id in common with the others: its first is "{first}". '
                    "Give all systems the same ids, or name their column with --id."
                )
        self.follows_a_file = len(leading[0]) == len(ids)
        self.runs = [
            dataclasses.replace(run, rows=np.append(run.rows, ABSENT)[self._rows_by_id(run)[ids]], ids=ids)
            for run in runs
        ]

    def _spread(self, reference: Listing) -> Listing:
        """A reference for each row of the first run, where either may have several rows for an item."""
        run, several_rows = self.runs[0], self._found.sample is not None and self._found.item is not None
        keys, own = run.origin.keys, reference.origin
        if run.ids is None or not (keys or several_rows):
            return reference
        items = self._items() if several_rows else run.ids
        if keys and set(keys) <= set(own.source.columns) and own.keys != keys:
            by_item = _once_each(dataclasses.replace(reference, ids=self._codes(own.labels(keys))[reference.rows]))
            if first_repeat(_ids(by_item)) is None:
                reference = by_item
            elif own.keys and set(own.keys) <= set(run.origin.source.columns) and (run.rows != ABSENT).all():
                # The truth differs between an item's rows, so it takes the whole id to find it.
                items = self._codes(run.origin.labels(own.keys))[run.rows]
        elif reference.ids is not None:
            reference = _once_each(reference)
        if reference.ids is None or not several_rows:
            return reference
        if not np.array_equal(reference.ids, items):
            if first_repeat(reference.ids) or not np.array_equal(np.sort(reference.ids), np.unique(items)):
                return dataclasses.replace(reference, ids=None) if reference.counted else reference
            reference = reference.take(self._rows_by_id(reference)[items])
        return dataclasses.replace(reference, ids=run.ids, counted=False)

    def _in_one_order(self, listings: list[Listing]) -> list[Listing]:
        keyed = [one for one in listings if one.ids is not None]
        default = next((one for one in listings if one.counted), None)
        if default and any(not np.array_equal(self._listed([one]), self._listed(keyed[:1])) for one in keyed):
            if named := next((one for one in keyed if not one.counted), None):
                message = (
                    f"{named.name} has ids, and the index of {default.name} only counts its rows, so they were paired "
                    "by position. Give both the same index to pair them by it."
                )
                self.remarks.append(Notice("paired-by-position", message))
            listings = [dataclasses.replace(one, ids=None) if one.counted else one for one in listings]
            keyed = [one for one in listings if one.ids is not None]
        self.remarks += _by_a_default_index(keyed)
        if len(keyed) == len(listings):
            ordered = [self._in_order_of(listings[0], one) for one in listings]
            _check_positions([one for one in ordered if only_numbers_rows(one.origin.keys)])
            return ordered
        ordered = [self._without_blank_end(one, min(map(len, listings))) for one in listings]
        for one in ordered[1:]:
            _check_length(ordered[0], one)
        _check_positions(ordered)
        if differing := next((one for one in keyed if not np.array_equal(_ids(one), _ids(keyed[0]))), None):
            bare = next(one for one in listings if one.ids is None)
            raise InputError(
                f"{keyed[0].name} and {differing.name} list their ids differently, and {bare.name} has none "
                "to join on. Give it ids too."
            )
        return ordered

    def _in_order_of(self, first: Listing, other: Listing) -> Listing:
        if np.array_equal(_ids(first), _ids(other)):
            return other
        for has, lacks in ((first, other), (other, first)):
            if len(absent := np.flatnonzero(self._rows_by_id(lacks)[has.ids] == ABSENT)):
                more = f" (nor {len(absent) - 1:,} more)" if len(absent) > 1 else ""
                raise (InputError if lacks.is_reference else without_missing)(
                    f'{lacks.name} has no id "{self.names[_ids(has)[absent[0]]]}"{more}, which {has.place(absent[0])} '
                    "has. Every system needs every item: add it, if only with an empty output, or remove it from all."
                    + (" Move away the logs of any trial on fewer items." if lacks.origin.is_log else "")
                )
        return other.take(self._rows_by_id(other)[first.ids])

    def _without_blank_end(self, one: Listing, count: int) -> Listing:
        """Blank lines past the end of the shortest file are no items."""
        if not one.origin.source.format.padded or len(one) == count:
            return one
        if any(map(str.strip, one.cells.take(one.rows[count:]).values)):
            return one
        message = (
            f"{one.name} ends in {counted(len(one) - count, 'blank line')} that the other files lack. "
            "They were left out."
        )
        self.remarks.append(Notice("skipped-lines", message))
        return one.take(slice(count))


def _ids(one: Listing) -> Ints:
    return np.zeros(0, dtype=np.intp) if one.ids is None else one.ids


def _reached(run: Listing, values: Sequence[Outputs], *, by_reference: bool) -> int:
    """How many of its rows have come. A table with a column for each system has empty cells where one has not yet."""
    gaps = [gaps_in(outputs.cells, by_reference=by_reference)[run.rows] for outputs in values]
    filled = np.flatnonzero(~np.all(gaps, axis=0))
    if not len(filled):
        empty = f"{run.place(0)} and all after it are empty" if len(run) else f"{run.name} has none of the items"
        raise InputError(f"{empty}. Wait for this system's first result.")
    count = int(filled[-1]) + 1
    if values[0].tally is not None and count > 1:
        asked = values[0].tally["asked"][run.rows]
        if asked[count - 1] < asked[: count - 1].min():
            return count - 1  # Its other samples are still to come.
    return count


def _in_order_of_items(reference: Listing, items: Ints, ids: int) -> Listing:
    """Its rows for these items. Any that repeat are kept, for the message that they get later."""
    places = np.full(ids, ABSENT)
    places[items[first_rows(items)]] = first_rows(items)
    at = np.flatnonzero(places[reference.ids] != ABSENT)
    return reference.take(at[np.argsort(places[reference.ids][at], kind="stable")]) if len(at) else reference


def _once_each(reference: Listing) -> Listing:
    """A reference may say the same for each sample or run of an item."""
    ids = _ids(reference)
    if first_repeat(ids) is None:
        return reference
    truths = Factor.of(map(str, reference.cells.take(reference.rows).values))
    return reference.take(first_rows(ids)) if determines(ids, truths.codes) else reference


def _by_a_default_index(keyed: Sequence[Listing]) -> list[Notice]:
    default = next((one for one in keyed if one.counted), None)
    other = next((one for one in keyed if default and not np.array_equal(_ids(one), _ids(default))), None)
    if default is None or other is None:
        return []
    message = (
        f"The index of {default.name} only counts its rows, and {other.name} has the same numbers in another "
        "order. They were paired by these numbers. If their rows match as they stand, give arrays."
    )
    return [Notice("paired-by-index", message)]


def _check_length(first: Listing, other: Listing) -> None:
    if len(first) != len(other):
        raise Question(
            f"{other.name} has {counted(len(other), other.origin.source.format.entry)} but {first.name} has "
            f"{len(first):,}. Each needs one for every item.",
            [] if first.is_reference else [advice("takes them for independent samples", ("unpaired", None))],
        )


def _check_positions(listings: Sequence[Listing]) -> None:
    """A column that holds the same names in two tables, in another order, shows that their rows do not match."""
    tables = [one for one in listings if one.origin.roles.unused]
    for other in tables[1:]:
        both = np.flatnonzero((tables[0].rows != ABSENT) & (other.rows != ABSENT))
        check_same_order(tables[0].origin.take(tables[0].rows[both]), other.origin.take(other.rows[both]))
