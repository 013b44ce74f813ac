"""LIBSVM and SVMlight lines: a label, then index:value pairs.

Written by hand because scikit-learn's reader does not say on which line a file is broken.
"""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from fairtrial.core.arrays import Matrix
from fairtrial.core.errors import InputError
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.text import Text

_LABEL = re.compile(r"[+-]?[\d.][\d.eE+-]*")
_PAIR = re.compile(r"(qid|\d+):[\d.eE+-]+")


def is_libsvm(text: Text) -> bool:
    """A row whose features are all 0 is only a label, so the first row that has more decides."""
    for line in Text(text.name, text.content[: 1 << 20]).lines():
        tokens = line.partition("#")[0].split(maxsplit=2)
        if tokens and not _LABEL.fullmatch(tokens[0]):
            return False
        if len(tokens) > 1:
            return _PAIR.fullmatch(tokens[1]) is not None
    return False


def read_libsvm(text: Text, reading: Reading) -> Table:
    import pandas as pd

    lines, labels, queries, rows = [], [], [], []
    for number, line in text.numbered():
        if not (tokens := line.partition("#")[0].split()):
            continue
        pairs = tokens[1:]
        queries.append(pairs.pop(0)[4:] if pairs and pairs[0].startswith("qid:") else "")
        try:
            row = {int(index): float(value) for index, value in (pair.split(":") for pair in pairs)}
            sound = len(row) == len(pairs) and all(map(math.isfinite, [float(tokens[0]), *row.values()]))
        except ValueError:
            sound = False
        if not sound:
            raise InputError(
                f"{text.name}, line {number} should be one numeric label, then index:value pairs "
                "with each index once. Mend the line."
            )
        lines.append(number)
        labels.append(tokens[0])
        rows.append(row)
    columns = {index: at for at, index in enumerate(sorted(set().union(*rows)))}
    cells = {"label": labels}
    if any(queries):
        cells["qid"] = queries
    return Table(
        text.name,
        pd.DataFrame(cells, dtype=object),
        lines,
        Reading(decimal="."),
        matrix=sparse_rows([{columns[index]: value for index, value in row.items()} for row in rows], len(columns)),
        matrix_names=tuple(map(str, columns)),
        usual_target="label",
        notices=text.notices,
    )


def sparse_rows(rows: Sequence[Mapping[int, float]], width: int) -> Matrix:
    from scipy import sparse

    values = np.array([value for row in rows for value in row.values()], dtype=float)
    columns = np.array([column for row in rows for column in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_matrix((values, columns, starts), shape=(len(rows), width)).sorted_indices()
