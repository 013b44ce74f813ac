"""Whether a table with a column for each system might have a row for each instead."""

import numpy as np

from fairtrial.core.factor import renumbered
from fairtrial.core.questions import Question, advice
from fairtrial.core.wording import listing
from fairtrial.files.values.column_names import Counted, counted_by, named_like_dataset, names_parts
from fairtrial.inputs.roles.account import Account
from fairtrial.inputs.roles.naming import with_values

_MOSTLY = 0.8


def check_datasets_way_round(account: Account) -> None:
    """Data sets differ more than systems do. Where the supposed systems differ far more, the two may be swapped."""
    (label,) = account.having("dataset")
    if account.having("dataset", given=True) or named_like_dataset(label) or not account.is_written(label):
        return
    scores, systems = account.numbers(account.values[0]), account.labels(str(account.system))
    if scores is None or not account.is_text(label) or min(len(systems.labels), len(account.levels(label))) < 3:
        return
    owners, scores = renumbered(systems.codes[np.isfinite(scores)]), scores[np.isfinite(scores)]
    left = scores - (np.bincount(owners, scores) / np.bincount(owners))[owners]
    if not np.allclose(left, 0) and left.var() < (1 - _MOSTLY) * scores.var():
        raise Question(
            f"In {account.name}, {listing(systems.labels, 3)} differ more than systems usually do. They may be "
            f"the data sets, and {with_values(account, label)} the systems.",
            [advice("says that it is so", ("system", label)), advice("says that it is not", ("dataset", label))],
        )


def check_totals_way_round(account: Account) -> None:
    """Papers print totals both ways, and their models may differ as much as their benchmarks, so only names tell."""
    if len(account.systems) < 2:
        return
    labels = [
        name
        for name in account.free
        if len(account.levels(name)) == len(account) > 1
        and counted_by(name) in (None, Counted.STEP)
        and not names_parts(account.levels(name))
    ]
    if labels:
        label = next(filter(account.is_text, labels), labels[0])
        of_steps = [advice("takes the last step", ("step", label)), advice("compares within each step", ("by", label))]
        raise Question(
            f"{account.name} does not say whether {with_values(account, label)} holds the systems or the benchmarks.",
            [
                advice("takes them for systems", ("system", label), ("average", "benchmark")),
                *(of_steps if counted_by(label) and not account.is_text(label) else []),
                advice("takes them for benchmarks", ("id", label)),
            ],
        )
