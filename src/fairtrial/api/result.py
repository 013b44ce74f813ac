"""The result that every function returns."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fairtrial.analysis.lookup import pair_in, system_in
from fairtrial.api.keywords import checks_keywords
from fairtrial.core.errors import ClaimError, InputError
from fairtrial.core.keywords import with_keywords
from fairtrial.core.notices import Failure, Notice
from fairtrial.core.options import Location
from fairtrial.core.results.additions import Picked
from fairtrial.core.results.comparison import ClaimOutcome, Comparison, Pair, System
from fairtrial.core.results.judged import Judged
from fairtrial.core.results.record import JudgedRecord, failures_of, metrics_of, to_document
from fairtrial.store.results import as_json
from fairtrial.views.render.terminal import render
from fairtrial.views.words.outline import unmet_claims
from fairtrial.workflows.report import open_result
from fairtrial.workflows.write_out import Outcome, plot, save

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Result:
    """Scores, differences and verdicts. Printing it gives the text that the command shows.

    Examples:
        >>> import fairtrial
        >>> result = fairtrial.compare({"old": [0] * 8 + [1, 1], "new": [1] * 10}, claim="new > old")
        >>> result.system("old").score
        0.2
        >>> result.pair("old", "new").verdict
        'worse'
        >>> result.require()
    """

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._record = outcome, outcome.record

    def __repr__(self) -> str:
        return render(self._record)

    def _repr_html_(self) -> str:
        from fairtrial.views.render.html import fragment

        return fragment(self._record)

    @property
    def metrics(self) -> tuple[Comparison, ...]:
        """The comparison on each metric. The first is primary."""
        return metrics_of(self._record)

    @property
    def best(self) -> tuple[str, ...]:
        """The names of the systems that no other is shown to beat on the primary metric."""
        return self.metrics[0].best if self.metrics else ()

    @property
    def picked(self) -> Picked | None:
        """What the leader among three systems or more can be expected to score on new items."""
        return self._record.picked if isinstance(self._record, Judged) else None

    @property
    def claims(self) -> tuple[ClaimOutcome, ...]:
        """Each claim, with its `claim`, `metric`, `established` and `p_adjusted`."""
        return self._record.claims if isinstance(self._record, Judged) else ()

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """The warnings. Those of `audit` are its findings."""
        return self._record.warnings

    @property
    def failures(self) -> tuple[Failure, ...]:
        """Each learner that failed, with its `learner`, `split` and `error`."""
        return failures_of(self._record)

    def system(self, name: str, *, metric: str | None = None) -> System:
        """One system's score and interval.

        Args:
            name: The name of the system.
            metric: The name of a metric. Default: the primary one.
        """
        return system_in(self._record, name, metric)

    def pair(self, a: str, b: str, *, metric: str | None = None) -> Pair:
        """The difference between two systems, and the verdict. Both are about `a`, whichever leads.

        Args:
            a: The name of one system.
            b: The name of the other.
            metric: The name of a metric. Default: the primary one.
        """
        return pair_in(self._record, a, b, metric)

    def require(self) -> None:
        """Pass only if every claim is established, as a gate in a test would.

        Raises:
            ClaimError: A claim is not established. The message gives the verdict.
            InputError: No claim was made, so there is nothing to require.
        """
        __tracebackhide__ = True  # pytest then shows the caller's line
        if not isinstance(self._record, JudgedRecord) or not self.claims:
            raise InputError("This result has no claim to require. State one: --claim 'new > old'.")
        if unmet := unmet_claims(self._record):
            raise ClaimError(" ".join(unmet))

    def to_text(self, *, details: bool = False) -> str:
        """The text that the command prints.

        Args:
            details: Add every pair with its standard error, statistic, degrees of freedom and raw p-value, the
                score of each split, and the settings chosen.
        """
        return render(self._record, details=details)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return to_document(self._record)

    def to_json(self) -> str:
        """That document as text."""
        return as_json(self._record)

    def to_markdown(self) -> str:
        """The answer in at most 40 lines of Markdown, as `report` writes it with `brief`."""
        from fairtrial.views.render.brief import brief

        return brief(self._record)

    def to_frame(
        self,
        of: Literal[
            "systems", "pairs", "parts", "changes", "splits", "classes", "points", "predictions", "rows"
        ] = "systems",
    ) -> "pd.DataFrame":
        """A part of the result as a pandas frame.

        Args:
            of: What a row is: a system on a metric, a pair on a metric, a system's score in a part (a benchmark
                or a level of `by`), on a split or on a class, a point of a curve, a held-out prediction of a run, or
                a row of the table that `synth` made. With `changes` it is an item, with its `id`, `score_a`,
                `score_b` and `change`, and its `input`, `reference`, `output_a` and `output_b` where they are known.
        """
        from fairtrial.views.tables.frames import frame_of

        return frame_of(self._record, of, self._outcome.predictions)

    def plot(self, file: Location | None = None, *, figure: str | None = None) -> "Axes":
        """Draw a figure, and give its Matplotlib axes.

        Args:
            file: A file to write it to: .svg, .png or .pdf.
            figure: Which figure, such as "scores", "differences" or "roc". Default: the main one.
        """
        axes: Axes = plot(self._record, file, figure)
        return axes

    def save(self, folder: Location) -> Path:
        """Write what `out` writes, but for the fits: the result, any predictions, and report.html.

        Args:
            folder: The folder to write to. Files in it that are not fairtrial's are never written over.
        """
        return save(self._outcome, folder)


@checks_keywords
def load(folder: Location) -> Result:
    """Open a stored result.

    Args:
        folder: A folder that `out` or `Result.save` wrote, or a file of `--json` output.

    Returns:
        The result, as it was when it was stored.

    Examples:
        >>> import fairtrial, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = fairtrial.compare({"old": [0] * 8 + [1, 1], "new": [1] * 10}, out=folder)
        ...     load(folder).best
        ('new',)
    """
    return Result(open_result(folder))


def result_of(outcome: Outcome) -> Result:
    """A program that never looks at `failures` still hears of them."""
    for failure in failures_of(outcome.record):
        message = f"{where_failed(failure)}: {with_keywords(failure.error)}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    return Result(outcome)


def where_failed(failure: Failure) -> str:
    table = f" of {failure.dataset}" if failure.dataset else ""
    return f"{failure.learner} failed on split {failure.split}{table}"


def stored(value: Any) -> Any:
    """A result's record, which is what the layers below take. Any other value stays as it is."""
    return value._record if isinstance(value, Result) else value
