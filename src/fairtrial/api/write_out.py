"""What every function does with `out` and `plot`: check them before the work, and write them after it."""

import dataclasses
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fairtrial.api.result import Result
from fairtrial.core.command_line import COMMAND
from fairtrial.core.record import Record
from fairtrial.store.atomic import check_writable
from fairtrial.store.results import check_folder
from fairtrial.views.render.endings import figure_format


def check_outputs(options: Mapping[str, Any], inputs: Iterable[object]) -> None:
    sources = list(inputs)
    if "out" in options:
        check_folder(options["out"], sources)
    if "plot" in options:
        figure_format(options["plot"])
    for key in options.keys() & {"plot", "save_model"}:
        check_writable(options[key], sources)


def deliver(record: Record, options: Mapping[str, Any], predictions: Callable[[], Any] | None = None) -> Result:
    result = Result(dataclasses.replace(record, command=COMMAND.get()) if "out" in options else record, predictions)
    if "out" in options:
        result.save(options["out"])
    if "plot" in options:
        result.plot(options["plot"])
    for failure in record.failures:
        warnings.warn(
            f"{failure.learner} failed on split {failure.split}: {failure.error}", RuntimeWarning, stacklevel=3
        )
    return result
