"""What a stored fit depends on: the data, the split, the learner's settings and code, and the libraries."""

import hashlib
import sys
import uuid

import numpy as np

from fairtrial.core.dataset import Dataset
from fairtrial.core.hashing import digest
from fairtrial.core.version import VERSION
from fairtrial.experiment.cache.fingerprint import NoFingerprintError, fingerprint
from fairtrial.experiment.job import Job
from fairtrial.experiment.learners.learner import Learner
from fairtrial.experiment.split_data import SplitData, extra_rows
from fairtrial.inputs.dataset.fingerprints import row_fingerprints

_LIBRARIES = ("numpy", "scipy", "pandas", "sklearn")


class FitKeys:
    def __init__(self, split_data: SplitData) -> None:
        self.unresumable: dict[str, str] = {}
        """The learners that have no fingerprint, each with the cause."""
        self._learners: dict[str, str] = {}
        for name, learner in split_data.learners.items():
            try:
                method = _method_key(split_data, learner)
            except NoFingerprintError as error:
                # What cannot be described is never taken for something stored.
                method = uuid.uuid4().hex
                self.unresumable[name] = str(error)
            self._learners[name] = _data_key(split_data.dataset, learner) + method

    def __call__(self, job: Job) -> str:
        found = hashlib.sha256(f"{self._learners[job.learner]} {job.number} {job.kind} {job.steps}".encode())
        for rows in (job.split.pool, job.split.test):
            found.update(len(rows).to_bytes(8) + rows.astype(np.int64).tobytes())
        return found.hexdigest()


def _data_key(dataset: Dataset, learner: Learner) -> str:
    layout, given = dataset.layout, dataset.inputs.given
    rows = np.concatenate([layout.own_rows, extra_rows(dataset, learner.name)])
    columns = row_fingerprints(dataset.inputs, learner.input.columns, dataset.target)
    roles = [columns, layout.groups, layout.times, dataset.weights]
    if learner.name in dataset.extras:
        roles.append(dataset.fingerprints)
    if dataset.fit_weights is not None:
        roles += [None, dataset.fit_weights]
    if layout.clock is not None and layout.times is not None:
        roles.append(layout.clock.moments[layout.times])
    return digest(
        *(None if part is None else part[rows] for part in roles),
        layout.dev,
        layout.class_names,
        given is not None and str(given.dtypes.to_dict()),
    )


def _method_key(split_data: SplitData, learner: Learner) -> str:
    # An untuned learner gives the same predictions whatever the metric.
    objectives = split_data.objectives if learner.is_tuned else ()
    key = fingerprint([learner, objectives, split_data.seed, split_data.dataset.task, _versions()])
    clock = split_data.dataset.layout.clock
    # Each of these enters only where it is used, so that the keys of all other fits stay as they were.
    further = [learner.space, split_data.decision, clock and (clock.gap, clock.window), learner.needs_care]
    if any(further):
        optuna = learner.space and learner.space.search == "optuna" and sys.modules["optuna"].__version__
        key += fingerprint([further, optuna])
    return key + (learner.shortcut(split_data.dataset) or "")


def _versions() -> list[object]:
    return [VERSION, sys.version_info[:2], *(sys.modules[name].__version__ for name in _LIBRARIES)]
