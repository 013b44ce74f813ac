"""What `compare` and a replayed race do about items that are not independent, or not all there."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fairtrial.analysis.clustering import ItemChecks, groups_across_folds, if_columns_are_groups, if_dates_matter
from fairtrial.analysis.dependence import Dependence, by_groups, in_time
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.analysis.designs.streams import ArrivingItems
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.metric_drafts import Drafts, drafts_of
from fairtrial.analysis.raters import RATERS_DIFFER, about_raters, by_raters, with_separate_raters
from fairtrial.analysis.sequential import about_order, if_items_count_alike, if_skipped_items_failed, on_all_so_far
from fairtrial.core.arrays import Ints
from fairtrial.core.factor import Factor
from fairtrial.core.hashing import digest
from fairtrial.core.judging import Judging
from fairtrial.core.notices import Notice
from fairtrial.inputs.outputs import SystemOutputs
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.traits import item_traits, possible_groups_among, possible_times_among

_TIME_ORDER = "time-order"


@dataclass(frozen=True, eq=False)
class Cautions:
    """What `judge_panels` needs beside the design, and the evidence as the result is to describe it."""

    read: SystemOutputs
    dependence: Sequence[Dependence[Panel]]
    readings: Sequence[OtherReading[Panel]]
    time: str | None
    """The column of dates that was used unasked."""


def cautions_for(read: SystemOutputs, design: Design[Panel], judging: Judging) -> Cautions:
    compared, data, grids, found = read.compared, read.data.copy(), read.grids, read.observations
    dependence, notices, fixed_by = list[Dependence[Panel]](), list[Notice](), dict(compared.fixed_by)
    traits, times, found_time = _traits(read), grids[0].times, None

    if grids[0].crossed is not None:
        labels = Factor.stacked([Factor.of(grid.of_items["crossed"].texts()) for grid in grids])
        dependence.append(by_groups(design, labels.codes))
        data["crossed"], fixed_by["crossed"] = len(labels.labels), digest(labels.codes)

    if times is None and type(design) is PairedItems and _TIME_ORDER not in judging.accept:
        found_time, times = _dates_that_matter(read, traits)
    if times is not None:
        dependence.append(in_time(design, times))
        given = found.roles.options.roles.time
        data["time"], fixed_by["time"] = found_time or (given if isinstance(given, str) else "time"), digest(times)
    if found_time is not None:
        notices.append(
            Notice(_TIME_ORDER, f'The results of neighbours in "{found_time}" are alike, so it is the time.')
        )

    if found.ratings and RATERS_DIFFER not in judging.accept:
        separate = with_separate_raters(found.ratings)
        notices += about_raters(found.ratings, separate)
        dependence.append(by_raters(found.ratings, grids, separate))

    if isinstance(design, ArrivingItems):
        notices += about_order(compared.panels[0], grids[0], found)
        readings = doubts_of_a_stream(read, judging, growing=True)
    else:
        dates = dict(possible_times_among(traits, found.roles.options.reading))
        # Whatever becomes of the order in time holds for the items of one time too.
        settled = times is not None or _TIME_ORDER in judging.accept
        columns = _possible_groups(read, {name: own for name, own in traits.items() if not (settled and name in dates)})
        readings = [
            *if_columns_are_groups(design, columns, takes_by=not compared.levels),
            *_if_absent_samples_failed(read, design, judging),
        ]
        if type(design) is not PairedItems:
            readings += (if_dates_matter(design, name, ranks) for name, ranks in dates.items())
        notices += groups_across_folds(compared.panels[0], columns)

    compared = dataclasses.replace(compared, notices=[*compared.notices, *notices], fixed_by=fixed_by)
    return Cautions(dataclasses.replace(read, compared=compared, data=data), dependence, readings, found_time)


def doubts_of_a_stream(read: SystemOutputs, judging: Judging, *, growing: bool) -> list[OtherReading[Panel]]:
    """A race has no levels, and is not `growing`."""
    compared, columns = read.compared, _possible_groups(read, _traits(read))
    readings = [
        *if_columns_are_groups(PairedItems(), columns, takes_by=growing),
        *_if_absent_samples_failed(read, PairedItems(), judging),
    ]
    readings = [*(on_all_so_far(one, compared) for one in readings), *if_items_count_alike(compared, growing=growing)]
    skipped = read.grids[0].skipped
    return [*readings, if_skipped_items_failed(skipped)] if skipped else readings


def _traits(read: SystemOutputs) -> dict[str, Factor]:
    if "folds" in read.data and "splits" not in read.data and read.grids[0].item is None:
        return {}  # Its rows are folds, and no items.
    return item_traits(read.observations, [(grid.origins[0], grid.rows) for grid in read.grids])


def _possible_groups(read: SystemOutputs, traits: Mapping[str, Factor]) -> dict[str, Ints]:
    return possible_groups_among(traits, [level.among for level in read.compared.levels[:1]])


def _dates_that_matter(read: SystemOutputs, traits: Mapping[str, Factor]) -> tuple[str | None, Ints | None]:
    """The finest column of times along which the differences on some metric follow each other."""
    candidates = possible_times_among(traits, read.observations.roles.options.reading)
    for name, times in sorted(candidates, key=lambda found: -found[1].max()):
        if any(ItemChecks(panel).follow_each_other(times) for panel in read.compared.panels):
            return name, times
    return None, None


def _if_absent_samples_failed(
    read: SystemOutputs, design: Design[Panel], judging: Judging
) -> Iterator[OtherReading[Panel]]:
    def redrafted(found: Drafts[Panel]) -> list[Drafts[Panel]]:
        given = dataclasses.replace(judging, test=found.judging.test)
        return [drafts_of(design, given, read.with_absent_samples_failed(found.place), found.place)]

    for notice in read.compared.notices:
        if notice.code == "unequal-samples":
            yield OtherReading(dataclasses.replace(notice, kind="withhold"), redrafted)
