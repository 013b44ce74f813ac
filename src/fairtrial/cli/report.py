"""`fairtrial report`."""

import json
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import DONE
from fairtrial.cli.flags import OUTPUT, PrintFlags
from fairtrial.cli.streams import show
from fairtrial.core.errors import InputError


def report(
    result: str,
    /,
    *,
    out: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    figure: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    brief: Annotated[bool | None, Parameter(group=OUTPUT)] = None,
    force: Annotated[bool | None, Parameter(group=OUTPUT)] = None,
    output: PrintFlags | None = None,
) -> int:
    """Turn a stored result into a report, a table or a figure.

    Example: fairtrial report results --out table.tex

    Parameters
    ----------
    result
        A folder that --out wrote, or a file of --json output.
    out
        A report (.html, .md, .tex, .csv, .bib) or a figure (.svg, .png, .pdf). Default: print the result again.
    figure
        Which figure, such as scores, differences, roc or critical-difference. Default: the main one.
    brief
        Markdown of at most 40 lines, for a pull request: the verdict, one table and the worst changes.
    force
        Write over a file that is not fairtrial's.
    """
    output = output or PrintFlags()
    if out is None:
        if figure is not None:
            raise InputError("--figure needs a file to draw into. Add --out FILE.svg, .png or .pdf.")
        stored = fairtrial.load(result)
        if brief and (output.json or output.details):
            raise InputError("--brief prints short Markdown. Leave out --json and --details.")
        text = stored.to_markdown() if brief else f"{stored.to_text(details=output.details)}\n"
        show(stored.to_json() if output.json else text)
        return DONE
    path = fairtrial.report(result, out=out, figure=figure, details=output.details, brief=brief, force=force)
    line = json.dumps({"path": str(path)}) if output.json else f"Wrote {path}."
    show(f"{line}\n")
    return DONE
