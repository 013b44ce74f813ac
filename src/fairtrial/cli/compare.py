"""`fairtrial compare`."""

import functools
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import (
    DATA,
    OUTPUT,
    READING,
    SCORING,
    VERDICT,
    JudgingFlags,
    OutputFlags,
    ReadingFlags,
    ScoringFlags,
    Several,
    keywords,
)
from fairtrial.cli.help_page import subject
from fairtrial.core.options import Named

_EVENT = (
    "COLUMN, FILE or FILE:N: 1 where the time in --ref is that of an event, and 0 where it is censored. "
    "COLUMN=VALUE names another value for an event."
)


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class InputFlags:
    reference: Annotated[Several, Parameter(name="--ref")] = None
    """A file of references, gold tags or qrels, or a column of true values; a,b,c for several. Repeatable."""
    system: Several = None
    """The column of system names. Repeat it where several columns together name a system."""
    id: Several = None
    """The column that identifies an item. Repeatable."""
    value: Several = None
    """The column of outputs or scores. Repeat it for several scores, such as a quality and a cost."""
    by: str | None = None
    """COLUMN, FILE or FILE:N: repeat the comparison for each domain or task."""
    where: Several = None
    """COLUMN=VALUE or COLUMN!=VALUE: keep only these rows. Repeatable."""
    ignore: Several = None
    """A column that tells nothing, or a system to leave out. Repeatable."""
    keep: Several = None
    """A column to compare although it does not look like the others. Repeatable."""
    step: str | None = None
    """The column of epochs or steps. The last of each run counts, and the figure draws the curves."""
    missing: str | None = None
    """For items that a system lacks: refuse (the default), drop them for all, or count them as zero."""
    bounds: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """LOW,HIGH: the range of an item's score, for --sequential (default: 0,1), 'new >= old' and missing items."""
    event: Annotated[str | None, Parameter(help=_EVENT)] = None
    format: Annotated[str | None, Parameter(group=READING)] = None
    """lines, id-text, trn, conll, table, array, trec, or a tool such as lm-eval or promptfoo."""
    tokenize: Annotated[str | None, Parameter(group=SCORING)] = None
    """For BLEU: 13a (the default), intl, zh, char, none, ja-mecab, ko-mecab, flores101 or flores200."""
    normalize: Annotated[str | None, Parameter(group=SCORING)] = None
    """For text: none (the default), case (the default for trn), punctuation, squad or stem."""
    each: Annotated[bool | None, Parameter(group=VERDICT)] = None
    """A claim must also be established on each benchmark, or on each level of --by."""
    sequential: Annotated[bool | None, Parameter(group=VERDICT)] = None
    """Give verdicts that hold however often you look at growing files. Items must arrive in random order."""
    oracles: Annotated[bool | None, Parameter(group=OUTPUT)] = None
    """Add an upper bound: the best system for each item."""
    changes: Annotated[bool | None, Parameter(group=OUTPUT)] = None
    """Show the items on which two systems differ. The result and its report then hold your items."""


@Parameter(name="*", group=subject("How the items were tested", 2.1))
@dataclass(frozen=True, kw_only=True)
class DesignFlags:
    group: Several = None
    """COLUMN, FILE or FILE:N: the document or speaker of each item. Give it twice for groups that cross."""
    group_pattern: str | None = None
    """Take the group from this expression's first capture, in --group or else in the id."""
    time: str | None = None
    """COLUMN, FILE or FILE:N: the date of each item, for forecasts and for models in production."""
    samples: bool | None = None
    """Rows with one id are several attempts at one item. pass@K and pass^K imply it."""
    run: str | None = None
    """The column of seeds or templates."""
    fold: str | None = None
    """The column of folds, for scores or predictions from cross-validation."""
    repeat: str | None = None
    """The column of repeats of that cross-validation."""
    folds: int | None = None
    """With no column of folds: the rows are the folds of (repeated) K-fold cross-validation."""
    unpaired: bool | None = None
    """The systems were tested on independent samples."""
    human: Several = None
    """The column of people's scores on a random few items. They correct the judge's --value. Repeatable."""
    rater: str | None = None
    """The column that says who gave each score. An item's raters are averaged, and their agreement is given."""


@Parameter(name="*", group=subject("Benchmarks and totals", 2.2))
@dataclass(frozen=True, kw_only=True)
class SuiteFlags:
    average: str | None = None
    """What counts the same: each benchmark (the default for logs; in a table, those of --by), task or item."""
    filter: str | None = None
    """One filter of lm-evaluation-harness logs."""
    se: str | None = None
    """The column of standard errors, where each row is a total on a whole test set."""
    n: str | None = None
    """COLUMN or N: the number of items behind totals that are shares of right answers."""


def compare(
    *files: Annotated[str, Parameter(required=True)],
    inputs: InputFlags | None = None,
    design: DesignFlags | None = None,
    suite: SuiteFlags | None = None,
    scoring: ScoringFlags | None = None,
    judging: JudgingFlags | None = None,
    reading: ReadingFlags | None = None,
    output: OutputFlags | None = None,
) -> int:
    """Compare results that you have: scores, logs or outputs.

    Example: fairtrial compare results.csv
    Example: fairtrial compare logs --claim 'new >= old' --margin 0.02
    Example: fairtrial compare old.txt new.txt --ref ref.txt --metric bleu

    Parameters
    ----------
    files
        A table of results, a folder of logs, or each system's file as FILE or NAME=FILE. Repeat a NAME for its runs.
    """
    options = keywords(inputs, design, suite, scoring, judging, reading, output)
    if "reference" in options:
        options["reference"] = list(map(Named, options["reference"]))
    if "group" in options:
        options["group"] = list(map(Named, options["group"]))
    return finish(functools.partial(fairtrial.compare, list(files), **options), output)
