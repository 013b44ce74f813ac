"""`fairtrial.audit`."""

from typing import Any, Literal

from fairtrial.api.keywords import checks_keywords, parsed
from fairtrial.api.result import Result
from fairtrial.core.options import (
    Location,
    Names,
    RowOptions,
)
from fairtrial.workflows.audit import audit_files
from fairtrial.workflows.write_out import Outcome, with_kinds


@checks_keywords
def audit(
    train: Any,
    test: Any = None,
    *,
    target: str | int | None = None,
    task: Literal["classification", "regression"] | None = None,
    group: str | int | None = None,
    group_pattern: str | None = None,
    time: str | int | None = None,
    ignore: Names | None = None,
    format: Literal["table", "lines"] | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
    clean: Location | None = None,
    force: bool | None = None,
) -> Result:
    """Look for leaks in one table or file of lines, or between a training and a test set.

    Args:
        train: A path, a frame, or a list of lines.
        test: The test set, in the same form.
        target: The column to predict.
        task: Inferred from the target if not given.
        group: A column whose rows belong together. For splitting lines of text: FILE or FILE:N.
        group_pattern: A regular expression whose first capture in `group` is the group.
        time: A column of dates or numbers.
        ignore: Columns that are no features.
        format: Normally recognised.
        sheet: A workbook's sheet, by name or position. Default: the first.
        header: Whether a file's first row names the columns. Normally recognised.
        delimiter: One character, or "tab" or "space". Normally recognised.
        decimal: The decimal mark. Normally recognised.
        dates: The order of day and month in dates such as 01/02/2024.
        encoding: Such as "utf-8", "utf-16" or "cp1252". Normally recognised.
        clean: A file for the test set without the items that the training set has.
        force: Write over a file of that name that holds anything else.

    Returns:
        A result whose `warnings` are the findings, each with `leak` and `count`.

    Examples:
        >>> result = audit(["The cat sat.", "It rained."], ["the cat sat", "Dogs bark."])
        >>> [(finding.code, finding.count) for finding in result.warnings]
        [('test-overlap', 1)]
    """
    record = audit_files(train, test, parsed(RowOptions, locals()), clean, force=bool(force))
    return Result(Outcome(with_kinds(record)))
