"""`fairtrial rank`."""

import functools
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import DATA, JudgingFlags, OutputFlags, ReadingFlags, Several, keywords


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class ScoreFlags:
    system: Several = None
    """The column of system names. Repeat it where several columns together name a system."""
    dataset: str | None = None
    """The column of data set names."""
    value: Several = None
    """In a long table, the column of scores. Repeatable. Seeds and folds are averaged."""
    by: str | None = None
    """The column of kinds of data set, such as their domain: repeat the ranking for each."""
    group: Several = None
    """The column of families of related data sets. Each family counts as one data set."""
    ignore: Several = None
    """A column that tells nothing, or a system to leave out. Repeatable."""
    keep: Several = None
    """A column to compare although it does not look like the others. Repeatable."""
    where: Several = None
    """COLUMN=VALUE or COLUMN!=VALUE: keep only these rows. Repeatable."""
    step: str | None = None
    """The column of epochs or steps. The last of each run counts, and the figure draws the curves."""
    se: str | None = None
    """The column of standard errors, which is then no system and no score."""
    n: str | None = None
    """The column of the numbers of items, which is then no system and no score."""
    average: str | None = None
    """iqm: compare the interquartile mean over runs and data sets, which are then fixed tasks."""
    metrics: Annotated[Several, Parameter(name="--metric")] = None
    """Which metric of saved results to rank on, or what to call a table's scores."""
    lower: Several = None
    """A metric or column of scores that is better when lower. Repeatable. Default: by its name."""
    higher: Several = None
    """A metric or column of scores that is better when higher. Repeatable."""
    lower_is_better: bool | None = None
    """The scores are errors or costs."""
    drop_incomplete: bool | None = None
    """Leave out data sets on which a system has no score."""
    failed_last: bool | None = None
    """Rank a system last on a data set where it has no score, or where one of its repeats has none."""


def rank(
    *tables: Annotated[str, Parameter(required=True)],
    scores: ScoreFlags | None = None,
    judging: JudgingFlags | None = None,
    reading: ReadingFlags | None = None,
    output: OutputFlags | None = None,
) -> int:
    """Rank systems by their scores on many data sets.

    Example: fairtrial rank accuracy.csv --margin 0.01

    Parameters
    ----------
    tables
        Tables with a row for each data set and a column for each system, long tables, or saved results.
    """
    return finish(functools.partial(fairtrial.rank, list(tables), **keywords(scores, judging, reading, output)), output)
