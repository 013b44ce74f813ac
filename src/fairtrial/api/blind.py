"""`fairtrial.blind`."""

from typing import Literal

from fairtrial.api.experiments import declared_experiment
from fairtrial.api.keywords import checks_keywords
from fairtrial.api.result import Result
from fairtrial.core.errors import InputError, choose
from fairtrial.core.options import (
    Location,
)
from fairtrial.workflows.blind import declare, ledger_record, seal
from fairtrial.workflows.write_out import Outcome, with_kinds


@checks_keywords
def blind(
    action: Literal["seal", "declare", "log"],
    file: Location,
    *,
    looks: int | None = None,
) -> Result:
    """Keep a test set blind, and count the looks at it.

    This keeps honest people honest. It is no access control.

    Args:
        action: Seal a test file, declare the hypothesis of an experiment file, or show a file's log.
        file: The test file or the experiment file. Its ledger lies beside it.
        looks: When sealing, how often the file may be scored. Default: no limit.

    Returns:
        What the ledger holds.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     answers = pathlib.Path(folder, "answers.txt")
        ...     _ = answers.write_text("yes no yes")
        ...     result = blind("seal", answers, looks=3)
        >>> result.to_dict()["data"]["seal"]["budget"]
        3
    """
    chosen = choose(action, ("seal", "declare", "log"), "blind has no action")
    if chosen == "seal":
        seal(file, looks)
    elif looks is not None:
        raise InputError("--looks is set when a file is sealed. Leave it out here.")
    elif chosen == "declare":
        declare(file, declared_experiment(file))
    return Result(Outcome(with_kinds(ledger_record(chosen, file))))
