"""`fairtrial.arena`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from fairtrial.api.keywords import checks_keywords, parsed
from fairtrial.api.result import Result, result_of
from fairtrial.core.judging import Adjustment
from fairtrial.core.options import ArenaOptions, Location, Names
from fairtrial.workflows.arena import judge_battles


@checks_keywords
def arena(
    battles: Any,
    *,
    left: str | None = None,
    right: str | None = None,
    winner: str | None = None,
    group: Names | None = None,
    by: str | None = None,
    weight: str | None = None,
    covariate: Names | None = None,
    ignore: Names | None = None,
    where: Names | Mapping[str, Any] | None = None,
    votes: str | Sequence[object] | None = None,
    missing: Literal["refuse", "drop"] | None = "refuse",
    baseline: str | None = None,
    claim: Names | None = None,
    margin: float | None = None,
    alpha: float | None = 0.05,
    adjust: Adjustment | None = "holm",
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
    """Rank systems by votes on which of two outputs is better.

    Args:
        battles: A file, a frame or records, with two systems and a winner in each row.
        left: The column of the system that was shown first, or its name if no column holds it. Normally recognised.
        right: The column of the other system.
        winner: The column that says who won: "left", "model_a", "A", a system's name, "tie", or a number from 0 to 1
            for the right side. Normally recognised.
        group: The column of prompts or voters, whose battles are not independent, or a list of both. Normally found.
        by: The column of topics or languages. The comparison is repeated for each.
        weight: The column that says how many battles a row stands for.
        covariate: What to allow for: "position", a column of differences between the sides, or what two columns such
            as length_a and length_b share in their names. Of two columns of text, their lengths count.
        ignore: Systems whose battles are left out, or columns that tell nothing.
        where: The rows to keep: "split=test", "status!=failed", a list of such, or a mapping from columns to values.
        votes: How the winner's column spells a win of the left side, of the right side and a tie, as in "1,2,0".
        missing: For battles without a winner: "refuse" (the default), or "drop" them.
        baseline: Test only the pairs with this system. Default: all pairs.
        claim: "new > old" (is better), "new >= old" (is no worse, within `margin`) or "new ~ old" (is equivalent).
        margin: The largest difference in strength that would not matter. 0.2 is a chance of 55%, or 35 Elo points.
        alpha: The accepted chance of a false verdict.
        adjust: How p-values allow for many pairs.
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
        Each system's Bradley-Terry strength, and for each pair the chance of a win and a verdict.

    Examples:
        >>> votes = {"left": ["old", "new"] * 20, "right": ["new", "old"] * 20, "winner": ["new"] * 30 + ["old"] * 10}
        >>> pair = arena(votes).pair("new", "old")
        >>> pair.verdict, round(pair.chance, 2)
        ('better', 0.75)
    """
    return result_of(judge_battles(battles, parsed(ArenaOptions, locals())))
