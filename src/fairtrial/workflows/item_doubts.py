"""What `compare` and a replayed race do about items that are not independent, or not all there."""

import dataclasses
from collections.abc import Iterator, Mapping
from shlex import quote
from typing import NamedTuple

from fairtrial.analysis.clustering import (
    ItemChecks,
    clustered_in,
    groups_across_folds,
    if_columns_are_groups,
    if_dates_matter,
)
from fairtrial.analysis.column_orders import if_columns_are_out_of_order
from fairtrial.analysis.copied_items import if_items_are_copies
from fairtrial.analysis.dependence import Dependence, allowing_for, by_groups, in_time, times_the_variance
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.analysis.designs.streams import ArrivingItems
from fairtrial.analysis.designs.totals import OPPOSED, ReportedTotals
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.guessed_scales import if_scales_are_misread
from fairtrial.analysis.metric_drafts import Drafts, drafts_of
from fairtrial.analysis.raters import RATERS_DIFFER, about_raters, by_raters, with_separate_raters
from fairtrial.analysis.sequential import about_order, if_items_count_alike, if_skipped_items_failed, on_all_so_far
from fairtrial.analysis.training_rows import if_levels_were_trained_on
from fairtrial.analysis.unshared_errors import if_errors_are_unshared
from fairtrial.analysis.unstable_fits import if_fits_are_unstable
from fairtrial.analysis.whole_attempts import if_attempts_are_runs
from fairtrial.core.arrays import Ints
from fairtrial.core.factor import Factor
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.core.results.facts import ColumnRole
from fairtrial.inputs.outputs import SystemOutputs
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.possible_groups import PossibleGroups, possible_groups_among
from fairtrial.inputs.roles.possible_times import possible_times_among
from fairtrial.inputs.roles.traits import folds_among, item_traits

_TIME_ORDER = "time-order"


class Cautions:
    """What `judge_panels` needs beside the design, and what the result is to say of it."""

    def __init__(self, read: SystemOutputs, design: Design[Panel], judging: Judging) -> None:
        self._read, self._design, self._judging, self._traits = read, design, judging, _traits(read)
        self._dates = list(possible_times_among(self._traits, read.observations.roles.options.reading))
        self._notices, self._fixed_by = list(read.compared.notices), dict(read.compared.fixed_by)
        self.dependence: list[Dependence[Panel]] = []
        self.readings: list[OtherReading[Panel]] = []
        self.data, self.roles = read.data.copy(), read.observations.roles.report

        self._allow_for_a_second_grouping()
        self._allow_for_time()
        self._allow_for_raters()
        self.readings += if_levels_were_trained_on(read.compared.levels)
        if read.averaged_over:
            self.readings += if_scales_are_misread(read.compared.levels, design, read.averaged_over)
        if isinstance(design, ReportedTotals):
            self.readings.append(_if_errors_are_opposite())
        if isinstance(design, ArrivingItems):
            self._notices += about_order(read.compared.panels[0], read.grids[0], read.observations)
            self.readings += _doubts_of_a_stream(read, self._traits, growing=True)
        else:
            self._doubt_unused_columns()
            self.readings += _if_absent_samples_failed(read, design)
            self.readings += if_attempts_are_runs(read.observations, read.grids)
            self.readings += if_columns_are_out_of_order(read, design, self.dependence)
        if (first := read.compared.panels[0]).folding is not None:
            self.readings += if_fits_are_unstable(first.held_out, {}) if first.held_out else [if_errors_are_unshared()]
        if type(design) is PairedItems:
            self.readings += if_items_are_copies(first)
        self.compared = dataclasses.replace(read.compared, notices=self._notices, fixed_by=self._fixed_by)

    def _allow_for_a_second_grouping(self) -> None:
        if each := [grid.crossed for grid in self._read.grids if grid.crossed is not None]:
            labels = Factor.stacked(each)
            self.dependence.append(by_groups(self._design, labels.codes))
            self.data["crossed"], self._fixed_by["crossed"] = len(labels.labels), digest(labels.codes)

    def _allow_for_time(self) -> None:
        times, given = self._read.grids[0].times, self._read.observations.roles.options.roles.time
        column = given if isinstance(given, str) else "time"
        if times is None:
            if (found := self._dates_that_matter()) is None:
                return
            column, times = found
            message = f'The results of neighbours in "{column}" are alike, so it is the time.'
            self._notices.append(Notice(_TIME_ORDER, message))
            self.roles = tuple(
                ColumnRole(column, "time", "found") if one.column == column else one for one in self.roles
            )
        self.dependence.append(in_time(self._design, times))
        self.data["time"], self._fixed_by["time"] = column, digest(times)

    def _dates_that_matter(self) -> tuple[str, Ints] | None:
        """The finest column of times along which the differences on some metric follow each other."""
        if type(self._design) is not PairedItems or _TIME_ORDER in self._judging.accept or not self._dates:
            return None
        checks = list(map(ItemChecks, self._read.compared.panels))
        for name, times in sorted(self._dates, key=lambda found: -found[1].max()):
            if any(one.follow_each_other(times) for one in checks):
                return name, times
        return None

    def _allow_for_raters(self) -> None:
        if raters := _raters(self._read, self._judging):
            self._notices += raters.notices
            self.dependence.append(raters.dependence)

    def _doubt_unused_columns(self) -> None:
        design, compared, traits = self._design, self._read.compared, self._traits
        if "time" in self.data or _TIME_ORDER in self._judging.accept:
            # Whatever became of the order in time holds for the items of one time too.
            traits = {name: labels for name, labels in traits.items() if name not in dict(self._dates)}
        columns = _possible_groups(self._read, traits)
        self.readings += if_columns_are_groups(design, columns, takes_by=not compared.levels)
        if compared.panels[0].folding is None:
            self.readings += map(_if_folds_overlap, folds_among(traits))
        self._notices += groups_across_folds(compared.panels[0], columns)
        if type(design) is not PairedItems:
            for name, times in self._dates:
                self.readings += if_dates_matter(design, name, times, clustered_in)


