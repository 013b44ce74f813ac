"""`fairtrial run`."""

import functools
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import (
    OUTPUT,
    QUESTION,
    WORK,
    JudgingFlags,
    OutputFlags,
    ReadingFlags,
    ScoringFlags,
    Several,
    TableFlags,
    WorkFlags,
    keywords,
)
from fairtrial.cli.progress import fit_display


def run(
    *data: Annotated[str, Parameter(required=True)],
    table: TableFlags | None = None,
    work: WorkFlags | None = None,
    scoring: ScoringFlags | None = None,
    judging: JudgingFlags | None = None,
    reading: ReadingFlags | None = None,
    output: OutputFlags | None = None,
    save_model: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    by: Annotated[str | None, Parameter(group=QUESTION)] = None,
    ablate: Annotated[Several, Parameter(group=QUESTION)] = None,
    oracles: Annotated[bool | None, Parameter(group=WORK)] = None,
    changes: Annotated[bool | None, Parameter(group=OUTPUT)] = None,
    oracle_input: Annotated[Several, Parameter(group=WORK)] = None,
) -> int:
    """Train learners on a table, and say which is better.

    Example: fairtrial run visits.csv --target relapse --group patient

    Parameters
    ----------
    data
        A table (CSV, TSV, Excel, ARFF, LIBSVM, Parquet, JSONL), several to rank across, or an experiment file (.toml).
    save_model
        Refit the best method on all rows, and write it to this file.
    by
        A column: also give scores and verdicts within each of its levels, from the same fits.
    ablate
        Columns, separated by commas, or all: what does each add to one learner? a+b leaves out both.
    changes
        Show the rows on which two learners differ. The result and its report then hold your rows.
    oracles
        Add upper bounds: tuned on the test rows, trained on them, and the best learner for each row.
    oracle_input
        PREDICTED=GOLD: add the score with a column's true values in place of its predicted ones.
    """
    options = keywords(
        table,
        work,
        scoring,
        judging,
        reading,
        output,
        save_model=save_model,
        by=by,
        ablate=ablate,
        oracles=oracles,
        changes=changes,
        oracle_input=oracle_input,
    )
    return finish(
        functools.partial(fairtrial.run, data[0] if len(data) == 1 else list(map(Path, data)), **options),
        output,
        display=fit_display,
    )
