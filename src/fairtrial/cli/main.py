"""The `fairtrial` command."""

import io
import os
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from fairtrial.cli import audit, blind, compare, curve, demo, power, rank, report, run, split, sweep, synth
from fairtrial.cli.exit_status import BAD_INPUT, DONE, INTERRUPTED, complain
from fairtrial.core.command_line import COMMAND
from fairtrial.core.errors import FairtrialError, with_flags
from fairtrial.core.gc_threshold import collect_seldom
from fairtrial.core.version import VERSION

app = App(
    name="fairtrial",
    help="Does method A really beat method B?",
    version=VERSION,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
)
_COMMANDS: list[Any] = [
    demo.demo,
    run.run,
    compare.compare,
    rank.rank,
    curve.curve,
    sweep.sweep,
    power.power,
    synth.synth,
    split.split,
    audit.audit,
    report.report,
]
for _place, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_place)
app.command(blind.blind)


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status."""
    tokens = [re.sub(r"^--[\w-]+", lambda flag: flag[0].lower(), token) for token in arguments]
    # A lone hyphen is standard input, which the parser would take for a flag.
    tokens = ["/dev/stdin" if token == "-" and os.name == "posix" else token for token in tokens]
    typed = COMMAND.set(shlex.join(["fairtrial", *arguments]))
    try:
        command, bound, _ = app.parse_args(tokens, exit_on_error=False, print_error=False)
        return int(command(*bound.args, **bound.kwargs) or DONE)
    except CycloptsError as error:
        complain(f"{' '.join(str(error).split())} See --help.")
    except FairtrialError as error:
        complain(with_flags(error))
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED
    except MemoryError:
        complain("There is not enough memory for this input. Use fewer --jobs, fewer rows, or a larger machine.")
    finally:
        COMMAND.reset(typed)
    return BAD_INPUT


def main() -> None:
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(execute(sys.argv[1:]))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
