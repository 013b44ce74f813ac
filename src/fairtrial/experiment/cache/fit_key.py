"""What a stored fit depends on: the data, the split, the learner's settings and code, and the libraries."""

import hashlib
import sys

import numpy as np
import pandas as pd

from fairtrial.core.dataset import Dataset
from fairtrial.core.hashing import digest
from fairtrial.core.version import VERSION
from fairtrial.experiment.cache.fingerprint import fingerprint
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.split_data import SplitData, extra_rows
from fairtrial.inputs.dataset.fingerprints import row_fingerprints

_LIBRARIES = ("numpy", "scipy", "pandas", "sklearn")


class FitKeys:
    def __init__(self, split_data: SplitData) -> None:
        self.vouched: set[str] = set()
        """The learners that run none of the user's code, so that their key holds all that a fit depends on."""
        self._learners: dict[str, str] = {}
        for name, learner in split_data.learners.items():
            method = fingerprint(_method(split_data, learner), with_versions=True)
            self._learners[name] = _data_key(split_data.dataset, learner) + method.digest
            if learner.builtin and not method.user_modules:
                self.vouched.add(name)

    def __call__(self, job: Job) -> str:
        found = hashlib.sha256(f"{self._learners[job.learner]} {job.number} {job.kind} {job.steps}".encode())
        for rows in (job.split.pool, job.split.test):
            found.update(len(rows).to_bytes(8) + rows.astype(np.int64).tobytes())
        return found.hexdigest()


def _data_key(dataset: Dataset, learner: Learner) -> str:
    layout = dataset.layout
    rows = np.concatenate([layout.own_rows, extra_rows(dataset, learner.name)])
    of_rows = [
        row_fingerprints(dataset.inputs, learner.input.columns, dataset.target),
        layout.groups,
        layout.times,
        None if layout.clock is None or layout.times is None else layout.clock.moments[layout.times],
        dataset.weights,
        dataset.fit_weights,
        dataset.fingerprints if learner.name in dataset.extras else None,
    ]
    as_given, whole = (
        None,
        [name for name in learner.input.columns if learner.input.typed and name in dataset.inputs.whole],
    )
    if dataset.inputs.given is not None and learner.input.form == "raw":
        # The user's frame has types, spellings and an index that the columns as read do not show.
        places = [at for at, name in enumerate(dataset.inputs.kinds) if name in learner.input.columns]
        given = dataset.inputs.given.iloc[rows, places]
        texts = given.select_dtypes(exclude="number").astype(str)
        as_given = digest(list(given.dtypes), np.asarray(pd.util.hash_pandas_object(texts.assign(row=0))))
    return digest(
        *(None if part is None else part[rows] for part in of_rows), layout.dev, layout.class_names, as_given, whole
    )


def _method(split_data: SplitData, learner: Learner) -> list[object]:
    dataset, clock = split_data.dataset, split_data.dataset.layout.clock
    searches = learner.space is not None and learner.space.search == "optuna"
    libraries = (*_LIBRARIES, "optuna") if searches else _LIBRARIES
    return [
        learner,
        # An untuned learner gives the same predictions whatever the metric.
        split_data.objectives if learner.is_tuned else (),
        split_data.seed,
        split_data.decision,
        dataset.task,
        clock and (clock.gap, clock.window),
        learner.shortcut(dataset),
        VERSION,
        sys.version_info[:2],
        [sys.modules[name].__version__ for name in libraries],
    ]
