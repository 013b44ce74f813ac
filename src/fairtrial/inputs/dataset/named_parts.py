"""A column that says "train" and "test" holds one fixed split, and no folds."""

import numpy as np

from fairtrial.core.arrays import Ints, Values
from fairtrial.core.errors import InputError
from fairtrial.core.wording import listing

_PARTS = {
    **dict.fromkeys(("train", "training"), "main"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "dev_data"),
    **dict.fromkeys(("test", "testing", "holdout"), "test_data"),
}


def named_parts(labels: Values, place: str) -> dict[str, Ints]:
    """The rows of each part, or nothing for a column of folds."""
    parts = np.array([_PARTS.get(label.casefold(), "") for label in labels])
    if "main" not in parts:
        return {}
    if "" in parts:
        others = listing((f'"{label}"' for label in dict.fromkeys(labels[parts == ""])), 4)
        raise InputError(f"{place} has training rows, and also {others}. Write train, dev and test, or number folds.")
    found: dict[str, Ints] = {str(part): np.flatnonzero(parts == part) for part in np.unique(parts)}
    if "test_data" not in found and "dev_data" in found:
        found["test_data"] = found.pop("dev_data")
    if "test_data" not in found:
        raise InputError(f'{place} has only training rows. Mark the rows to score on as "test".')
    return found
