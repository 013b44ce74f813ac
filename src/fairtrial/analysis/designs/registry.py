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
from fairtrial.analysis.drafts import Draft
from fairtrial.core.judging import Judging
from fairtrial.metrics.metric import Measure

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
    low, high = measure.bounds
    return dataclasses.replace(draft, comparison=comparison, notices=notices, widest=high - low)
