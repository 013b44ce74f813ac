"""The result that every function returns."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairtrial.core.options import Location
from fairtrial.core.record import Record, to_document
from fairtrial.store.results import as_json, load_predictions, load_record, save_result
from fairtrial.views.terminal import render

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """Scores, differences and verdicts. Printing it gives the text that the command shows."""

    def __init__(self, record: Record, predictions: Callable[[], Any] | None = None) -> None:
        self._record, self._predictions = record, predictions

    def __repr__(self) -> str:
        return render(self._record)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return to_document(self._record)

    def to_json(self) -> str:
        return as_json(self._record)

    def to_frame(self, of: str = "systems") -> "pd.DataFrame":
        """A row for each metric and system; or for each of the "pairs", or of a run's "predictions"."""
        from fairtrial.views.frames import frame_of

        return frame_of(self._record, of, self._predictions)

    def save(self, folder: Location) -> Path:
        """Write what `--out` writes."""
        return save_result(folder, self._record, self._predictions() if self._predictions else None)


def load(folder: Location) -> Result:
    """Open a result that `--out` or `Result.save` wrote, or a file of `--json` output."""
    return Result(load_record(folder), functools.partial(load_predictions, folder))
