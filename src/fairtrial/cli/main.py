"""The `fairtrial` process. The commands are imported late, so that Ctrl-C is understood from the start."""

import signal
import sys
from collections.abc import Sequence


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line, and give its exit status."""
    import functools
    import shlex

    from fairtrial.cli.commands import dispatch
    from fairtrial.cli.exit_status import status_of
    from fairtrial.core.process import COMMAND

    typed = COMMAND.set(shlex.join(["fairtrial", *arguments]))
    try:
        return status_of(functools.partial(dispatch, arguments))
    finally:
        COMMAND.reset(typed)


def main() -> None:
    interrupts: list[int] = []

    def interrupt(number: int, _: object) -> None:
        # Noted, because an extension that is being imported turns the interrupt into an error of its own.
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        status = _in_own_process(sys.argv[1:])
    except BaseException:
        import traceback

        from fairtrial.cli.exit_status import BAD_INPUT, INTERRUPTED
        from fairtrial.cli.streams import note

        # Python's own status for an unforeseen error is 1, which a gate would read as a verdict.
        status = INTERRUPTED if interrupts else BAD_INPUT
        note("interrupted" if interrupts else traceback.format_exc().rstrip())
    from fairtrial.core.process import exit_despite_calls

    exit_despite_calls(status)
    sys.exit(status)


def _in_own_process(arguments: Sequence[str]) -> int:
    import faulthandler
    import gc

    from fairtrial.cli.streams import output_kept_apart
    from fairtrial.core.process import collect_seldom
    from fairtrial.core.user_code import IMPORTED

    keeps_records = bool({"compare", "arena"} & set(arguments[:1]))
    collect_seldom(keeps_records=keeps_records)
    with output_kept_apart():
        faulthandler.enable(all_threads=False)
        status = execute(arguments)
    if keeps_records and not IMPORTED:
        # Python's last search for garbage takes a tenth of such a command. Only users' code may leave a file to flush.
        gc.freeze()
    return status
