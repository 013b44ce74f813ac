"""`fairtrial demo`."""

import functools

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import OutputFlags, keywords
from fairtrial.cli.progress import fit_display


def demo(*, output: OutputFlags | None = None) -> int:
    """Run a real comparison on data that ships with scikit-learn.

    Example: fairtrial demo
    """
    return finish(functools.partial(fairtrial.demo, **keywords(output)), output, display=fit_display)
