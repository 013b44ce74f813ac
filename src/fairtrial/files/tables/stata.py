"""Stata's .dta files, through pandas."""

import io
import re
import struct

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables.from_python import table_from_stored_frame

# Before Stata 13, a file starts with the number of its format, its byte order, a 1 and a 0.
_START = re.compile(b"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")


def is_stata(data: bytes) -> bool:
    return _START.match(data) is not None


def read_stata(data: bytes, name: str, reading: Reading) -> Table:
    """Values that have labels are read as those."""
    import pandas as pd

    try:
        frame = pd.read_stata(io.BytesIO(data))
    except (
        ValueError,
        struct.error,
        OSError,
        LookupError,
        TypeError,
        OverflowError,
        MemoryError,
        StopIteration,
    ) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name} is a Stata file that cannot be read ({cause}). Save it again, or as CSV.") from None
    check_limit("columns", frame.shape[1], name)
    for column in frame.select_dtypes("category"):
        # An amount may have a label for one value, such as 999 for "refused". That does not make it categories.
        if not all(isinstance(label, str) for label in frame[column].cat.categories):
            frame[column] = frame[column].astype(object)
    return table_from_stored_frame(frame, name, reading)


def copy_rows(table: Table, data: bytes, rows: Ints) -> bytes:
    """Labelled values keep their numbers, which pandas would count anew from 0."""
    import pandas as pd

    with pd.read_stata(io.BytesIO(data), convert_categoricals=False, iterator=True) as reader:
        coded, titles = reader.read(), reader.variable_labels()
    worded = pd.read_stata(io.BytesIO(data))
    labels = {
        name: {
            int(code): label for code, label in zip(coded[name], worded[name], strict=True) if isinstance(label, str)
        }
        for name in worded.select_dtypes("category")
    }
    copy = io.BytesIO()
    coded.iloc[table.source_rows()[rows]].to_stata(
        copy, write_index=False, version=118, variable_labels=titles, value_labels=labels
    )
    return copy.getvalue()
