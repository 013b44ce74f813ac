"""`--ablate`: one learner whole, and without each of some columns in turn."""

import dataclasses
from collections.abc import Sequence

from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError, choose
from fairtrial.core.learner_spec import LearnerSpec
from fairtrial.core.wording import listing
from fairtrial.experiment.learners.resolve import columns_of

USUAL_LEARNER = "boosting"


def ablated(specs: Sequence[LearnerSpec], asked: Sequence[str], dataset: Dataset) -> list[LearnerSpec]:
    """The whole learner comes first."""
    if len(specs) > 1:
        raise InputError(
            f"--ablate takes columns from one learner, and there are {len(specs)}: "
            f"{listing(spec.name for spec in specs)}. Name one with --learners."
        )
    (whole,) = specs
    if isinstance(whole.use, str) and whole.use.casefold() == "baseline":
        raise InputError("--ablate needs a learner that reads columns, and baseline reads none. Name another.")
    columns = columns_of(whole, dataset)
    distinct: dict[frozenset[str], tuple[str, ...]] = {}
    for one in (one for text in asked for one in _column_sets(text, columns, whole.name)):
        distinct.setdefault(frozenset(one), tuple(dict.fromkeys(one)))
    sets = list(distinct.values())
    if not sets:
        raise InputError("--ablate names no column. Give some, separated by commas, or all.")
    for left_out in sets:
        if set(left_out) == set(columns):
            raise InputError(
                f"Without {listing(left_out)}, {whole.name} has no column left. Compare it with the learner baseline."
            )
    return [
        whole,
        *(
            dataclasses.replace(
                whole,
                name=f"{whole.name}:without={'+'.join(left_out)}",
                without=whole.without + left_out,
                ablated=left_out,
            )
            for left_out in sets
        ),
    ]


def _column_sets(text: str, columns: Sequence[str], learner: str) -> list[tuple[str, ...]]:
    """A column's own name wins over the marks and the word that mean more."""
    known = {name.casefold() for name in columns}

    def parted(piece: str, mark: str) -> list[str]:
        return [piece] if piece.casefold() in known else [part.strip() for part in piece.split(mark) if part.strip()]

    if text.casefold() == "all" and "all" not in known:
        return [(name,) for name in columns]
    absent = f"--ablate: {learner} learns from no column"
    return [tuple(choose(name, columns, absent) for name in parted(piece, "+")) for piece in parted(text, ",")]
