"""The commands, and the way from a command line to one of them."""

import os
import re
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from fairtrial.cli import arena, audit, blind, compare, curve, demo, power, race, rank, report, run, split, sweep, synth
from fairtrial.cli.exit_status import DONE
from fairtrial.core.errors import InputError
from fairtrial.core.keywords import WITH_VALUES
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
    arena.arena,
    race.race,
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


_READ = {"ref", "dev-data", "test-data", "cost"}
_COLUMN_OR_FILE = {"group", "time", "by", "weight"}
_WRITTEN = {"out", "plot", "clean", "save-model"}


def dispatch(arguments: Sequence[str]) -> int:
    tokens = [re.sub(r"^--[\w-]+", lambda flag: flag[0].lower(), token) for token in arguments]
    try:
        command, bound, _ = app.parse_args(_with_hyphens_settled(tokens), exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise InputError(f"{' '.join(str(error).split())} See --help.") from None
    try:
        return int(command(*bound.args, **bound.kwargs) or DONE)
    except SystemExit as error:
        # Rich, which prints the help, exits when a reader such as `head` has seen enough.
        if isinstance(error.__context__, BrokenPipeError):
            return DONE
        raise


def _with_hyphens_settled(tokens: Sequence[str]) -> list[str]:
    """The parser would take a lone hyphen for a flag. It is standard input where a file is read, and else itself."""
    settled: list[str] = []
    for token in tokens:
        if token != "-" or not settled:
            settled.append(token)
            continue
        flag = settled[-1].removeprefix("--") if settled[-1].startswith("--") else None
        if flag in _WRITTEN:
            raise InputError(f"--{flag} cannot write to standard output. Give it a name, or pass --json.")
        reads = flag in _READ or (flag in _COLUMN_OR_FILE and settled[0] in ("compare", "split", "audit"))
        if flag in WITH_VALUES and not reads:
            settled[-1] += "=-"
        else:
            settled.append("/dev/stdin" if os.name == "posix" else token)
    return settled
