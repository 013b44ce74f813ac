"""The designs. The structure of the evidence chooses one."""

import dataclasses
from collections.abc import Callable
from typing import Any, Protocol

from fairtrial.analysis.cautions import wide_margin
from fairtrial.analysis.designs.folds import FoldEvidence
from fairtrial.analysis.designs.on_datasets import DatasetEvidence, compare_on_datasets
from fairtrial.analysis.designs.on_fits import FitEvidence, compare_fits
from fairtrial.analysis.designs.on_folds import compare_folds
from fairtrial.analysis.designs.on_items import ItemEvidence, compare_items
from fairtrial.analysis.designs.unpaired import SampleEvidence, compare_unpaired
from fairtrial.analysis.drafts import Draft, within_range
from fairtrial.core.judging import Judging
from fairtrial.metrics.metric import UNBOUNDED, Measure
from fairtrial.metrics.usual_range import usual_range

DESIGNS: dict[type, Callable[[Any, Judging], Draft]] = {
    ItemEvidence: compare_items,
    SampleEvidence: compare_unpaired,
    FoldEvidence: compare_folds,
    FitEvidence: compare_fits,
    DatasetEvidence: compare_on_datasets,
}


class Evidence(Protocol):
    @property
    def measure(self) -> Measure: ...


def draft_of(evidence: Evidence, judging: Judging) -> Draft:
    draft, measure = DESIGNS[type(evidence)](evidence, judging), evidence.measure
    comparison = dataclasses.replace(draft.comparison, note=measure.note)
    notices = [*draft.notices, *wide_margin(measure, comparison, judging.margin)]
    return within_range(dataclasses.replace(draft, comparison=comparison, notices=notices), _range(draft, measure))


def _range(draft: Draft, measure: Measure) -> tuple[float, float]:
    if draft.known_range:
        return draft.known_range.low, draft.known_range.high
    if measure.bounds != UNBOUNDED:
        return measure.bounds
    scores = [score for system in draft.comparison.systems for score in (system.score, *system.split_scores)]
    return usual_range(measure.name, [score for score in scores if score is not None])
