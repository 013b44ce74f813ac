"""Standard output and standard error, either of which may be closed, full or written to by a user's code."""

import contextlib
import os
import sys
from collections.abc import Iterator

from fairtrial.core.errors import InputError


def show(text: str) -> None:
    """Print the result."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. The exit status is still that of the result.
        pass
    except OSError as error:
        raise InputError(
            f"Standard output cannot be written: {error.strerror}. Free some space, or send it elsewhere."
        ) from error


def note(line: str) -> None:
    """Print on standard error. A line that cannot be written there must not change the exit status."""
    with contextlib.suppress(OSError):
        print(line, file=sys.stderr, flush=True)


@contextlib.contextmanager
def output_kept_apart() -> Iterator[None]:
    """Only `sys.stdout` reaches standard output, and only meanwhile. It is for a process that ends afterwards.

    Compiled code and child processes write to descriptor 1, some as late as the exit, so that is never given back.
    """
    # A descriptor that the shell has closed would go to the next file that is opened.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    sys.stderr = sys.stderr or os.fdopen(2, "w")
    output = os.fdopen(os.dup(1), "w", encoding=(sys.stdout or sys.stderr).encoding, errors="backslashreplace")
    os.dup2(2, 1)
    before, sys.stdout = sys.stdout, output
    try:
        yield
    finally:
        sys.stdout = sys.stderr
        with contextlib.suppress(OSError):
            output.close()
        try:
            (before or sys.stderr).flush()
            sys.stderr.flush()
        except OSError:
            # Python would try again at its exit, and then give the status 120.
            os.dup2(spare, 1)
            os.dup2(spare, 2)
