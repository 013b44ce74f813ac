"""What `--missing` does with the items that some system lacks: drop them for all, or let something stand in."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Bools
from fairtrial.core.errors import InputError
from fairtrial.core.span_tags import is_span_tag
from fairtrial.files.outputs.source import Source
from fairtrial.files.values.cells import Cells
from fairtrial.inputs.evaluation.gaps import applying, gaps_in
from fairtrial.inputs.evaluation.named_scores import declared_in
from fairtrial.inputs.evaluation.systems import Systems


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

    def of(self, system: str) -> Bools:
        return np.asarray(np.any([gaps for run in self.of_systems[system] for gaps in run.values()], axis=0))

    @property
    def anywhere(self) -> Bools:
        return np.asarray(np.any(list(map(self.of, self.of_systems)), axis=0))

    @property
    def counts(self) -> dict[str, int]:
        """Of the systems that lack any."""
        return {name: count for name in self.of_systems if (count := int(self.of(name).sum()))}


def gaps_of(systems: Systems, *, judged: bool) -> Gaps | None:
    runs = [run for runs in systems.values() for run in runs]
    applies = {key: applying(runs, key) for key in runs[0].values}

    def of_run(run: Source) -> dict[str, Bools]:
        return {key: gaps_in(run, key, judged=judged) & applies[key] for key in run.values}

    found = Gaps({name: list(map(of_run, runs)) for name, runs in systems.items()})
    return found if found.counts else None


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
        if not absent.any():
            continue
        if declared_in(run, key).ratio not in (None, "share"):
            raise InputError(f"{run.name} lacks {key} for some items, and it has no zero. Pass --missing drop.")
        cells, each = run.values[key], list(run.values[key].values)
        for at in np.flatnonzero(absent).tolist():
            each[at] = _output(run, references[0].values[at], stand_in.right) if references else stand_in.score
        values[key] = Cells(each, cells.place, cells.decimal)
        if key in tallies:
            others = [other.tallies[key] for other in every if key in other.tallies]
            tallies[key] = _with_attempts(tallies[key], absent, stand_in.score, others)
    if references and values[next(iter(values))].numeric_share() > 0.9 and not stand_in.right:
        _check_has_a_zero(run, references[0])
    return dataclasses.replace(run, values=values, tallies=tallies)


def _output(run: Source, reference: Any, right: bool) -> Any:
    if run.format.holds == "rankings":
        return {document: grade for document, grade in reference.items() if grade > 0} if right else {}
    tags = reference.split() if isinstance(reference, str) and run.format.holds == "tags" else reference
    if isinstance(tags, list | tuple) and all(isinstance(tag, str) and is_span_tag(tag) for tag in tags):
        return list(tags) if right else ["O"] * len(tags)
    if not right:
        return ""
    return reference[0] if isinstance(reference, list | tuple) and reference else reference


def _check_has_a_zero(run: Source, reference: Cells) -> None:
    """A class can be wrong. A quantity or a probability has no value that would score nothing."""
    if any((np.nan_to_num(cells.parsed()) % 1).any() for cells in (run.output, reference)):
        raise InputError(
            f"{run.name} lacks some predictions, and a quantity or probability has no zero. Pass --missing drop."
        )


def _with_attempts(tally: Any, absent: Bools, score: float, others: Sequence[Any]) -> Any:
    """As many attempts as any item has, all with this score."""
    tally, most = tally.copy(), max(1, *(other["asked"].max() for other in others))
    tally["size"][absent] = np.max([other["size"] for other in others], axis=0)[absent]
    counts = {"asked": most, "scored": most, "passed": most if score == 1 else 0, "partial": 0, "stray": 0}
    for name, count in counts.items():
        tally[name][absent] = count
    return tally
