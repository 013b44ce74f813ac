"""`fairtrial race`."""

import functools
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

import fairtrial
from fairtrial.cli.exit_status import finish
from fairtrial.cli.flags import QUESTION, Number, OutputFlags, ReadingFlags, Several, VerdictFlags, keywords
from fairtrial.cli.help_page import subject
from fairtrial.cli.progress import race_display
from fairtrial.core.errors import InputError
from fairtrial.core.options import Named


@Parameter(name="*", group=QUESTION)
@dataclass(frozen=True, kw_only=True)
class RaceFlags:
    systems: Several = None
    """NAME=module:function, separated by commas. Each takes one item and gives its score, and may be async."""
    bounds: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """LOW,HIGH: the range of an item's score. Default: 0,1."""
    lower_is_better: bool | None = None
    """The scores are errors or costs."""
    budget: int | None = None
    """The most calls to make, for all systems together."""
    jobs: int | None = None
    """How many calls may be under way at once. Default: 1. It changes no result."""
    timeout: Number = None
    """Seconds after which a call is given up and tried again."""
    format: str | None = None
    """Of items: jsonl, table or lines. Of scores: as in compare. Normally recognised."""


@Parameter(name="*", group=subject("A replay of finished scores, read as in compare", 5.5))
@dataclass(frozen=True, kw_only=True)
class ReplayFlags:
    reference: Annotated[Several, Parameter(name="--ref")] = None
    """A file of references, or a column of true values."""
    group: str | None = None
    """COLUMN, FILE or FILE:N: the document or speaker of each item. Whole groups are raced."""
    system: str | None = None
    """In a long table, the column of system names."""
    id: Several = None
    """The column that identifies an item. Repeatable."""
    value: Several = None
    """The column of outputs or scores."""
    ignore: Several = None
    """A column that tells nothing, or a system to leave out. Repeatable."""
    keep: Several = None
    """A column to compare although it does not look like the others. Repeatable."""
    where: Several = None
    """COLUMN=VALUE or COLUMN!=VALUE: keep only these rows. Repeatable."""
    samples: bool | None = None
    """Rows with one id are several attempts at one item."""
    missing: str | None = None
    """For items that a system lacks: refuse (the default), drop or zero."""
    metrics: Annotated[Several, Parameter(name="--metric")] = None
    """The metric. It must be a mean of per-item scores."""
    lower: Several = None
    """The column of scores, if it is better when lower."""
    higher: Several = None
    """The column of scores, if it is better when higher."""
    normalize: str | None = None
    """For text: none, case, punctuation, squad or stem."""
    filter: str | None = None
    """One filter of lm-evaluation-harness logs."""


def race(
    *files: Annotated[str, Parameter(required=True)],
    rules: RaceFlags | None = None,
    judging: VerdictFlags | None = None,
    replay: ReplayFlags | None = None,
    reading: ReadingFlags | None = None,
    output: OutputFlags | None = None,
) -> int:
    """Evaluate systems item by item, and stop once the answer is known.

    Example: fairtrial race items.jsonl --systems old=bots:old,new=bots:new --jobs 16 --out race

    Parameters
    ----------
    files
        The items, as JSON lines, a table or plain lines. Without --systems, finished scores to replay a race on.
    """
    options = keywords(rules, judging, replay, reading, output)
    if "reference" in options:
        options["reference"] = list(map(Named, options["reference"]))
    if (systems := options.pop("systems", None)) is None:
        return finish(functools.partial(fairtrial.race, list(files), **options), output)
    if len(files) > 1:
        raise InputError("With --systems, give one file of items, and part the systems by commas without spaces.")
    return finish(functools.partial(fairtrial.race, systems, files[0], **options), output, display=race_display)
