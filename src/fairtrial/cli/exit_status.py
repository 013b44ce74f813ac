"""Running a command's function, printing its result and choosing the exit status."""

import contextlib
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from fairtrial.cli.flags import PrintFlags
from fairtrial.cli.progress import messages_shown
from fairtrial.cli.streams import note, show
from fairtrial.core.errors import FairtrialError, InputError, with_flags
from fairtrial.core.process import Terminated
from fairtrial.core.questions import Question

if TYPE_CHECKING:
    from fairtrial.api.result import Result

DONE, NOT_ESTABLISHED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

Display = Callable[[], contextlib.AbstractContextManager[object]]


def finish(work: Callable[..., "Result"], output: PrintFlags | None, *, display: Display | None = None) -> int:
    """With a `display`, the `work` takes the progress callback that it gives."""
    output = output or PrintFlags()
    # Standard output is for the result alone, whatever a user's learner prints.
    with (
        contextlib.nullcontext() if display is None or output.quiet else display() as progress,
        messages_shown(quiet=output.quiet),
        contextlib.redirect_stdout(sys.stderr),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".* failed on split", RuntimeWarning)
        try:
            result = work(progress=progress) if display else work()
        except SystemExit as error:
            # Its status would pass for a verdict.
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"{place.filename}, line {place.lineno}, called sys.exit({error.code!r}) before there was a result. "
                "A metric, a learner and the modules that they import must not end the program."
            ) from error
    show(result.to_json() if output.json else f"{result.to_text(details=output.details)}\n")
    return _status(result)


def status_of(command: Callable[[], int]) -> int:
    """The command's own status, or that of the error that stopped it."""
    try:
        return command()
    except Question as question:
        _complain(question.cause, *question.lines())
    except FairtrialError as error:
        _complain(with_flags(error))
    except KeyboardInterrupt as interrupt:
        note("interrupted")
        return interrupt.status if isinstance(interrupt, Terminated) else INTERRUPTED
    except MemoryError:
        _complain("There is not enough memory for this input. Use fewer --jobs, fewer rows, or a larger machine.")
    except OSError as error:
        place = error.filename or "A file or stream"
        _complain(f"{place} cannot be used: {error.strerror or error}. Check its name, its permissions and the disk.")
    return BAD_INPUT


def _status(result: "Result") -> int:
    from fairtrial.api.result import where_failed

    for failure in result.failures:
        _complain(f"{where_failed(failure)}: {failure.error}")
    if result.failures:
        return BAD_INPUT
    if any(warning.leak for warning in result.warnings):
        return NOT_ESTABLISHED
    return DONE if all(claim.established for claim in result.claims) else NOT_ESTABLISHED


def _complain(*lines: str) -> None:
    from fairtrial.views.text_layout import printable

    note("error: " + "\n".join(map(printable, lines)))
