"""`fairtrial.rank`."""

from collections.abc import Mapping
from typing import Any, Literal

from fairtrial.api.keywords import checks_keywords, parsed
from fairtrial.api.result import Result, result_of, stored
from fairtrial.core.judging import Adjustment
from fairtrial.core.options import Location, Names, RankOptions
from fairtrial.workflows.rank import rank_systems


@checks_keywords
def rank(
    scores: Any,
    *,
    system: Names | None = None,
    dataset: str | None = None,
    value: Names | None = None,
    by: str | None = None,
    group: str | None = None,
    ignore: Names | None = None,
    keep: Names | None = None,
    where: Names | Mapping[str, Any] | None = None,
    step: str | None = None,
    se: str | None = None,
    n: str | int | None = None,
    average: Literal["iqm"] | None = None,
    metrics: Names | None = None,
    lower: Names | None = None,
    higher: Names | None = None,
    lower_is_better: bool | None = None,
    drop_incomplete: bool | None = None,
    failed_last: bool | None = None,
    baseline: str | None = None,
    claim: Names | None = None,
    margin: float | None = None,
    alpha: float | None = 0.05,
    adjust: Adjustment | None = "holm",
    test: str | None = None,
    resamples: int | None = None,
    accept: Names | None = None,
    seed: int | None = 0,
    sheet: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
    out: Location | None = None,
    plot: Location | None = None,
    force: bool | None = None,
) -> Result:
    """Rank systems across many data sets.

    Args:
        scores: A frame or file with a row for each data set and a column for each system, a long table, results of
            `run`, or a list of any one of these. With `average`, also a mapping from each system to a matrix with a
            row for each run and a column for each task.
        system: The column of system names, or several columns that together name a system.
        dataset: The column of data set names.
        value: In a long table, the columns of scores. Seeds and folds are averaged.
        by: The column of kinds of data set, such as their domain or size. The ranking is repeated for each.
        group: The column of families of related data sets. Each family counts as one, with the mean of its scores.
        ignore: Columns that tell nothing, or systems to leave out.
        keep: Columns to compare although they do not look like the others.
        where: The rows to keep: "split=test", "status!=failed", a list of such, or a mapping from columns to values.
        step: The column of epochs or steps. The last of each run counts, and the figure draws the curves.
        se: The column of standard errors, which is then no system and no score. `compare` tests each data set with it.
        n: Likewise, the column of the numbers of items.
        average: "iqm" compares the interquartile mean over all runs and data sets, and speaks of these data sets
            alone. Their scores must be on one scale. Default: the ranks of each system's means.
        metrics: Which metrics of saved results to rank on, or what to call a table's scores.
        lower: The metrics or columns of scores that are better when lower. Default: as declared, or by the name.
        higher: Those that are better when higher.
        lower_is_better: The scores are errors or costs. Default: by the name of the scores.
        drop_incomplete: Leave out data sets on which a system has no score.
        failed_last: Rank a system last on a data set where it has no score, or where one of its repeats has none.
        baseline: Test only the pairs with this system. Default: all pairs.
        claim: "new > old" (is better), "new >= old" (is no worse, within `margin`), "new ~ old" (is equivalent) or
            "new > 0.8" (is better than a value). See `Result.require`.
        margin: The largest difference in the primary metric that would not matter.
        alpha: The accepted chance of a false verdict.
        adjust: How p-values allow for many pairs.
        test: "wilcoxon" (the default), "nemenyi", "sign", "t" or "permutation".
        resamples: For the permutation test and the Bayesian signed-rank test.
        accept: Doubts to waive, which the result records. They are the codes of warnings, such as "summary-row".
        seed: Fixes all randomness.
        sheet: A workbook's sheet, by name or position. Default: the first.
        header: Whether a file's first row names the columns. Normally recognised.
        delimiter: One character, or "tab" or "space". Normally recognised.
        decimal: The decimal mark. Normally recognised.
        dates: The order of day and month in dates such as 01/02/2024.
        encoding: Such as "utf-8", "utf-16" or "cp1252". Normally recognised.
        out: A folder for the result and its report.
        plot: A file for the main figure: .svg, .png or .pdf.
        force: Write over files in `out` that are not fairtrial's.

    Returns:
        Each system's mean rank or interquartile mean, and a verdict on each pair.

    Examples:
        >>> old = [0.70, 0.81, 0.64, 0.90, 0.55, 0.77]
        >>> new = [0.72, 0.85, 0.65, 0.93, 0.60, 0.83]
        >>> rank({"old": old, "new": new}).best
        ('new',)
    """
    options = parsed(RankOptions, locals())
    sources = list(map(stored, scores)) if isinstance(scores, list | tuple) else stored(scores)
    return result_of(rank_systems(sources, options))
