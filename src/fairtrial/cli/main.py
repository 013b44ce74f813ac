"""The `fairtrial` command."""

import io
import os
import re
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from fairtrial.cli import compare, rank, run
from fairtrial.cli.finishing import BAD_INPUT, DONE, INTERRUPTED, complain
from fairtrial.core.errors import FairtrialError
from fairtrial.core.version import VERSION

app = App(
    name="fairtrial",
    help="Does method A really beat method B?",
    version=VERSION,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
)
for command in (run.demo, run.run, compare.compare, rank.rank):
    app.command(command)


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status."""
    tokens = [re.sub(r"^--[\w-]+", lambda flag: flag[0].lower(), token) for token in arguments]
    # A lone hyphen is standard input, which the parser would take for a flag.
    tokens = ["/dev/stdin" if token == "-" and os.name == "posix" else token for token in tokens]
    try:
        command, bound, _ = app.parse_args(tokens, exit_on_error=False, print_error=False)
        return int(command(*bound.args, **bound.kwargs) or DONE)
    except CycloptsError as error:
        complain(f"{' '.join(str(error).split())} See --help.")
    except FairtrialError as error:
        complain(str(error))
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED
    return BAD_INPUT


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(execute(sys.argv[1:]))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
