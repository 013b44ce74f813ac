"""Flags that several commands share. One that is not given is None, and is not handed on."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from fairtrial.cli.help_page import subject
from fairtrial.core.keywords import PRINTING

QUESTION = subject("Question", 1)
DATA = subject("Data", 2)
WORK = subject("Learners and plan", 3)
SCORING = subject("What better means", 4)
VERDICT = subject("Verdict", 5)
READING = subject("File form (normally recognised)", 6)
OUTPUT = subject("Output", 7)

_LEARNERS = (
    "Separated by commas: baseline, linear, ridge, lasso, knn, tree, forest, boosting, lightgbm, xgboost, svm, mlp, "
    "naive-bayes, or module:object. With settings: knn:k=1, linear:without=age+sex. "
    "Default: baseline,linear,forest,boosting."
)
_PLAN = (
    "How to split the rows: 5x5 (5 repeats of 5 folds), 10, loo, holdout:0.2, subsample:100:0.1, "
    "groups (leave one out), column:NAME or file:PATH. Default: 5x5, or 2x5 from 20,000 rows."
)

Number = Annotated[float | None, Parameter(allow_leading_hyphen=True)]
Several = Annotated[list[str] | None, Parameter(consume_multiple=False)]


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class TableFlags:
    target: str | None = None
    """The column to predict: a name, a position from 1, or "last". Several labels or numbers: a,b,c."""
    task: str | None = None
    """classification, regression or structured (any objects). Inferred if not given."""
    group: str | None = None
    """A column, such as a patient, whose rows are never parted."""
    group_pattern: str | None = None
    """Take the group from this expression's first capture."""
    time: str | None = None
    """A column of dates or numbers. Training uses the past only."""
    gap: Number = None
    """With --time: the time before each test block that is not trained on. In days, or the column's units."""
    window: Number = None
    """With --time: the longest stretch of time to train on."""
    ignore: Several = None
    """Leave out a column. Repeatable."""
    keep: Several = None
    """Use a column although it looks like an id. Repeatable."""
    categorical: Several = None
    """Read a column as categories, whatever it holds. Repeatable."""


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class RowFlags:
    target: str | None = None
    """The column to predict, or several: a,b,c."""
    task: str | None = None
    """classification or regression. Inferred if not given."""
    group: str | None = None
    """A column whose rows belong together. For splitting lines of text: FILE or FILE:N."""
    group_pattern: str | None = None
    """Take the group from this expression's first capture."""
    time: str | None = None
    """A column of dates or numbers."""
    ignore: Several = None
    """A column that is no feature. Repeatable."""
    format: str | None = None
    """table or lines. Normally recognised."""


@Parameter(name="*", group=WORK)
@dataclass(frozen=True, kw_only=True)
class WorkFlags:
    learners: Annotated[Several, Parameter(help=_LEARNERS)] = None
    plan: Annotated[str | None, Parameter(help=_PLAN)] = None
    budget: int | None = None
    """How many candidates each tuned learner tries."""
    fit_weight: str | None = None
    """A column of how much each row counts in fitting."""
    threshold: Annotated[str | None, Parameter(group=SCORING, allow_leading_hyphen=True)] = None
    """The probability from which the positive class is predicted; or cost (the cheapest decision), or tuned."""
    dev_data: str | None = None
    """A file to tune on. Needs --test-data."""
    test_data: str | None = None
    """A file to score on once, in place of a plan."""
    jobs: int | None = None
    """Worker processes. Default: all cores."""
    scheduler: str | None = None
    """The address of a Dask scheduler to run the fits on."""
    timeout: Number = None
    """Seconds that one learner may take on one split."""


@Parameter(name="*", group=SCORING)
@dataclass(frozen=True, kw_only=True)
class ScoringFlags:
    metrics: Annotated[Several, Parameter(name="--metric")] = None
    """A metric such as accuracy, auc or rmse, or module:function. Repeatable; the first is primary."""
    lower: Several = None
    """A metric or column of scores that is better when lower. Repeatable. Default: by its name."""
    higher: Several = None
    """A metric or column of scores that is better when higher. Repeatable."""
    lower_is_better: bool | None = None
    """All scores and metric functions of your own are better when lower."""
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The class that F1, precision and recall are about. Default: the rarer."""
    weight: str | None = None
    """A column of how much each row counts in the scores."""
    cost: str | None = None
    """A table of costs: a row for each true class, a column for each predicted one."""
    override: bool | None = None
    """Score against a sealed file although its looks are spent. The ledger records it."""


@Parameter(name="*", group=VERDICT)
@dataclass(frozen=True, kw_only=True)
class VerdictFlags:
    claim: Several = None
    """'a > b' (better), 'a >= b' (no worse), 'a ~ b' (equivalent) or 'a > 0.8'. Exits 1 unless established."""
    margin: Number = None
    """The largest difference in the primary metric that would not matter."""
    alpha: Number = None
    """The accepted chance of a false verdict. Default: 0.05."""
    accept: Several = None
    """The code of a doubt to waive, as the answer names it. The result records it. Repeatable."""
    seed: int | None = None
    """Fixes all randomness. Default: 0."""


@Parameter(name="*", group=VERDICT)
@dataclass(frozen=True, kw_only=True)
class PairFlags(VerdictFlags):
    baseline: str | None = None
    """Test only the pairs with this system. Default: all pairs."""
    adjust: str | None = None
    """How to allow for many pairs: holm (the default), bonferroni, bh, by, romano-wolf or none."""


@Parameter(name="*", group=VERDICT)
@dataclass(frozen=True, kw_only=True)
class JudgingFlags(PairFlags):
    test: str | None = None
    """instability, corrected-t, conservative, t, 5x2, permutation, mcnemar, delong, wilcoxon, sign or nemenyi."""
    resamples: int | None = None
    """For the bootstrap and the permutation test. Default: 10,000."""


@Parameter(name="*", group=READING)
@dataclass(frozen=True, kw_only=True)
class ReadingFlags:
    sheet: str | None = None
    """A workbook's sheet, by name or position. Default: the first."""
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether the first row names the columns."""
    delimiter: str | None = None
    """What parts the columns: one character, or tab or space."""
    decimal: str | None = None
    """The decimal mark: "." or ","."""
    dates: str | None = None
    """dmy or mdy, for dates such as 01/02/2024."""
    encoding: str | None = None
    """The encoding of the text, such as utf-8, utf-16 or cp1252."""


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class PrintFlags:
    json: bool = False
    """Print one JSON document and nothing else."""
    details: bool = False
    """Also print the rest, such as the test of every pair and the score of each split."""
    quiet: bool = False
    """Show no progress."""


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class OutputFlags(PrintFlags):
    out: str | None = None
    """A folder for the result and its report. Fits and calls are kept there too, so that work can resume."""
    plot: str | None = None
    """Draw the main figure: FILE.svg, .png or .pdf."""
    force: bool | None = None
    """Write over files in --out that are not fairtrial's."""


def keywords(*groups: Any, **single: Any) -> dict[str, Any]:
    """The flags that were given, as keywords of the function of the same name."""
    given = {key: value for group in groups if group for key, value in dataclasses.asdict(group).items()} | single
    return {key: value for key, value in given.items() if value is not None and key not in PRINTING}
