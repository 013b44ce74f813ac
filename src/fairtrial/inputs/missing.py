"""The holes of a grid, and what `--missing` does with them: drop their items for all, or let something stand in."""

import dataclasses
import functools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fairtrial.core.arrays import Bools, Floats, Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.results.facts import MissingItems
from fairtrial.core.spelling import is_span_tag
from fairtrial.core.wording import counted
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.format import Format
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.lists import is_marked, width_of
from fairtrial.inputs.gaps import gaps_in, lacking, without_missing
from fairtrial.inputs.grid import Grid
from fairtrial.inputs.observations import Outputs
from fairtrial.inputs.panel import Panel


@dataclass(frozen=True)
class StandIn:
    """For all that one system lacks. By default a score of 0, or an empty output."""

    score: float = 0.0
    right: bool = False
    """Against a reference, the output is the reference itself."""
    of_keys: Mapping[str, float] = dataclasses.field(default_factory=dict)
    """In a suite, each set of values has a score of its own."""

    def score_in(self, key: str) -> float:
        return self.of_keys.get(key, self.score)


StandIns = Mapping[str, StandIn]


class Extremes(NamedTuple):
    """The worst and the best that the missing results could have been."""

    worst: StandIn
    best: StandIn
    words: str


@dataclass(frozen=True, eq=False)
class Holes:
    grid: Grid
    items: Mapping[str, Sequence[Bools]]
    """For each set of values and each run, the items that have none."""
    samples: dict[str, int]
    """For each system that has any, its samples without a score whose items have others with one."""
    keys: set[str]
    """The sets of values that lack anything."""

    @functools.cached_property
    def of_systems(self) -> dict[str, Bools]:
        """In a repeated cross-validation, an item that one pass lacks is missing from all."""
        of_runs = np.any(list(self.items.values()), axis=0)
        found = {name: np.any(runs, axis=0) for name, runs in self.grid.by_system(list(of_runs)).items()}
        return {name: (np.bincount(self._units, holes) > 0) for name, holes in found.items()}

    @property
    def _units(self) -> Ints:
        folding = self.grid.folding
        return np.arange(len(self.grid)) if folding is None or folding.items is None else folding.items

    @property
    def anywhere(self) -> Bools:
        return np.asarray(np.any(list(self.of_systems.values()), axis=0))

    @property
    def counts(self) -> dict[str, int]:
        """Of the systems that lack any."""
        return {name: int(holes.sum()) for name, holes in self.of_systems.items() if holes.any()}

    def dropped(self) -> Grid:
        """The grid with only the items that every run has."""
        if self.anywhere.all():
            name, count = max(self.counts.items(), key=lambda entry: entry[1])
            raise InputError(
                f"No item is left that all systems have: {name} alone lacks {count:,} of the {len(self.anywhere):,}. "
                "Leave that system out, or score it again."
            )
        if not self.counts:
            return self.grid
        kept, benchmarks = ~self.anywhere[self._units], self.grid.benchmarks
        if benchmarks is not None and not (left := np.bincount(benchmarks.codes, kept)).all():
            raise InputError(
                f'No item of "{benchmarks.labels[int(left.argmin())]}" is left that all systems have, and a suite '
                "needs every benchmark. Score it again, or leave it out with --where (a column with --ignore)."
            )
        return self.grid.take(np.flatnonzero(kept))

    def filled(self, stand_ins: StandIns) -> Grid:
        """A system that has no stand-in gets the default one."""
        grid = self.grid
        values = {
            key: [
                _filled(grid, key, run, holes, stand_ins.get(grid.origins[run].system, StandIn()))
                for run, holes in enumerate(runs)
            ]
            for key, runs in self.items.items()
        }
        return dataclasses.replace(grid, values=values)


def applying(grid: Grid, key: str) -> Bools:
    """The items for which any run should have this score. A metric may be of some tasks or benchmarks alone."""
    runs = grid.values[key]
    if all(own.declared is not None for own in runs):
        return np.asarray(np.any([own.tally["asked"] > 0 for own in runs], axis=0))
    if grid.benchmarks is None or len(grid.values) == 1:
        return np.ones(len(grid), dtype=bool)
    filled = {
        name: ~np.all([lacking(one.cells, numbers=True) for one in each], axis=0) for name, each in grid.values.items()
    }
    has = {name: np.bincount(grid.benchmarks.codes, rows) > 0 for name, rows in filled.items()}
    return np.asarray((has[key] | ~np.any(list(has.values()), axis=0))[grid.benchmarks.codes])


