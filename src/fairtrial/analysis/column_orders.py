"""A system whose columns may be in another order is scored in that one too. Its verdicts must hold in both."""

import functools
from collections.abc import Iterator, Sequence

from fairtrial.analysis.dependence import Dependence, allowing_for
from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.metric_drafts import Drafts, drafts_of
from fairtrial.core.notices import Notice
from fairtrial.core.results.comparison import Comparison
from fairtrial.inputs.outputs import SystemOutputs
from fairtrial.inputs.panel import Panel


def if_columns_are_out_of_order(
    read: SystemOutputs, design: Design[Panel], dependence: Sequence[Dependence[Panel]] = ()
) -> Iterator[OtherReading[Panel]]:
    def redrafted(doubt: Notice, found: Drafts[Panel]) -> Iterator[Drafts[Panel]]:
        compared = read.reordered[doubt]()
        if compared.panels[found.place] is not read.compared.panels[found.place]:
            other = drafts_of(design, found.judging, compared, found.place)
            if not _is_worse(other.whole.comparison, found.whole.comparison, doubt):
                yield allowing_for(dependence, other)

    for doubt in read.reordered:
        yield OtherReading(doubt, functools.partial(redrafted, doubt))


def _is_worse(reordered: Comparison, given: Comparison, doubt: Notice) -> bool:
    """The order of a badly calibrated model can fit its probabilities better, and still harm it on this metric."""
    new, old = (next(one.score for one in own.systems if doubt.touches([one.name])) for own in (reordered, given))
    if new is None or old is None or given.higher_is_better is None:
        return False
    return new < old if given.higher_is_better else new > old
