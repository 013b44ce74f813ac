"""`fairtrial.demo`."""

from typing import Any

from fairtrial.api.result import Result
from fairtrial.api.run import run
from fairtrial.core.options import Location, Progress
from fairtrial.inputs.dataset.demo import DEMO_TARGET, demo_table


def demo(
    *,
    out: Location | None = None,
    plot: Location | None = None,
    force: bool | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Compare four learners on the Wisconsin breast cancer data that ships with scikit-learn.

    Args:
        out: A folder for the result and its report. Fits are kept there too, so that a run can resume.
        plot: A file for the main figure: .svg, .png or .pdf.
        force: Write over files in `out` that are not fairtrial's.
        progress: A function to call with the fits done and the fits in all.
        **options: Any other keyword of `run`.

    Returns:
        The result of `run`.

    Examples:
        >>> demo(learners="baseline,tree:leaf=10").best
        ('tree:leaf=10',)
    """
    usual = {"target": DEMO_TARGET, "learners": "baseline,linear,knn,tree"}
    options |= {key: value for key, value in usual.items() if options.get(key) is None}
    return run(demo_table(), out=out, plot=plot, force=force, progress=progress, **options)
