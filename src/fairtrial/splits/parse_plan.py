"""The text of `--plan`."""

import re

from fairtrial.core.errors import InputError
from fairtrial.core.plan import Plan

DEFAULT = Plan("folds", repeats=5, folds=5)
DEFAULT_IN_TIME = Plan("folds", folds=6)

_SHARE = r"(\d*\.?\d+)"


def parse_plan(text: str | int) -> Plan:
    spelled = str(text).strip().lower().replace("×", "x")
    if spelled == "loo":
        return Plan("loo")
    if match := re.fullmatch(r"(?:(\d+)x)?(\d+)", spelled):
        repeats, folds = int(match[1] or 1), int(match[2])
        if repeats < 1 or folds < 2:
            raise InputError(f"--plan {text} needs at least 1 repeat and 2 folds. The default is 5x5.")
        return Plan("folds", repeats=repeats, folds=folds)
    if match := re.fullmatch(rf"(?:holdout|subsample:(\d+))(?::{_SHARE})?", spelled):
        repeats, share = int(match[1] or 1), float(match[2] or 0.2)
        if repeats < 1 or not 0 < share < 1:
            raise InputError(
                f"--plan {text} needs at least 1 split and a test share between 0 and 1, "
                "as in holdout:0.2 or subsample:100:0.1."
            )
        return Plan("subsample", repeats=repeats, test_share=share)
    raise InputError(
        f'--plan "{text}" is not a plan. Write 5x5 (repeats x folds), 10, loo, holdout:0.2, '
        "subsample:100:0.1 (times : test share), groups, column:NAME or file:PATH."
    )
