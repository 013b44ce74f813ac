"""The designs. The structure of the evidence chooses one."""

from collections.abc import Callable
from typing import Any

from fairtrial.analysis.designs.on_datasets import DatasetEvidence, compare_on_datasets
from fairtrial.analysis.designs.on_fits import FitEvidence, compare_fits
from fairtrial.analysis.designs.on_folds import FoldEvidence, compare_folds
from fairtrial.analysis.designs.on_items import ItemEvidence, compare_items
from fairtrial.analysis.designs.unpaired import SampleEvidence, compare_unpaired
from fairtrial.analysis.drafts import Draft
from fairtrial.core.judging import Judging

DESIGNS: dict[type, Callable[[Any, Judging], Draft]] = {
    ItemEvidence: compare_items,
    SampleEvidence: compare_unpaired,
    FoldEvidence: compare_folds,
    FitEvidence: compare_fits,
    DatasetEvidence: compare_on_datasets,
}


def draft_of(evidence: object, judging: Judging) -> Draft:
    return DESIGNS[type(evidence)](evidence, judging)