def holes_in(grid: Grid) -> Holes | None:
    """Without `--missing`, an item that has no value is refused where it is read."""
    if grid.roles.options.missing is None:
        _check_samples(grid)
        items = {key: [np.zeros(len(grid), dtype=bool)] * len(runs) for key, runs in grid.values.items()}
    else:
        items = {}
        for key, runs in grid.values.items():
            applies = applying(grid, key)
            items[key] = [gaps_in(own.cells, by_reference=bool(grid.references)) & applies for own in runs]
    failed = {key: [int(_failed_beside_others(own).sum()) for own in runs] for key, runs in grid.values.items()}
    of_runs = np.max(list(failed.values()), axis=0).tolist()
    samples = {name: sum(counts) for name, counts in grid.by_system(of_runs).items() if any(counts)}
    keys = {key for key in grid.values if any(failed[key]) or any(holes.any() for holes in items[key])}
    return Holes(grid, items, samples, keys) if keys else None


def _failed_beside_others(outputs: Outputs) -> Floats:
    """For each item, its samples without a score if it has others with one."""
    if outputs.tally is None:
        return np.zeros(0)
    return np.where(outputs.tally["scored"] > 0, outputs.tally["asked"] - outputs.tally["scored"], 0)


def _check_samples(grid: Grid) -> None:
    for run, origin in enumerate(grid.origins):
        if isinstance(origin.source.format, LogFormat) and origin.source.format.skips_unscored:
            continue
        for key, runs in grid.values.items():
            if (failed := _failed_beside_others(runs[run])).any():
                raise without_missing(
                    f'{origin.name} has no "{key}" for {counted(int(failed.sum()), "sample")}, such as one of the item '
                    f"at {runs[run].cells.place(int(failed.argmax()))}. Score them again."
                )


def _filled(grid: Grid, key: str, run: int, holes: Bools, stand_in: StandIn) -> Outputs:
    outputs, references, score = grid.values[key][run], grid.references, stand_in.score_in(key)
    if _failed_beside_others(outputs).any():
        outputs = _with_samples(outputs, score)
        holes = holes & np.isnan(outputs.cells.parsed())
    if not holes.any():
        return outputs
    if outputs.declared is not None and outputs.declared.ratio not in (None, "share"):
        raise InputError(
            f"{grid.origins[run].name} lacks {key} for some items, and it has no zero. Pass --missing drop."
        )
    values, classes = list(outputs.cells.values), _two_classes(references)
    marked = bool(references) and is_marked(references[0])
    for at in np.flatnonzero(holes).tolist():
        if not references:
            values[at] = score
        elif marked:
            true = np.asarray(references[0].values[at], dtype=float)
            values[at] = true if stand_in.right else 1 - true
        elif outputs.cells.holds_objects and grid.format.holds is None and not _are_tags(references[0].values[at]):
            values[at] = references[0].values[at] if stand_in.right else _emptied(outputs.cells, at)
        else:
            values[at] = _output(grid.format, references[0].values[at], classes, stand_in.right)
    tally = outputs.tally
    if tally is not None:
        tally = _with_attempts(tally, holes, score, [own.tally for own in grid.values[key]])
    return Outputs(dataclasses.replace(outputs.cells, values=values), tally, outputs.declared)


def _with_samples(outputs: Outputs, score: float) -> Outputs:
    """Each sample that failed beside others gets this score."""
    failed, counts = _failed_beside_others(outputs), outputs.tally.copy()
    values = np.where(failed > 0, counts["if_0"] + score * (counts["if_1"] - counts["if_0"]), outputs.cells.parsed())
    counts["scored"] += failed
    if score == 1:
        counts["passed"] += failed
    return Outputs(Cells(values, outputs.cells.place), counts, outputs.declared)


def with_absent_samples(grid: Grid, stand_in: StandIn) -> Grid:
    """Each item is given as many samples as its run has for any, and the added ones have this score."""

    def filled(outputs: Outputs, score: float) -> Outputs:
        if outputs.tally is None:
            return outputs
        counts = outputs.tally.copy()
        absent = np.where(counts["scored"] > 0, counts["asked"].max() - counts["asked"], 0)
        share = absent / np.maximum(counts["scored"] + absent, 1)
        values = outputs.cells.parsed() * (1 - share) + score * share
        for name in ("asked", "scored", *(["passed"] if score == 1 else [])):
            counts[name] += absent
        return Outputs(Cells(values, outputs.cells.place), counts, outputs.declared)

    values = {key: [filled(own, stand_in.score_in(key)) for own in runs] for key, runs in grid.values.items()}
    return dataclasses.replace(grid, values=values)


def _two_classes(references: Sequence[Cells]) -> list[Any]:
    if not references or not all(isinstance(value, str | int | float | np.generic) for value in references[0].values):
        return []
    classes = list(dict.fromkeys(references[0].values))
    return classes if len(classes) == 2 < len(references[0]) else []