def _doubts_of_a_stream(
    read: SystemOutputs, traits: Mapping[str, Factor], *, growing: bool
) -> list[OtherReading[Panel]]:
    """A race has no levels, and is not `growing`."""
    compared, columns = read.compared, _possible_groups(read, traits)
    readings = [
        *if_columns_are_groups(PairedItems(), columns, takes_by=growing),
        *_if_absent_samples_failed(read, PairedItems()),
        *if_attempts_are_runs(read.observations, read.grids),
        *if_columns_are_out_of_order(read, PairedItems()),
    ]
    readings = [*(on_all_so_far(one, compared) for one in readings), *if_items_count_alike(compared, growing=growing)]
    skipped = read.grids[0].skipped
    return [*readings, if_skipped_items_failed(skipped)] if skipped else readings


def doubts_of_a_race(read: SystemOutputs, judging: Judging) -> tuple[list[Notice], list[OtherReading[Panel]]]:
    """It drops systems by their items alone, so time and raters are doubts and no remedies."""
    traits = _traits(read)
    readings = _doubts_of_a_stream(read, traits, growing=False)
    for name, times in possible_times_among(traits, read.observations.roles.options.reading):
        of_dates = if_dates_matter(PairedItems(), name, times, clustered_in)
        readings += (on_all_so_far(one, read.compared) for one in of_dates)
    if (raters := _raters(read, judging)) is None:
        return [], readings
    message = "A verdict may not hold for other raters, which a race cannot allow for. Use compare."
    doubt = Notice("raters-differ", message, kind="withhold")
    reading = OtherReading[Panel](doubt, lambda found: [allowing_for([raters.dependence], found)])
    return [one for one in raters.notices if one.withholds], [*readings, on_all_so_far(reading, read.compared)]


class _Raters(NamedTuple):
    notices: list[Notice]
    dependence: Dependence[Panel]


def _raters(read: SystemOutputs, judging: Judging) -> _Raters | None:
    if not (ratings := read.observations.ratings) or RATERS_DIFFER in judging.accept:
        return None
    separate = with_separate_raters(ratings)
    return _Raters(list(about_raters(ratings, separate)), by_raters(ratings, read.grids, separate))


def _traits(read: SystemOutputs) -> dict[str, Factor]:
    if "folds" in read.data and "splits" not in read.data and read.grids[0].item is None:
        return {}  # Its rows are folds, and no items.
    return item_traits(read.observations, [(grid.origins[0], grid.rows) for grid in read.grids])


def _possible_groups(read: SystemOutputs, traits: Mapping[str, Factor]) -> dict[str, PossibleGroups]:
    return possible_groups_among(traits, [level.among for level in read.compared.levels[:1]])


def _if_folds_overlap(column: str) -> OtherReading[Panel]:
    """For a column of folds that has no role, as beside seeds. Shared training rows about double the variance."""
    message = (
        f'"{column}" seems to number folds, and what is withheld does not allow for the training rows that they share. '
        f"Pass --fold {quote(column)}."
    )
    doubled = times_the_variance(2)
    return OtherReading(Notice("folds-suspected", message), lambda found: [allowing_for([doubled], found)])


def _if_errors_are_opposite() -> OtherReading[Panel]:
    return OtherReading(OPPOSED, lambda found: [found.amended(lambda _, draft: draft.as_in_doubt(OPPOSED.code))])


def _if_absent_samples_failed(read: SystemOutputs, design: Design[Panel]) -> Iterator[OtherReading[Panel]]:
    def redrafted(found: Drafts[Panel]) -> list[Drafts[Panel]]:
        return [drafts_of(design, found.judging, read.with_absent_samples_failed(found.place), found.place)]

    for notice in read.compared.notices:
        if notice.code == "unequal-samples":
            yield OtherReading(dataclasses.replace(notice, kind="withhold"), redrafted)
