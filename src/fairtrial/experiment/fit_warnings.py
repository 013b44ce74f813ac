"""What users should know about how their learners were fitted."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from fairtrial.core.dataset import Dataset
from fairtrial.core.notices import Notice
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Fit
from fairtrial.core.wording import counted
from fairtrial.experiment.learners.resolve import Learner
from fairtrial.experiment.split_data import allowed_extra, extra_rows


def fitting_notices(
    dataset: Dataset, learner: Learner, splits: Sequence[Split], fits: Sequence[Fit]
) -> Iterator[Notice]:
    name, total = learner.name, counted(len(fits), "split")
    for (setting, side), count in Counter(edge for fit in fits for edge in fit.edges.items()).items():
        if count > len(fits) / 2:
            value = next(fit.chosen[setting] for fit in fits if fit.edges.get(setting) == side)
            beyond = "higher" if side == "highest" else "lower"
            message = (
                f"{name} chose {setting}={value:g}, the {side} in its grid, on {count} of {total}. "
                f"A {beyond} value may do better: give it a wider grid."
            )
            yield Notice("grid-edge", message)
    for remark, count in Counter(remark for fit in fits for remark in fit.remarks).items():
        yield Notice("fit-remark", f"On {count} of {total}, {name} {remark}.")

    extra = extra_rows(dataset, name)
    if not len(extra):
        return
    if withheld := max(len(extra) - len(allowed_extra(dataset, extra, split.test)) for split in splits):
        message = (
            f"Up to {withheld:,} of the {len(extra):,} extra rows of {name} copy a test row, share its group or "
            "come after it. They were kept out of that split's training."
        )
        yield Notice("test-overlap", message)
    if (dev := dataset.layout.dev) is not None and learner.is_tuned:
        extra = allowed_extra(dataset, extra, splits[0].test)
        if withheld := len(extra) - len(allowed_extra(dataset, extra, np.intersect1d(dev, splits[0].train))):
            message = (
                f"{counted(withheld, 'extra row')} of {name} copy a dev row, share its group or come after it. "
                "They were left out while tuning."
            )
            yield Notice("test-overlap", message)