def _are_tags(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(tag, str) and is_span_tag(tag) for tag in value)


def _emptied(outputs: Cells, at: int) -> Any:
    """An output like the others, with nothing in it."""
    other = outputs.values[outputs.first_object]
    if type(other) not in (list, set, frozenset, dict) or width_of(outputs):
        raise InputError(f"{outputs.place(at)} is missing, and such an output has no zero. Pass --missing drop.")
    return type(other)()


def _output(format: Format, reference: Any, classes: Sequence[Any], right: bool) -> Any:
    if format.holds == "rankings":
        return {document: grade for document, grade in reference.items() if grade > 0} if right else {}
    tags = reference.split() if isinstance(reference, str) and format.holds == "tags" else reference
    if _are_tags(tags):
        return list(tags) if right else ["O"] * len(tags)
    if not right:
        # No answer at all would do no harm to precision.
        return next((other for other in classes if other != reference), "")
    return reference[0] if isinstance(reference, list | tuple) and reference else reference


def _with_attempts(tally: Any, absent: Bools, score: float, others: Sequence[Any]) -> Any:
    """As many attempts as any item has, all with this score."""
    tally, most = tally.copy(), max(1, *(other["asked"].max() for other in others))
    tally["size"][absent] = np.max([other["size"] for other in others], axis=0)[absent]
    counts = {"asked": most, "scored": most, "passed": most if score == 1 else 0, "partial": 0, "stray": 0}
    for name, count in counts.items():
        tally[name][absent] = count
    return tally


def missing_in(grids: Sequence[Grid], holes: Sequence[Holes | None]) -> MissingItems | None:
    """What a result records of the holes of these grids."""
    known = [one for one in holes if one is not None]
    if not known:
        return None
    counts = {name: count for one in known for name, count in one.counts.items()}
    found = MissingItems(
        items=sum(int(one.anywhere.sum()) for one in known),
        of=sum(len(grid if one is None else one.anywhere) for grid, one in zip(grids, holes, strict=True)),
        systems=dict(sorted(counts.items(), key=lambda entry: -entry[1])),
    )
    if failed := {name: count for one in known for name, count in one.samples.items()}:
        found["samples"] = failed
    return found


def rewarded_failures(panels: Sequence[Panel], with_holes: Collection[str]) -> Iterator[Notice]:
    """Under `--missing zero`, on a loss or a cost. The first metric is refused, and any other gets no verdict."""
    for place, panel in enumerate(panels):
        metric, outputs = panel.metric, [runs for own in panel.paired for runs in own.outputs.values()]
        scores = [items.predicted for runs in outputs for items in runs]
        if panel.key not in with_holes or not all(
            isinstance(own, np.ndarray) and own.dtype.kind == "f" for own in scores
        ):
            continue
        merits = np.concatenate(scores) * (1 if metric.higher_is_better else -1)
        if merits.min() < 0 and merits.max() <= 0:
            message = (
                f"--missing zero gives each missing item the best {metric.label or metric.name} that there is, and so "
                "rewards a failure. Write the score of a failure into the empty cells, or pass --missing drop."
            )
            if not place:
                raise InputError(message)
            yield Notice("missing-matters", message, metric=metric.name)


def extremes_of(panel: Panel, bounds: tuple[float, float] | None, *, by_reference: bool) -> Extremes:
    metric, possible = panel.metric, "the worst or the best possible"
    if by_reference:
        return Extremes(StandIn(), StandIn(right=True), possible)
    low, high = bounds or metric.named_range or metric.bounds
    if not math.isfinite(high - low):
        outputs = [runs for one in panel.paired for runs in one.outputs.values()]
        seen = np.concatenate([items.predicted for runs in outputs for items in runs]).astype(float)
        low, high = (0, 1) if np.isin(seen, (0, 1)).all() else (float(seen.min()), float(seen.max()))
        if (low, high) != (0, 1):
            possible = f"as low or as high as any that count here ({low:.3g} or {high:.3g})"
    worst, best = (low, high) if metric.higher_is_better else (high, low)
    return Extremes(StandIn(worst), StandIn(best), possible)


def extremes_of_all(panels: Sequence[Panel], bounds: tuple[float, float] | None, *, by_reference: bool) -> Extremes:
    """For a suite, whose benchmarks may each have a metric and a direction of their own."""
    each = {panel.key: extremes_of(panel, bounds, by_reference=by_reference) for panel in reversed(panels)}
    first = each[panels[0].key]
    worst = dataclasses.replace(first.worst, of_keys={key: own.worst.score for key, own in each.items()})
    best = dataclasses.replace(first.best, of_keys={key: own.best.score for key, own in each.items()})
    return Extremes(worst, best, first.words)
