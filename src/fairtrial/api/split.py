"""`fairtrial.split`."""

from collections.abc import Sequence
from typing import Any, Literal

from fairtrial.api.keywords import PlanLike, checks_keywords, parsed
from fairtrial.api.result import Result
from fairtrial.core.options import (
    Location,
    Names,
    SplitOptions,
)
from fairtrial.workflows.split import split_files
from fairtrial.workflows.write_out import Outcome, with_kinds


@checks_keywords
def split(
    data: Any,
    *,
    target: str | int | None = None,
    task: Literal["classification", "regression"] | None = None,
    group: str | int | None = None,
    group_pattern: str | None = None,
    time: str | int | None = None,
    gap: float | None = None,
    window: float | None = None,
    ignore: Names | None = None,
    format: Literal["table", "lines"] | None = None,
    out: Location | None = None,
    shares: str | Sequence[float] | None = "70/15/15",
    plan: PlanLike | None = None,
    looks: int | None = None,
    accept: Names | None = None,
    seed: int | None = 0,
    force: bool | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
) -> Result:
    """Write train, dev and test files, and seal the test file; or with `plan`, write the folds of that plan.

    Args:
        data: A path, a frame, a list of lines, or a list of paths to parallel text files.
        target: The column to predict.
        task: Inferred from the target if not given.
        group: A column whose rows belong together. For splitting lines of text: FILE or FILE:N.
        group_pattern: A regular expression whose first capture in `group` is the group.
        time: A column of dates or numbers.
        gap: With `plan` and `time`, how much time before each test block is not trained on.
        window: With `plan` and `time`, the longest stretch of time to train on.
        ignore: Columns that are no features.
        format: Normally recognised.
        out: The folder to write to. It must be given.
        shares: Of train, dev and test, or of train and test.
        plan: Any plan of `run`, such as "5x5". Its splits are written to folds.csv, in place of the parts.
        looks: How often the test file may be scored. Default: no limit.
        accept: "possible-groups" or "time-order": split at random although the table shows groups or time.
        seed: Fixes all randomness.
        force: Overwrite parts that are already there, and remove a dev part of an earlier split.
        sheet: A workbook's sheet, by name or position. Default: the first.
        header: Whether a file's first row names the columns. Normally recognised.
        delimiter: One character, or "tab" or "space". Normally recognised.
        decimal: The decimal mark. Normally recognised.
        dates: The order of day and month in dates such as 01/02/2024.
        encoding: Such as "utf-8", "utf-16" or "cp1252". Normally recognised.

    Returns:
        A result that names the files and counts their rows.

    Examples:
        >>> import tempfile
        >>> lines = [f"sentence {number}" for number in range(100)]
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     result = split(lines, out=folder, shares=[80, 20])
        >>> [part["rows"] for part in result.to_dict()["data"]["parts"]]
        [80, 20]
    """
    return Result(Outcome(with_kinds(split_files(data, parsed(SplitOptions, locals())))))
