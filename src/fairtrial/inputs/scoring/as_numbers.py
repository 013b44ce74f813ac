"""Outputs as numbers: one for each item, or a row of them, or risks beside a time and its event."""

import math
import re
from collections.abc import Sequence

import numpy as np

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.errors import CellError, InputError, choose
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputRoles
from fairtrial.core.predictions import Items
from fairtrial.core.spelling import label_text
from fairtrial.core.wording import counted, listing
from fairtrial.files.values.cells import Cells, blank
from fairtrial.metrics.metric import Metric

_OBSERVED = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
_CENSORING = re.compile(r"(?i)(?<![a-z])(right|is)?(cens|cnsr|alive|surviv(ed|or))")
_DUST = 1e-6
_CLEARLY = 2
"""So many standard errors."""


def one_number_each(cells: Cells) -> Floats:
    if (at := cells.first_object) is not None:
        raise InputError(
            f"{cells.place(at)} has {cells.values[at]!s:.60}, where one number is needed. Give one for each item; "
            "or, for outputs, name the true values with --ref."
        )
    remedy = " If these are outputs and not scores, name the true ones with --ref."
    return cells.numbers("" if cells.numeric_share() else remedy)


def rows_of_numbers(cells: Cells, width: int, meaning: str) -> Floats:
    """`meaning` says why so many are needed."""
    for at, row in enumerate(cells.values[:1] if isinstance(cells.values, np.ndarray) else cells.values):
        count = 1 if Cells.is_single(row) else len(row)
        if blank(row) or count != width:
            found = "no value" if blank(row) else counted(count, "number")
            raise CellError(f"{cells.place(at)} has {found}, and needs {width}: {meaning}.", at)
    return cells.numbers()


def check_no_labels(numbers: Floats, predicted: Sequence[Floats], cells: Cells) -> None:
    """Labels may be coded as -1 and 1, or have a third code where they are unknown. Or each row lists a few."""
    if (numbers % 1).any():
        return
    if len(codes := np.unique(numbers)) <= 3:
        raise InputError(
            f"{cells.place(0)} and the other rows have only {listing(f'{code:g}' for code in codes)}. "
            "If these mark labels, write them as 0 and 1. If they are quantities, pass --metric rmse."
        )
    rows, width = numbers.shape
    # Quantities with so few values would now and then be equal within a row.
    is_few = rows * math.comb(width, 2) >= 3 * len(codes) and 2 * len(codes) <= numbers.size
    are_whole = not any((own % 1).any() for own in predicted)
    are_shared = 2 * np.isin(numbers[:, 0], numbers[:, 1]).mean() > 1
    if is_few and are_whole and are_shared and np.diff(np.sort(numbers, axis=1), axis=1).all():
        raise InputError(
            f"{cells.place(0)} and the other rows each have {width} different whole numbers. "
            "If these are labels, pass --metric f1-micro. If they are quantities, pass --metric rmse."
        )


def as_shares(numbers: Floats) -> Floats | None:
    """None unless they lie from 0 to 1, but for rounding."""
    return numbers.clip(0, 1) if numbers.min() >= -_DUST and numbers.max() <= 1 + _DUST else None


def are_logits(numbers: Floats) -> bool:
    """Of choices between two classes. Numbers on one side of 0 may be percentages or logarithms, and those that reach
    only a little below it a linear model's probabilities."""
    return bool((numbers % 1).any() and numbers.max() > 0 and (numbers.min() < -1 or numbers.mean() < 0))


def times_with_events(times: Cells, events: Cells, flags: OutputRoles) -> Floats:
    labels = [label.casefold() for label in map(label_text, events.filled("event"))]
    if flags.observed is not None:
        observed = choose(label_text(flags.observed).casefold(), dict.fromkeys(labels), "--event: no item has")
        return _as_pairs(times, np.array(labels) == observed)
    column = flags.event if isinstance(flags.event, str) else "COLUMN"
    if _CENSORING.search(name := str(getattr(flags.event, "name", ""))):
        raise InputError(
            f'In values called "{name}", a 1 may mark either an event or a censored time. '
            "Give an array with 1 for each event."
        )
    if _CENSORING.search(column):
        raise InputError(
            f'In a column called "{column}", a 1 may mark either an event or a censored time. '
            f"Say which value marks an event: --event {column}=VALUE."
        )
    for at, label in enumerate(labels):
        if label not in _OBSERVED:
            raise InputError(
                f'{events.place(at)} has "{label:.60}", and not 1 for an event or 0 for a censored time. '
                f"Say which value marks an event: --event {column}=VALUE."
            )
    return _as_pairs(times, np.array([_OBSERVED[label] for label in labels]) == 1)


def _as_pairs(times: Cells, observed: Bools) -> Floats:
    """Logarithms of times may be negative too, but not just where they are censored."""
    numbers = one_number_each(times)
    if (numbers < 0).any() and (numbers[observed] >= 0).all() and (numbers[~observed] <= 0).all():
        raise InputError(
            f"{times.place(int((numbers < 0).argmax()))} is below 0, as XGBoost marks a censored time. "
            "Give the times without their sign."
        )
    return np.column_stack([numbers, observed])


def about_reversed_risks(metric: Metric, system: str, items: Items) -> list[Notice]:
    """Predicted times and chances of survival run the other way, and then the better model would look the worse."""
    assert metric.placements is not None
    with np.errstate(all="ignore"):
        (values,), (shares,) = metric.placements(metric.statistics(items), np.ones(len(items.truth)))
    score = shares @ values / 2
    if not score + _CLEARLY * np.linalg.norm(shares * (values - score)) < 0.5:
        return []
    message = (
        f"The values of {system} are higher where the event comes later, as predicted times or chances of survival "
        "are. Risks go the other way: put a minus before them."
    )
    return [Notice("reversed-risks", message, concerns=((system,),))]
