"""An order of the rows, or of their ids, that predicts the target."""

from collections.abc import Iterator

from fairtrial.checks.likeness import each_target, labelled, likeness_along, neighbour_likeness
from fairtrial.core.dataset import AuditRows
from fairtrial.core.notices import Notice


def telling_order(rows: AuditRows) -> Iterator[Notice]:
    """Neither reaches a learner in `run`, but other tools would use them."""
    train = labelled(rows)
    if rows.target is None:
        return
    if (alike := max(map(neighbour_likeness, each_target(rows, train)))) > 0.5:
        message = (
            f"The order of the rows predicts the target (neighbours correlate {alike:.2f}). "
            "Shuffle before any split or batch; fairtrial does."
        )
        yield Notice("row-order", message, False, len(train))
    for name in rows.ids:
        ids = rows.inputs.frame[name].iloc[train]
        if ids.is_unique and ids.notna().all() and (alike := likeness_along(ids, rows, train)) > 0.5:
            yield Notice(
                "target-leak",
                f'The id "{name}" predicts the target (neighbouring ids correlate {alike:.2f}). '
                "Never use it as a feature.",
                True,
                len(train),
            )
