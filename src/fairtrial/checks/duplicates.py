"""Rows that occur more than once, and so can land on both sides of a split."""

from collections.abc import Iterator

import numpy as np

from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import counted
from fairtrial.core.record import Notice

_WORTH_A_WARNING = 0.01


def duplicate_count(dataset: Dataset) -> int:
    own = dataset.fingerprints[dataset.layout.rows]
    return len(own) - len(np.unique(own))


def duplicate_notices(dataset: Dataset) -> Iterator[Notice]:
    count, layout = duplicate_count(dataset), dataset.layout
    if count >= _WORTH_A_WARNING * len(layout.rows) and dataset.features and layout.groups is None:
        message = (
            f"{counted(count, 'row')} repeat an earlier row in every feature and the target. If they are copies, a "
            "learner that memorises will look too good: remove them, or keep them together with --group."
        )
        yield Notice("duplicate-rows", message)
    if layout.test is not None and (
        shared := int(np.isin(dataset.fingerprints[layout.test], dataset.fingerprints[layout.rows]).sum())
    ):
        message = (
            f"{shared:,} of the {len(layout.test):,} test rows are also training rows. "
            "If they are copies, remove them from one file."
        )
        yield Notice("test-overlap", message)
