"""The designs. The structure of the evidence chooses one."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, Protocol

from fairtrial.analysis.cautions import wide_margin
from fairtrial.analysis.designs.folds import FoldEvidence
from fairtrial.analysis.designs.on_datasets import DatasetEvidence, compare_on_datasets
from fairtrial.analysis.designs.on_fits import FitEvidence, compare_fits
from fairtrial.analysis.designs.on_folds import compare_folds
from fairtrial.analysis.designs.on_items import ItemEvidence, compare_items
from fairtrial.analysis.designs.on_labels import LabelEvidence, compare_on_labels
from fairtrial.analysis.designs.on_streams import StreamEvidence, compare_streams
from fairtrial.analysis.designs.unpaired import SampleEvidence, compare_unpaired
from fairtrial.analysis.drafts import Draft, untested, within_range
from fairtrial.core.judging import Judging
from fairtrial.metrics.metric import UNBOUNDED, Measure
from fairtrial.metrics.usual_range import usual_range

DESIGNS: dict[type, Callable[[Any, Judging], Draft]] = {
    ItemEvidence: compare_items,
    SampleEvidence: compare_unpaired,
    LabelEvidence: compare_on_labels,
    StreamEvidence: compare_streams,
    FoldEvidence: compare_folds,
    FitEvidence: compare_fits,
    DatasetEvidence: compare_on_datasets,
}


class Evidence(Protocol):
    @property
    def measure(self) -> Measure: ...


def draft_of(evidence: Evidence, judging: Judging) -> Draft:
    draft, measure = DESIGNS[type(evidence)](evidence, judging), evidence.measure
    if measure.ideal is not None:
        draft = _around_an_ideal(draft, measure.ideal)
    comparison = dataclasses.replace(draft.comparison, note=measure.note)
    notices = [*draft.notices, *wide_margin(measure, comparison, judging.margin)]
    return within_range(dataclasses.replace(draft, comparison=comparison, notices=notices), _range(draft, measure))


def _around_an_ideal(draft: Draft, ideal: float) -> Draft:
    """A higher score is then no better one, so a test of the difference could give no verdict."""
    why = f"{ideal:g} is best, so neither a higher nor a lower {draft.comparison.name} is better"
    systems = sorted(
        draft.comparison.systems, key=lambda one: math.inf if one.score is None else abs(one.score - ideal)
    )
    return dataclasses.replace(
        draft,
        comparison=dataclasses.replace(draft.comparison, systems=tuple(systems), ideal=ideal),
        contrasts=[untested(one.pair.a, one.pair.b, one.pair.diff, why) for one in draft.contrasts],
    )


def _range(draft: Draft, measure: Measure) -> tuple[float, float]:
    if draft.known_range:
        return draft.known_range.low, draft.known_range.high
    if measure.bounds != UNBOUNDED:
        return measure.bounds
    scores = [score for system in draft.comparison.systems for score in (system.score, *system.split_scores)]
    return usual_range(measure.name, [score for score in scores if score is not None])
