"""Running a command's function, printing its result and choosing the exit status."""

import contextlib
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from fairtrial.cli.flags import PrintFlags
from fairtrial.cli.progress import messages_shown, progress_display

if TYPE_CHECKING:
    from fairtrial.api.result import Result

DONE, NOT_ESTABLISHED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def finish(work: Callable[..., "Result"], output: PrintFlags | None, *, fits: bool = False) -> int:
    """A `work` that `fits` learners takes the progress callback."""
    output = output or PrintFlags()
    # Standard output is for the result alone, whatever a user's learner prints.
    with (
        progress_display(quiet=output.quiet or not fits) as progress,
        messages_shown(quiet=output.quiet),
        contextlib.redirect_stdout(sys.stderr),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".* failed on split", RuntimeWarning)
        result = work(progress=progress) if fits else work()
    print(result.to_json() if output.json else f"{result}\n", end="", flush=True)
    return _status(result)


def _status(result: "Result") -> int:
    for failure in result.failures:
        complain(f"{failure.learner} failed on split {failure.split}: {failure.error}")
    if result.failures:
        return BAD_INPUT
    if any(warning.leak for warning in result.warnings):
        return NOT_ESTABLISHED
    return DONE if all(claim.established for claim in result.claims) else NOT_ESTABLISHED


def complain(message: str) -> None:
    from fairtrial.views.text_layout import printable

    print(f"error: {printable(message)}", file=sys.stderr)
