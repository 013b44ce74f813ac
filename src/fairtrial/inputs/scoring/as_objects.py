"""What a function of the user's is given. Objects stay as they are, and the numbers of a file become numbers."""

import dataclasses
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fairtrial.core.arrays import Matrix
from fairtrial.core.errors import InputError
from fairtrial.core.predictions import Items
from fairtrial.core.user_code import is_per_item
from fairtrial.files.packed_texts import PackedTexts
from fairtrial.files.values.cells import Cells
from fairtrial.files.values.lists import width_of
from fairtrial.inputs.panel import Panel
from fairtrial.metrics.custom import FunctionError, is_of_sklearn
from fairtrial.metrics.in_turns import InTurns
from fairtrial.metrics.metric import Family, Metric
from fairtrial.metrics.side_effects import FirstCalls, first_calls_on_parts, first_calls_on_the_truth

_SMALL, _EXACT_FLOATS = 2**20, 2**53


def no_built_in_metric(columns: Sequence[Cells]) -> InputError:
    cells = next(cells for cells in columns if cells.holds_objects)
    at = cells.first_object or 0
    value = cells.values[at]
    if isinstance(value, np.void) and len(fields := value.dtype.names or ()) == 2 and value.dtype[0].kind == "b":
        return InputError(
            f"{cells.place(at)} has an event and a time, as scikit-survival keeps them. "
            f'Give them apart: reference=y["{fields[1]}"], event=y["{fields[0]}"].'
        )
    kind = f"an array of shape {value.shape}" if hasattr(value, "shape") else f"{value!r:.60}"
    return InputError(
        f"{cells.place(at)} has {kind}, and no built-in metric scores such outputs against their reference. "
        "Write a function of (truth, predicted), and name it: --metric MODULE:FUNCTION."
    )


def spell_numbers(references: Sequence[Cells], outputs: Sequence[Cells]) -> bool:
    """Whether text that reads as numbers is meant so. Beside one answer such as "unknown", 7 would not equal "7"."""
    mixed = [0.5 < cells.numeric_share() < 1 for cells in references if not cells.holds_objects]
    mixed += [0 < cells.numeric_share() < 1 for cells in outputs if not cells.holds_objects]
    return not (references and any(mixed))


def as_argument(cells: Cells, natural: Family, *, text_is_numbers: bool) -> Any:
    if cells.holds_objects:
        # Beside single labels, lists of fractions are probabilities, and come as scikit-learn's functions take them.
        if natural == "labels" and isinstance(cells.values, list) and width_of(cells) and (cells.parsed() % 1).any():
            return cells.numbers()
        return cells.values
    is_text = any(isinstance(value, str) for value in cells.values[:2000])
    if natural in ("text", "tags") or cells.numeric_share() < 1 or (is_text and not text_is_numbers):
        return cells.values.tolist() if isinstance(cells.values, PackedTexts) else cells.values
    numbers = cells.numbers()
    exact = np.array([int(value) for value in cells.values] if is_text and _are_integers(cells) else cells.values)
    if not is_text and exact.dtype.kind == "O":
        return cells.values
    largest = np.abs(numbers).max()
    if natural != "scores" and (exact.dtype.kind == "b" or (exact.dtype.kind in "iuO" and largest >= _EXACT_FLOATS)):
        return exact
    # Narrow integers wrap round in a difference, and large ones in a square.
    if natural != "scores" and exact.dtype.kind in "iu" and largest < _SMALL:
        return exact.astype(np.int64)
    return numbers.astype(int) if natural == "labels" and not (numbers % 1).any() else numbers


def _are_integers(cells: Cells) -> bool:
    """As floats, long ones would lose digits."""
    return all(re.fullmatch(r"\s*[-+]?[0-9]{1,300}\s*", str(value)) for value in cells.values)


def panel_of_function(
    metric: Metric,
    function: Callable[..., Any],
    outputs: Mapping[str, list[Items]],
    places: Mapping[Items, Callable[[int], str]],
) -> Panel:
    """Text and objects may be commands, or lead to files, so scoring them is watched for side effects."""
    parts = [part for items in places for part in (items.truth, items.predicted) if part is not None]
    if is_of_sklearn(function) or all(isinstance(part, np.ndarray) and part.dtype.kind in "biuf" for part in parts):
        return Panel(_naming_the_item(metric, places), outputs=outputs)
    if is_per_item(function):
        on_the_truth = first_calls_on_the_truth(metric, next(iter(places)).truth)
        turns = InTurns(metric.name, function, places)
        calls = FirstCalls(metric.name, functools.partial(turns.first_calls, on_the_truth))
        metric = dataclasses.replace(metric, statistics=turns.statistics)
        return Panel(metric, outputs=outputs, first_calls=calls)
    named = {
        f"{name}, run {run}" if runs[1:] else name: items
        for name, runs in outputs.items()
        for run, items in enumerate(runs, 1)
    }
    return Panel(_naming_the_item(metric, places), outputs=outputs, first_calls=first_calls_on_parts(metric, named))


def _naming_the_item(metric: Metric, outputs: Mapping[Items, Callable[[int], str]]) -> Metric:
    """A failure of the function then says whose output it was, and where that stands."""

    def statistics(items: Items) -> Matrix:
        try:
            rows = metric.statistics(items)
            if metric.costly and items in outputs:
                metric.weighted(rows)(np.ones((1, len(rows))))
        except FunctionError as error:
            if error.row is None or items not in outputs:
                raise
            raise error.at(outputs[items](error.row)) from error.__cause__
        return rows

    return dataclasses.replace(metric, statistics=statistics)
