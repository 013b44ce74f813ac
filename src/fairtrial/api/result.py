"""The result that every function returns."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairtrial.core.errors import InputError
from fairtrial.core.options import Location
from fairtrial.core.record import Record, to_document
from fairtrial.store.atomic import write_bytes
from fairtrial.store.results import as_json, load_predictions, load_record, save_result
from fairtrial.views.render.endings import figure_format
from fairtrial.views.render.terminal import render

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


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

    def _repr_html_(self) -> str:
        from fairtrial.views.render.html import fragment

        return fragment(self._record)

    def to_frame(self, of: str = "systems") -> "pd.DataFrame":
        """A row for each metric and system; or for each of the "pairs", "points" of a curve, or "predictions"."""
        from fairtrial.views.tables.frames import frame_of

        return frame_of(self._record, of, self._predictions)

    def plot(self, file: Location | None = None, *, figure: str | None = None) -> "Axes":
        """The Matplotlib axes of the main figure, or of a named one; also written to `file`, if given."""
        from fairtrial.views.plots import registry

        ending = None if file is None else figure_format(file)
        axes: Axes = registry.draw(self._record, figure)
        if file is not None and ending:
            write_bytes(file, registry.rendered(axes, ending))
        elif "IPython" in sys.modules:
            registry.show_in_notebook(axes)
        return axes

    def save(self, folder: Location) -> Path:
        """Write what `--out` writes: the result, any predictions, and report.html."""
        from fairtrial.views.render.html import page

        return save_result(
            folder, self._record, self._predictions() if self._predictions else None, lambda: page(self._record)
        )


def load(folder: Location) -> Result:
    """Open a result that `--out` or `Result.save` wrote, or a file of `--json` output."""
    record = load_record(folder)
    try:
        render(record)
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        StopIteration,
        AssertionError,
        ArithmeticError,
    ) as error:
        raise InputError(f"{folder} is a damaged result ({error!r}). Run the command again with --out.") from None
    return Result(record, functools.partial(load_predictions, folder))
