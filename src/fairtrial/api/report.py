"""`fairtrial.report`."""

from pathlib import Path

from fairtrial.api.keywords import checks_keywords
from fairtrial.api.result import Result, stored
from fairtrial.core.options import Location
from fairtrial.workflows.report import write_report


@checks_keywords
def report(
    result: Result | Location,
    *,
    out: Location,
    figure: str | None = None,
    details: bool | None = None,
    brief: bool | None = None,
    force: bool | None = None,
) -> Path:
    """Turn a result into a report, a table or a figure.

    Args:
        result: A result, a folder that `out` wrote, or a file of its JSON.
        out: A report (.html, .md, .tex, .csv, .bib) or a figure (.svg, .png, .pdf).
        figure: Which figure, such as "scores", "differences" or "roc". Default: the main one.
        details: Add the tables of every pair, of the splits' scores and of the settings chosen.
        brief: Write Markdown of at most 40 lines for a pull request: the verdict, one table and the worst changes.
        force: Write over a file that is not fairtrial's.

    Returns:
        The path that was written.

    Examples:
        >>> import fairtrial, tempfile
        >>> result = fairtrial.compare({"old": [0, 1, 0, 0], "new": [1, 1, 0, 1]})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     report(result, out=f"{folder}/table.tex").name
        'table.tex'
    """
    write_report(stored(result), out, figure, details=bool(details), in_brief=bool(brief), force=bool(force))
    return Path(out)
