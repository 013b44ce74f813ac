"""predictions.csv: writing it, and reading it back."""

from pathlib import Path
from typing import Any

from fairtrial.core.spreadsheet_text import is_plain_number, protected, restored

FORMAT = 2
"""It stands in a last column. Format 1 has none, and its `row` gave no number to empty rows and notes."""
_NAMES, _LABELS = ("dataset", "learner"), ("truth", "prediction")


def write_predictions(predictions: Any, file: Path) -> None:
    texts = [name for name in (*_NAMES, *_LABELS) if name in predictions and predictions[name].dtype.kind not in "biuf"]
    safe = {name: _each(predictions[name], lambda value: protected(str(value))) for name in texts}
    # Rows that were read in format 1 keep their numbers, and so their format.
    numbering = {"format": FORMAT} if "row" in predictions and predictions.attrs.get("format") != 1 else {}
    predictions.assign(**safe, **numbering).to_csv(file, index=False, compression=None)


def read_predictions(file: Path) -> Any:
    import pandas as pd

    texts = dict.fromkeys([*_NAMES, *_LABELS], str)
    # Before 3.1, pandas' default parser loses the last digit.
    exact = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
    table = pd.read_csv(file, dtype=texts, keep_default_na=False, na_values=[""], **exact)
    if "format" in table:
        del table["format"]
    else:
        table.attrs["format"] = 1
    table = table.assign(**{name: _each(table[name], restored) for name in texts if name in table})
    labels = {label for name in _LABELS for label in table[name].dropna().unique()}
    if labels and labels <= {"True", "False"}:
        return table.assign(**{name: table[name] == "True" for name in _LABELS})
    if not all(map(_spelt_as_python, labels)):
        return table
    whole = {name: table[name].str.fullmatch(r"-?\d+").all() for name in _LABELS}
    return table.astype({name: int if whole[name] else float for name in _LABELS})


def _spelt_as_python(label: str) -> bool:
    """Whether it is a number that would be written the same way again, as the codes 007 and 1.10 would not."""
    if not is_plain_number(label) and "." not in label:
        return False
    try:
        number = float(label)
    except ValueError:
        return False
    return label in (str(number), f"{number:.0f}")


def _each(column: Any, change: Any) -> Any:
    return column.map({value: change(value) for value in column.dropna().unique()})
