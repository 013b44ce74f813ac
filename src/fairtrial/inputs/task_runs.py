"""Each system's runs on each task, for `rank --average iqm`. A task is a data set that is taken as fixed."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtrial.core.arrays import Floats
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor, combined, occurrences
from fairtrial.core.notices import Notice
from fairtrial.core.options import Failures
from fairtrial.core.wording import counted
from fairtrial.files.outputs.arrays import arrays_in
from fairtrial.files.paths import is_file
from fairtrial.files.text import read_bytes
from fairtrial.inputs.dataset_scores import DatasetScores, dataset_panel
from fairtrial.inputs.panel import Level
from fairtrial.inputs.roles.datasets import check_runs_by_tasks
from fairtrial.metrics.direction import require_direction
from fairtrial.metrics.metric import Measure
from fairtrial.stats.interquartile import Runs


@dataclass(frozen=True, eq=False)
class TaskRuns:
    """All is in the order of the names, so that of a file changes nothing."""

    measure: Measure
    tasks: list[str]
    runs: Mapping[str, Runs]
    levels: Sequence[Level] = ()
    parts: Mapping[str, "TaskRuns"] = dataclasses.field(default_factory=dict)
    """The runs within each level."""
    notices: Sequence[Notice] = ()

    @property
    def mean_scores(self) -> dict[str, Floats]:
        """Each system's on each task."""
        return {name: np.bincount(own.tasks, own.scores) / own.counts for name, own in self.runs.items()}

    def on_one_scale(self) -> "TaskRuns":
        """On each task the scores of all systems run from 0 to 1."""
        low, high = np.full(len(self.tasks), np.inf), np.full(len(self.tasks), -np.inf)
        for own in self.runs.values():
            np.minimum.at(low, own.tasks, own.scores)
            np.maximum.at(high, own.tasks, own.scores)
        width = np.where(high > low, high - low, 1)
        runs = {
            name: dataclasses.replace(own, scores=(own.scores - low[own.tasks]) / width[own.tasks])
            for name, own in self.runs.items()
        }
        parts = {name: part.on_one_scale() for name, part in self.parts.items()}
        return dataclasses.replace(self, runs=runs, parts=parts)


def task_runs(
    found: DatasetScores, measure: Measure, place: str, notices: Sequence[Notice] = (), failures: Failures | None = None
) -> TaskRuns:
    rows = _rows_of(found)
    if failures == "last":
        require_direction(measure, "--failed-last")
        rows, stood_in = _with_failures_worst(rows, measure)
        notices = [*notices, *stood_in]
        task, system, level = (Factor.of(rows[key].tolist()) for key in ("task", "system", "level"))
        found = DatasetScores(task, system, rows["score"].to_numpy(), found.level and level)
    complete = dataset_panel(found, measure, place, notices, failures and "drop")
    notices = [notice for notice in complete.panel.notices if notice.code != "uneven-repeats"]
    label = "IQM" if measure.name == "score" else f"IQM of {measure.label or measure.name}"
    measure, kept = dataclasses.replace(measure, label=label), rows[rows["task"].isin(complete.datasets)]
    parts = {level.name: _of_rows(measure, kept[kept["level"] == level.name]) for level in complete.levels}
    return dataclasses.replace(_of_rows(measure, kept), levels=complete.levels, parts=parts, notices=notices)


def _of_rows(measure: Measure, rows: pd.DataFrame) -> TaskRuns:
    """A run's rows on one task are averaged."""
    means = rows.groupby(["system", "task", "run"], as_index=False)["score"].mean()
    runs = {
        str(name): Runs(own["score"].to_numpy(), *(pd.factorize(own[key])[0] for key in ("task", "run")))
        for name, own in means.groupby("system")
    }
    return TaskRuns(measure, means["task"].unique().tolist(), runs)


def _rows_of(found: DatasetScores) -> pd.DataFrame:
    """Runs without a label are numbered as they come on each task."""
    blank = Factor(np.zeros(len(found.scores), dtype=np.intp), [""])
    level, run = found.level or blank, found.run or blank
    places = occurrences(combined(found.system.codes, found.dataset.codes, level.codes, run.codes))
    labels = [label or f"#{place}" for label, place in zip(run.texts(), places.tolist(), strict=True)]
    names = {"system": found.system.texts(), "task": found.dataset.texts(), "level": level.texts()}
    return pd.DataFrame({**names, "run": labels, "score": found.scores})


def _with_failures_worst(rows: pd.DataFrame, measure: Measure) -> tuple[pd.DataFrame, list[Notice]]:
    """A run without a score gets the worst of the table. On a task that a system lacks, all its runs have failed."""
    worst = rows["score"].min() if measure.higher_is_better else rows["score"].max()
    cells, completed = rows[["task", "level"]].drop_duplicates(), [rows]
    for _, own in rows.groupby("system"):
        lacking = cells.merge(own, how="left").query("run.isna()")[["task", "level"]]
        fullest = max((runs for _, runs in own.groupby(["task", "level"])), key=len)
        completed.append(lacking.merge(fullest[["system", "run"]].drop_duplicates(), how="cross"))
    rows = pd.concat(completed, ignore_index=True)
    failed = rows["score"].isna()
    if not failed.any() or failed.all():
        return rows, []
    message = f"A failure counts as {worst:g}, the worst score of the table, in {counted(int(failed.sum()), 'case')}."
    return rows.fillna({"score": worst}), [Notice("incomplete-datasets", message, kind="note")]


def matrices_as_table(source: Any) -> Any:
    """rliable's form as a long table: for each system, a matrix with a row for each run and a column for each task."""
    if is_file(source) and str(source).endswith(".npz"):
        source = arrays_in(read_bytes(source), str(source))
        if odd := [name for name, array in source.items() if array.ndim != 2]:
            raise InputError(
                f'The array "{odd[0]}" is no matrix. Save one for each system, with a row for each run and a column '
                "for each task."
            )
    if not isinstance(source, Mapping) or not source or not all(map(_is_matrix, source.values())):
        return source
    frames = {str(name): pd.DataFrame(matrix) for name, matrix in source.items()}
    for name, frame in frames.items():
        check_runs_by_tasks(name, frame)
    if len({frame.shape[1] for frame in frames.values()}) > 1:
        shapes = ", ".join(f"{name} has {frame.shape[1]}" for name, frame in frames.items())
        raise InputError(
            f"The matrices differ in their numbers of columns: {shapes}. Give each a row for each run and a column "
            "for each task."
        )
    parts = [
        {"system": name, "task": f"task {task + 1}" if isinstance(task, int) else task, "run": run, "score": score}
        for name, frame in frames.items()
        for task, scores in frame.items()
        for run, score in enumerate(scores, 1)
    ]
    return pd.DataFrame(parts)


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(row, list | tuple | np.ndarray) for row in value)
    return getattr(value, "ndim", None) == 2
