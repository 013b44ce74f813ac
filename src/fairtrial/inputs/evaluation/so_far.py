"""Of files that are still growing, the items that all systems have reached, in the order in which they came."""

from collections.abc import Sequence

import numpy as np

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted, listing
from fairtrial.files.outputs.source import Source
from fairtrial.inputs.evaluation.gaps import gaps_in


def so_far(
    references: Sequence[Source], runs: Sequence[Source], *, judged: bool, notices: list[Notice]
) -> tuple[list[Source], list[Source]]:
    """An item that a system has no row for may still come, so it is never taken for a failure."""
    runs = [_without_open_end(run, judged=judged) for run in runs]
    if any(source.ids is None or source.counted_ids for source in (*references, *runs)):
        rows = np.arange(min(map(len, runs)))
        if references and any(len(source) != len(rows) for source in (*references, *runs)):
            lengths = listing((f"{source.name} has {len(source):,}" for source in (*references, *runs)), 4)
            message = (
                f"The first {counted(len(rows), 'item')} were paired by position: {lengths}. One that was skipped "
                "would set all later outputs against the wrong reference. Ids would rule that out."
            )
            notices.append(Notice("paired-by-position", message))
        return [source.take(rows[: len(source)]) for source in references], [run.take(rows) for run in runs]

    order = max(runs, key=len).ids or []
    shared = set(order).intersection(*(run.ids or () for run in runs))
    if not shared:
        raise InputError("No item has a result from every system yet. Wait for more, or check that their ids agree.")
    reached = order[: max(at for at, key in enumerate(order) if key in shared) + 1]
    if len(reached) > len(shared):
        hole = next(key for key in reached if key not in shared)
        message = (
            f'Left out: {counted(len(reached) - len(shared), "item")}, such as "{hole}", that some system lacks '
            "although it has later ones. If those are failures, its score is too good: give them a row."
        )
        notices.append(Notice("dropped-items", message))
        reached = [key for key in reached if key in shared]
    runs = [_in_order(run, reached) for run in runs]
    items = list(dict.fromkeys(item for run in runs for item in run.items or reached))
    return [_in_order(source, items) for source in references], runs


def _without_open_end(run: Source, *, judged: bool) -> Source:
    """A table with a column for each system has empty cells where one has not yet come."""
    filled = np.flatnonzero(~np.all([gaps_in(run, key, judged=judged) for key in run.values], axis=0))
    if not len(filled):
        raise InputError(f"{run.output.place(0)} and all after it are empty. Wait for this system's first result.")
    count = filled[-1] + 1
    if run.tallies and count > 1:
        asked = next(iter(run.tallies.values()))["asked"]
        if asked[count - 1] < asked[: count - 1].min():
            count -= 1  # Its other samples are still to come.
    return run.take(np.arange(count))


def _in_order(source: Source, ids: list[str]) -> Source:
    """The rows with these ids. Any that repeat are kept, for the message that they get later."""
    places = {key: at for at, key in enumerate(ids)}
    rows = [row for row, key in enumerate(source.ids or ()) if key in places]
    if not rows:
        return source
    return source.take(np.array(rows)[np.argsort([places[(source.ids or [])[row]] for row in rows], kind="stable")])
