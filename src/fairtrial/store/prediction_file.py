"""predictions.csv: writing it, and reading it back."""

from pathlib import Path
from typing import Any


def write_predictions(predictions: Any, file: Path) -> None:
    predictions.to_csv(file, index=False, compression=None)


def read_predictions(file: Path) -> Any:
    import pandas as pd

    text = dict.fromkeys(("dataset", "learner"), str)
    # Before 3.1, pandas' default parser loses the last digit.
    exact = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
    return pd.read_csv(file, dtype=text, keep_default_na=False, na_values=[""], **exact)
