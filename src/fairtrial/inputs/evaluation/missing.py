"""What `--missing` does with the items that some system lacks: drop them for all, or let something stand in."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.errors import InputError
from fairtrial.core.span_tags import is_span_tag
from fairtrial.core.wording import counted
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.gaps import MISSING_FLAG, applying, gaps_in
from fairtrial.inputs.evaluation.named_scores import declared_in
from fairtrial.inputs.evaluation.systems import Systems
from fairtrial.metrics.attempts import unscored


@dataclass(frozen=True)
class StandIn:
    """For all that one system lacks. By default a score of 0, or an empty output."""

    score: float = 0.0
    right: bool = False
    """Against a reference, the output is the reference itself."""


@dataclass(frozen=True, eq=False)
class Gaps:
    of_systems: dict[str, list[dict[str, Bools]]]
    """For each run and each set of its values."""
    samples: dict[str, int]
    """For each system that has any, its samples without a score whose items have others with one."""
    keys: set[str]
    """The sets of values that lack anything."""

    def of(self, system: str) -> Bools:
        return np.asarray(np.any([gaps for run in self.of_systems[system] for gaps in run.values()], axis=0))

    @property
    def anywhere(self) -> Bools:
        return np.asarray(np.any(list(map(self.of, self.of_systems)), axis=0))

    @property
    def counts(self) -> dict[str, int]:
        """Of the systems that lack any."""
        return {name: count for name in self.of_systems if (count := int(self.of(name).sum()))}


def gaps_of(systems: Systems, missing: str | None, *, judged: bool) -> Gaps | None:
    """Without `missing`, an item that has no value is refused where it is read."""
    runs = [run for runs in systems.values() for run in runs]
    applies = {key: applying(runs, key) for key in runs[0].values}

    def of_run(run: Source) -> dict[str, Bools]:
        if missing is None:
            _check_samples(run)
            return {key: np.zeros(len(run), dtype=bool) for key in run.values}
        return {key: gaps_in(run, key, judged=judged) & applies[key] for key in run.values}

    def failed(run: Source) -> int:
        return max((int(_beside_others(counts).sum()) for counts in run.tallies.values()), default=0)

    samples = {name: count for name, runs in systems.items() if (count := sum(map(failed, runs)))}
    items = {name: list(map(of_run, runs)) for name, runs in systems.items()}
    keys = {key for each in items.values() for gaps in each for key, absent in gaps.items() if absent.any()}
    keys |= {key for run in runs for key, counts in run.tallies.items() if _beside_others(counts).any()}
    return Gaps(items, samples, keys) if keys else None


def _beside_others(counts: Any) -> Floats:
    return np.where(counts["scored"] > 0, unscored(counts), 0)


def _check_samples(run: Source) -> None:
    for key, counts in run.tallies.items():
        if (failed := _beside_others(counts)).any() and not (
            isinstance(run.format, LogFormat) and run.format.skips_unscored
        ):
            raise InputError(
                f'{run.name} has no "{key}" for {counted(int(failed.sum()), "sample")}, such as one of the item at '
                f"{run.values[key].place(int(failed.argmax()))}. Score them again. {MISSING_FLAG}"
            )


def filled(systems: Systems, gaps: Gaps, stand_ins: Mapping[str, StandIn], references: Sequence[Cells]) -> Systems:
    every = [run for runs in systems.values() for run in runs]
    return {
        name: [
            _filled(run, lacks, stand_ins.get(name, StandIn()), references, every)
            for run, lacks in zip(runs, gaps.of_systems[name], strict=True)
        ]
        for name, runs in systems.items()
    }


def _filled(
    run: Source, gaps: dict[str, Bools], stand_in: StandIn, references: Sequence[Cells], every: Sequence[Source]
) -> Source:
    values, tallies = dict(run.values), dict(run.tallies)
    for key, absent in gaps.items():
        cells = run.values[key]
        if key in tallies and _beside_others(tallies[key]).any():
            cells, tallies[key], absent = _with_samples(cells, tallies[key], absent, stand_in.score)
            values[key] = cells
        if not absent.any():
            continue
        if declared_in(run, key).ratio not in (None, "share"):
            raise InputError(f"{run.name} lacks {key} for some items, and it has no zero. Pass --missing drop.")
        each, classes = list(cells.values), _two_classes(references)
        for at in np.flatnonzero(absent).tolist():
            each[at] = _output(run, references[0].values[at], classes, stand_in.right) if references else stand_in.score
        values[key] = Cells(each, cells.place, cells.decimal)
        if key in tallies:
            others = [other.tallies[key] for other in every if key in other.tallies]
            tallies[key] = _with_attempts(tallies[key], absent, stand_in.score, others)
    return dataclasses.replace(run, values=values, tallies=tallies)


def _with_samples(cells: Cells, counts: Any, absent: Bools, score: float) -> tuple[Cells, Any, Bools]:
    """Each sample that failed beside others gets this score. Also gives the items that are still without one."""
    failed, counts = _beside_others(counts), counts.copy()
    values = np.where(failed > 0, counts["if_0"] + score * (counts["if_1"] - counts["if_0"]), cells.parsed())
    counts["scored"] += failed
    if score == 1:
        counts["passed"] += failed
    return Cells(values, cells.place), counts, absent & np.isnan(values)


def _two_classes(references: Sequence[Cells]) -> list[Any]:
    if not references or not all(isinstance(value, str | int | float | np.generic) for value in references[0].values):
        return []
    classes = list(dict.fromkeys(references[0].values))
    return classes if len(classes) == 2 < len(references[0]) else []


def _output(run: Source, reference: Any, classes: Sequence[Any], right: bool) -> Any:
    if run.format.holds == "rankings":
        return {document: grade for document, grade in reference.items() if grade > 0} if right else {}
    tags = reference.split() if isinstance(reference, str) and run.format.holds == "tags" else reference
    if isinstance(tags, list | tuple) and all(isinstance(tag, str) and is_span_tag(tag) for tag in tags):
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
