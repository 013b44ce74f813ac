"""`fairtrial.curve`."""

from collections.abc import Sequence
from typing import Any, Literal

from fairtrial.api.experiments import experiment_of
from fairtrial.api.keywords import Column, Metrics, PlanLike, checks_keywords_beside_run, parsed
from fairtrial.api.result import Result, result_of
from fairtrial.core.judging import Adjustment
from fairtrial.core.options import (
    CurveOptions,
    Location,
    Names,
    Progress,
)
from fairtrial.workflows.curve import learning_curves


@checks_keywords_beside_run
def curve(
    X: Any,
    y: Any = None,
    *,
    sizes: str | Sequence[int] | None = None,
    goal: float | None = None,
    over: Literal["rows", "steps"] | None = "rows",
    target: Column | None = None,
    task: Literal["classification", "regression", "structured"] | None = None,
    group: Column | None = None,
    group_pattern: str | None = None,
    time: Column | None = None,
    gap: float | None = None,
    window: float | None = None,
    ignore: Names | None = None,
    keep: Names | None = None,
    categorical: Names | None = None,
    learners: Any = None,
    plan: PlanLike | None = None,
    budget: int | None = None,
    fit_weight: Column | None = None,
    dev_data: Any = None,
    test_data: Any = None,
    jobs: int | None = None,
    scheduler: Any = None,
    timeout: float | None = None,
    metrics: Metrics | None = None,
    lower: Names | None = None,
    higher: Names | None = None,
    lower_is_better: bool | None = None,
    positive: object = None,
    weight: Column | None = None,
    cost: Any = None,
    threshold: float | Literal["cost", "tuned"] | None = None,
    override: bool | None = None,
    baseline: str | None = None,
    claim: Names | None = None,
    margin: float | None = None,
    alpha: float | None = None,
    adjust: Adjustment | None = None,
    test: str | None = None,
    resamples: int | None = None,
    accept: Names | None = None,
    seed: int | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
    out: Location | None = None,
    plot: Location | None = None,
    force: bool | None = None,
    progress: Progress | None = None,
) -> Result:
    """Score against training size: would more data help, and how much would it take?

    A keyword that is None takes its value from the experiment file, if there is one, and else its default.

    Args:
        X: A path, a pandas or Polars frame, an array, a sparse matrix, or an experiment file.
        y: The target of each row, in place of `target`. A frame or a matrix holds several labels or numbers. With
            learners and metric functions of your own, it may hold any objects.
        sizes: Training sizes, or numbers of steps. Default: six sizes, up to all rows.
        goal: A score to reach. Without it, the goal is to come within `margin` of the plateau.
        over: What grows: the training rows, or the rounds of training.
        target: The column to predict: a name, a position from 1, or "last". Several labels or numbers are a list of
            names, or "a,b,c".
        task: Inferred from the target if not given. "structured" passes it on untouched, whatever it holds.
        group: A column, such as a patient, whose rows are never parted; or each row's group.
        group_pattern: A regular expression whose first capture in `group` is the group.
        time: A column of dates or numbers, or each row's time. Training uses the past only.
        gap: With `time`, how much time before each test block is not trained on: days, or the column's units.
        window: With `time`, the longest stretch of time to train on. Default: all of the past.
        ignore: Columns to leave out.
        keep: Columns to use although they look like ids.
        categorical: Columns to read as categories, whatever they hold.
        learners: Built-in names such as "knn:k=1", estimators, `Tuned` estimators or functions: in a list, or in a
            mapping from their names. Default: baseline, linear, forest and boosting.
        plan: "5x5" (repeats x folds), 10, "loo", "holdout:0.2", "subsample:100:0.1", "groups" (leave one out),
            "column:NAME" or "file:PATH". Also a scikit-learn splitter, or a list of (train, test) positions.
            Default: "5x5", or "2x5" from 20,000 rows.
        budget: How many candidates each tuned learner tries.
        fit_weight: A column of how much each row counts in fitting, or each row's weight.
        dev_data: A table or a pair (X, y) to tune on. It needs `test_data`.
        test_data: A table or a pair (X, y) to score on once, in place of a plan.
        jobs: Worker processes. Default: all cores.
        scheduler: A Dask client, or the address of a scheduler, to run the fits on.
        timeout: Seconds that one learner may take on one split.
        metrics: Names, scikit-learn's scorers, or functions of (truth, predicted). The first is primary.
            Default: by the task.
        lower: The metrics or columns of scores that are better when lower. Default: as declared, or by the name.
        higher: Those that are better when higher.
        lower_is_better: All scores and metric functions of your own are better when lower.
        positive: The class that F1, precision and recall are about. Default: the rarer of two.
        weight: A column of how much each row counts in the scores, or each row's weight.
        cost: The price of each mistake: a file, a frame, or `{true: {predicted: cost}}`.
        threshold: The probability from which the positive class is predicted; or "cost" for the cheapest decision
            under `cost`; or "tuned" to choose it inside each training part. Default: each learner's own decision.
        override: Score against a sealed file although its looks are spent. The ledger records it.
        baseline: Test only the pairs with this system. Default: all pairs.
        claim: "new > old" (is better), "new >= old" (is no worse, within `margin`), "new ~ old" (is equivalent) or
            "new > 0.8" (is better than a value). See `Result.require`.
        margin: The largest difference in the primary metric that would not matter.
        alpha: The accepted chance of a false verdict. Default: 0.05.
        adjust: How p-values allow for many pairs. Default: "holm".
        test: Such as "corrected-t" or "5x2". Default: the test that suits the plan.
        resamples: For the bootstrap and the permutation test. Default: 10,000, or 1,000 for a function of your own.
        accept: Doubts to waive, which the result records. They are the codes of warnings, such as "summary-row".
        seed: Fixes all randomness. Default: 0.
        sheet: A workbook's sheet, by name or position. Default: the first.
        header: Whether a file's first row names the columns. Normally recognised.
        delimiter: One character, or "tab" or "space". Normally recognised.
        decimal: The decimal mark. Normally recognised.
        dates: The order of day and month in dates such as 01/02/2024.
        encoding: Such as "utf-8", "utf-16" or "cp1252". Normally recognised.
        out: A folder for the result and its report. Fits are kept there too, so that a run can resume.
        plot: A file for the main figure: .svg, .png or .pdf.
        force: Write over files in `out` that are not fairtrial's.
        progress: A function to call with the fits done and the fits in all.

    Returns:
        The comparison at the largest size. Its `to_frame("points")` has the curves.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> result = curve(X, y, learners="knn:k=1", sizes=[6, 30, 120])
        >>> result.to_frame("points")["size"].tolist()
        [6, 30, 120]
    """
    keywords = locals()
    return result_of(learning_curves(experiment_of(keywords), parsed(CurveOptions, keywords)))
