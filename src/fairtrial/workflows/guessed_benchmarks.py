"""The doubt about tasks that were taken for one benchmark, where no file says that they are."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence

from fairtrial.analysis.designs.design import Design
from fairtrial.analysis.doubts import OtherReading
from fairtrial.analysis.metric_drafts import Drafts, drafts_of
from fairtrial.core.notices import Notice
from fairtrial.core.options import CompareOptions
from fairtrial.core.wording import listing
from fairtrial.inputs.compared import Compared
from fairtrial.inputs.logs import with_guesses_undone
from fairtrial.inputs.observations import SettledRoles
from fairtrial.inputs.panel import Panel
from fairtrial.inputs.roles.main_scores import benchmarks_in
from fairtrial.inputs.systems import Input


def if_tasks_are_benchmarks(
    roles: SettledRoles,
    design: Design[Panel],
    options: CompareOptions,
    read: Callable[[Sequence[Input], CompareOptions], Compared[Panel]],
) -> Iterator[OtherReading[Panel]]:
    first = roles.inputs[0].rows
    guessed = [name for name in benchmarks_in(first) if first.benchmarks[name].guessed]
    if not guessed or roles.options.average not in (None, "benchmark"):
        return

    @functools.cache
    def apart() -> Compared[Panel]:
        inputs = [Input(given.name, with_guesses_undone(given.rows)) for given in roles.inputs]
        # These rows are the ones that --where has left, and it may name a benchmark that is now gone.
        flags = dataclasses.replace(options.outputs.roles, where=())
        return read(inputs, dataclasses.replace(options, outputs=dataclasses.replace(options.outputs, roles=flags)))

    def redrafted(found: Drafts[Panel]) -> Iterator[Drafts[Panel]]:
        names = [panel.metric.name for panel in apart().panels]
        if not found.place:
            yield drafts_of(design, found.judging, apart(), 0)
        elif (name := found.whole.comparison.name) in names:
            yield drafts_of(design, found.judging, apart(), names.index(name))

    message = (
        f"The tasks of {listing(guessed, 4)} were joined, and a verdict does not hold if each is a benchmark. "
        "--by task shows each. If the harness's results file is not beside them, put it there."
    )
    yield OtherReading(Notice("guessed-benchmark", message), redrafted, of_the_whole=True)
