"""`fairtrial.synth`."""

from typing import Literal

from fairtrial.api.keywords import checks_keywords, parsed
from fairtrial.api.result import Result, result_of
from fairtrial.core.options import Destination, Location
from fairtrial.synthetic import ProblemSpec
from fairtrial.workflows.synth import write_problem


@checks_keywords
def synth(
    kind: Literal["gaussian", "linear", "polynomial", "network", "null"],
    *,
    out: Location | None = None,
    rows: int | None = 1000,
    features: int | None = 5,
    irrelevant: int | None = 0,
    noise: float | None = 1.0,
    imbalance: float | None = 0.5,
    groups: int | None = None,
    degree: int | None = 3,
    terms: int | None = 4,
    seed: int | None = 0,
    plot: Location | None = None,
    force: bool | None = None,
) -> Result:
    """Make a table whose best possible score is known.

    Args:
        kind: The kind of problem.
        out: A .csv or .tsv file for the table. Its truth goes to FILE.truth.json.
        rows: How many rows.
        features: How many features matter.
        irrelevant: Further features of pure noise.
        noise: The standard deviation of the noise.
        imbalance: The share of class 1.
        groups: How many groups of rows share half of their noise.
        degree: The degree of a polynomial.
        terms: How many terms a polynomial has.
        seed: Fixes the truth and the rows.
        plot: A file for a picture of the first rows: .svg, .png or .pdf.
        force: Overwrite a file that `synth` did not write.

    Returns:
        A result whose `to_frame("rows")` is the table, and whose `to_dict()` has the `truth`.

    Examples:
        >>> problem = synth("gaussian", rows=50)
        >>> problem.to_frame("rows").shape
        (50, 6)
        >>> round(problem.to_dict()["truth"]["best"]["accuracy"], 3)
        0.841
    """
    return result_of(write_problem(parsed(ProblemSpec, locals()), Destination(out, plot), force=bool(force)))
