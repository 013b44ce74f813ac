"""Every held-out prediction of a run, as one long table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.dataset import Dataset
from fairtrial.core.plan import Split
from fairtrial.core.predictions import Fit


def prediction_table(dataset: Dataset, splits: Sequence[Split], fits: Mapping[str, Sequence[Fit]]) -> Any:
    rows = np.concatenate([split.test for split in splits])
    places = np.repeat(
        [(number, split.repeat, split.fold) for number, split in enumerate(splits)],
        [len(split.test) for split in splits],
        axis=0,
    )
    shared = dict(zip(("split", "repeat", "fold"), places.T + 1, strict=True))
    shared |= {"row": dataset.row_numbers[rows], "truth": dataset.target[rows]}

    def table(name: str, learner_fits: Sequence[Fit]) -> Any:
        predicted = np.concatenate([fit.items.predicted for fit in learner_fits])
        columns = {
            "learner": name,
            **shared,
            "prediction": predicted if dataset.classes is None else dataset.classes[predicted],
        }
        if len(
            beliefs := [fit.items.probabilities for fit in learner_fits if fit.items.probabilities is not None]
        ) == len(learner_fits):
            columns |= {
                f"probability:{label}": column
                for label, column in zip(dataset.layout.class_names, np.vstack(beliefs).T, strict=True)
            }
        if len(scores := [fit.items.scores for fit in learner_fits if fit.items.scores is not None]) == len(
            learner_fits
        ):
            columns[f"score:{dataset.layout.class_names[1]}"] = np.concatenate(scores)
        return pd.DataFrame(columns)

    every = pd.concat([table(name, learner_fits) for name, learner_fits in fits.items()], ignore_index=True)
    # With these, the file alone gives the run's verdicts. They come last, so that no other column moves.
    for name, codes in (("group", dataset.layout.groups), ("time", dataset.layout.times)):
        if codes is not None:
            every[name] = np.tile(codes[rows] + 1, len(fits))
    if dataset.weights is not None:
        every["weight"] = np.tile(dataset.weights[rows], len(fits))
    return every


def stacked(column: str, tables: Mapping[Any, Any]) -> Any:
    """One table under another, with a first column that says which."""
    return pd.concat(tables, names=[column]).reset_index(level=0).reset_index(drop=True)
