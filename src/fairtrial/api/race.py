"""`fairtrial.race`."""

from collections.abc import Mapping
from typing import Any, Literal

from fairtrial.api.keywords import Column, Metrics, checks_keywords, parsed
from fairtrial.api.result import Result, result_of
from fairtrial.core.options import Location, Names, RaceOptions, RaceProgress
from fairtrial.workflows.race import hold_race


@checks_keywords
def race(
    systems: Any,
    items: Any = None,
    *,
    bounds: tuple[float, float] | str | None = None,
    budget: int | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    progress: RaceProgress | None = None,
    lower: Names | None = None,
    higher: Names | None = None,
    lower_is_better: bool | None = None,
    claim: Names | None = None,
    margin: float | None = None,
    alpha: float | None = 0.05,
    accept: Names | None = None,
    seed: int | None = 0,
    reference: Any = None,
    group: Column | None = None,
    system: str | None = None,
    id: Names | None = None,
    value: Names | None = None,
    ignore: Names | None = None,
    keep: Names | None = None,
    where: Names | Mapping[str, Any] | None = None,
    samples: bool | None = None,
    missing: Literal["refuse", "drop", "zero"] | None = None,
    metrics: Metrics | None = None,
    normalize: Literal["none", "case", "punctuation", "squad", "stem"] | None = None,
    filter: str | None = None,
    format: str | None = None,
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
    """Evaluate systems item by item, drop those that fall behind, and stop as soon as the answer is known.

    Args:
        systems: A mapping of names to functions, plain or async, from one item to its score. Without `items`, finished
            scores in any form that `compare` takes, on which the race is replayed.
        items: A list, a frame, or a file of JSON lines, of a table or of plain lines. Records come as dicts.
        bounds: The least and the most that an item can score. Default: (0, 1).
        budget: The most calls to make, for all systems together.
        jobs: How many calls may be under way at once, each in a thread. Default: 1. It changes no result.
        timeout: The seconds after which a call is given up and tried again. Each call then runs in a thread.
        progress: Called with the number of calls so far and the names of the systems that are left.
        lower: The column of scores, if it is better when lower.
        higher: The column of scores, if it is better when higher.
        lower_is_better: The scores are errors or costs.
        claim: "new > old" (is better), "new >= old" (is no worse, within `margin`), "new ~ old" (is equivalent) or
            "new > 0.8" (is better than a value). The race stops once all are established or ruled out.
        margin: The largest difference that would not matter. The race stops once all that are left lie within it.
        alpha: The accepted chance of dropping the best system, and that of a false verdict.
        accept: Doubts to waive, which the result records. "changed-function" uses stored scores although their
            function has changed, and in a replay "summary-row" keeps every row.
        seed: Fixes the order of the items.
        reference: In a replay, the true answers, as in `compare`.
        group: In a replay, each item's document or speaker, as in `compare`. Whole groups are then raced.
        system: In a replay of a long table, the column of system names.
        id: In a replay, the columns that identify an item.
        value: In a replay, the column of outputs or scores.
        ignore: In a replay, columns that tell nothing, or systems to leave out.
        keep: In a replay, columns to compare although they do not look like the others.
        where: In a replay, the rows to keep, as in "split=test".
        samples: In a replay, rows with one id are attempts at one item.
        missing: In a replay, for items that a system lacks: "refuse" (the default), "drop" or "zero".
        metrics: In a replay, the metric. It must be a mean of per-item scores.
        normalize: In a replay, how text is normalised.
        filter: In a replay, one filter of lm-evaluation-harness logs.
        format: Of a file of items: "jsonl", "table" or "lines". In a replay, as in `compare`. Normally recognised.
        sheet: A workbook's sheet, by name or position. Default: the first.
        header: Whether a file's first row names the columns. Normally recognised.
        delimiter: One character, or "tab" or "space". Normally recognised.
        decimal: The decimal mark. Normally recognised.
        dates: The order of day and month in dates such as 01/02/2024.
        encoding: Such as "utf-8", "utf-16" or "cp1252". Normally recognised.
        out: A folder for the result, its report, and each score as it arrives. A race goes on from the scores there.
        plot: A file for the main figure: .svg, .png or .pdf.
        force: Write over files in `out` that are not fairtrial's.

    Returns:
        The systems that are left, each system's score, and the calls that were made and saved.

    Examples:
        >>> result = race({"old": lambda item: item % 4 == 0, "new": lambda item: item % 8 != 1}, range(1000))
        >>> result.best
        ('new',)
        >>> result.to_dict()["calls_saved"] > 1800
        True
    """
    return result_of(hold_race(systems, items, parsed(RaceOptions, locals())))
