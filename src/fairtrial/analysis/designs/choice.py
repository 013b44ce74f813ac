"""Which design the options of `compare` ask for, and which options cannot go together."""

from collections.abc import Collection

from fairtrial.analysis.designs.cross_validation import CrossValidation
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.designs.items import PairedItems
from fairtrial.analysis.designs.labels import CorrectedByLabels
from fairtrial.analysis.designs.samples import IndependentSamples
from fairtrial.analysis.designs.streams import ArrivingItems
from fairtrial.analysis.designs.totals import ReportedTotals
from fairtrial.core.errors import InputError
from fairtrial.core.options import CompareOptions
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.unused_flags import given_flags

# Where several are asked for, the first takes the others on, or refuses them.
_DESIGNS: tuple[Design[Panel], ...] = (
    ReportedTotals(),
    ArrivingItems(),
    CorrectedByLabels(),
    IndependentSamples(),
    CrossValidation(),
)

_OF_THE_ROWS = {
    ("--rater", "--ref"): "raters give scores, and outputs that have a reference are no scores",
    ("--rater", "--fold"): "the agreement of raters takes items as independent, and those of folds are not",
    ("--time", "--fold"): "folds that run in time are recognised by themselves, and others have no order",
    ("--time", "--folds"): "folds have no order in time",
    ("--time", "--unpaired"): "the test follows the difference on each item through time",
    ("--time", "--human"): "the labels are a random choice of items, and no series",
    ("--time", "--sequential"): "a bet needs items in random order",
    ("--changes", "--human"): "most items have only the judge's score, which the verdict does not take as it stands",
    ("--folds", "--missing"): "without a column of folds, nothing says which repeat a missing score is of",
}


def refusals() -> dict[tuple[str, str], str]:
    """Each pair of options that has no method, with the reason."""
    of_designs = {
        (flag, other): why for design in _DESIGNS for flag in design.flags for other, why in design.refuses.items()
    }
    return of_designs | _OF_THE_ROWS


def structural_flags(options: CompareOptions) -> set[str]:
    """Those that were given, as `refusals` spells them."""
    outputs, flags = options.outputs, set(given_flags(options))
    if outputs.average in (None, "item"):
        flags.discard("--average")
    if outputs.missing == "refuse":
        flags.discard("--missing")
    if "--fold" in flags:
        # Beside it, --folds only says how many of them make a pass.
        flags.discard("--folds")
    return flags | {
        f"--missing {outputs.missing}",
        f"--average {outputs.average}",
        f"--adjust {options.judging.adjust}",
    }


def design_for(flags: Collection[str]) -> Design[Panel]:
    for (flag, other), why in refusals().items():
        if flag in flags and other in flags:
            what = "--run or several runs of a system" if other == "--run" else other
            raise InputError(f"{flag} cannot go with {what}: {why}. Leave one out.")
    return next((design for design in _DESIGNS if not set(design.flags).isdisjoint(flags)), PairedItems())
