"""The commands, and the way from a command line to one of them."""

import os
import re
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter

from fairtrial.cli import arena, audit, blind, compare, curve, demo, power, race, rank, report, run, split, sweep, synth
from fairtrial.cli.exit_status import DONE
from fairtrial.cli.help_page import HelpPage
from fairtrial.core.errors import InputError
from fairtrial.core.keywords import WITH_VALUES
from fairtrial.core.version import VERSION

app = App(
    name="fairtrial",
    help="Does method A really beat method B?\n\nTry fairtrial demo. For the flags of a command, add --help to it.",
    version=VERSION,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
)
_COMMANDS: dict[str, list[tuple[Any, str]]] = {
    "Start here": [
        (demo.demo, "--details --out"),
        (compare.compare, "--system --id --value --ref --metric --group --by --claim --margin --out"),
        (run.run, "--target --learners --metric --group --time --plan --claim --out"),
    ],
    "Other comparisons": [
        (rank.rank, "--system --dataset --value --lower-is-better --margin --plot --out"),
        (arena.arena, "--left --right --winner --group --covariate --out"),
        (race.race, "--systems --bounds --jobs --budget --margin --out"),
    ],
    "Plan and explain": [
        (power.power, "--effect --n --sd --accuracies --disagreement"),
        (curve.curve, "--target --learners --metric --group --goal --plot"),
        (sweep.sweep, "--target --learner --vary --metric --group --plot"),
        (synth.synth, "--out --rows --features --seed"),
    ],
    "Keep the test honest": [
        (split.split, "--out --target --group --time --shares --plan"),
        (audit.audit, "--target --group --time --clean"),
        (blind.blind, "--looks"),
    ],
    "Write it up": [(report.report, "--out --figure --brief")],
}
"""Under each heading of the help, the commands with the flags that their own help puts first."""


def _add_commands() -> None:
    for rank_of_group, (heading, commands) in enumerate(_COMMANDS.items()):
        group = Group(heading, sort_key=rank_of_group)
        for place, (command, flags) in enumerate(commands):
            app.command(command)
            added = command if isinstance(command, App) else app[command.__name__]
            added.group, added.sort_key, added.help_formatter = group, place, HelpPage(tuple(flags.split()))
    app["--help"].group = app["--version"].group = Group("About fairtrial", sort_key=len(_COMMANDS))


_add_commands()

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
