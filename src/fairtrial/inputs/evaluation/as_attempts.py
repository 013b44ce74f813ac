"""Scores as attempts that passed or failed, for pass@K and pass^K."""

from typing import Any

import numpy as np

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.predictions import Items
from fairtrial.core.wording import counted
from fairtrial.files.outputs.source import Source
from fairtrial.inputs.evaluation.gaps import scores_of
from fairtrial.inputs.evaluation.line_up import Evaluation
from fairtrial.inputs.evaluation.scorable import Scorable
from fairtrial.metrics.attempts import attempts_needed, tally
from fairtrial.metrics.metric import MetricOptions
from fairtrial.metrics.registry import find_metric


def of_attempts(evaluation: Evaluation, name: str, key: str, rows: Ints) -> Scorable:
    metric = find_metric(name, "attempts", MetricOptions())
    systems = {
        system: [Items(None, _tally(run, name, key, rows)) for run in runs]
        for system, runs in evaluation.systems.items()
    }
    partial = int(sum(items.predicted["partial"].sum() for runs in systems.values() for items in runs))
    message = f"For pass@K and pass^K only a score of 1 passes, so {counted(partial, 'sample')} between 0 and 1 failed."
    return Scorable(metric, systems, notices=(Notice("partial-scores", message),) if partial else ())


def _tally(run: Source, name: str, key: str, rows: Ints) -> Any:
    place, ids = run.values[key].place, run.ids
    if run.items is not None:
        scores_of(run, key, rows)
        raise InputError(
            f"{name} needs an item's samples to be scores on one test set, with one group, level and weight. "
            f"In {run.name} they are not: name all the columns that identify an item with --id."
        )
    counts = run.tallies[key][rows] if key in run.tallies else None
    if counts is None or not counts["scored"].all():
        # This also refuses an item that has no score at all.
        counts = tally(scores_of(run, key, rows), np.arange(len(rows)), len(rows))

    def item(at: int) -> str:
        return place(int(rows[at])) + ("" if ids is None else f' (id "{ids[rows[at]]}")')

    if counts["stray"].any():
        raise InputError(
            f"{item(int(counts['stray'].argmax()))} has a sample whose score is outside 0 to 1, and {name} needs 1 "
            "for passed and 0 for failed. Name such scores with --value."
        )
    if len(few := np.flatnonzero(counts["scored"] < attempts_needed(name))):
        others = f", and {counted(len(few) - 1, 'more item')} too few" if len(few) > 1 else ""
        fewest = int(counts["scored"].min())
        raise InputError(
            f"{item(few[0])} has {counted(int(counts['scored'][few[0]]), 'sample')}{others}, but {name} needs "
            f"{attempts_needed(name)} for every item. Add samples, or use --metric {name[:5]}{fewest}."
        )
    return counts
