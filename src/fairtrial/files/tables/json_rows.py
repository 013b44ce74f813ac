"""JSON tables: one object a line, or one array of objects."""

import json
from collections.abc import Mapping
from typing import Any

from fairtrial.core.arrays import Ints
from fairtrial.core.errors import InputError
from fairtrial.core.limits import check_limit
from fairtrial.core.options import Reading
from fairtrial.files.table import Table
from fairtrial.files.tables.copy_lines import copy_lines
from fairtrial.files.text import Text, parse_json


def read_json(text: Text, reading: Reading) -> Table:
    """Nested keys become dotted names."""
    import pandas as pd

    if text.content.lstrip().startswith("["):
        lines = None
        records = parse_json(text.content, text.name)
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f"{text.name} is a JSON array that holds more than objects. Write one object a row.")
    else:
        numbered = dict(text.json_lines())
        lines = list(numbered)
        records = list(numbered.values())
    rows = [_flat(record) for record in records]
    columns = len(set().union(*rows))
    check_limit("columns", columns, text.name)
    check_limit("bytes", columns * len(rows), f"The table in {text.name}")
    if not columns:
        raise InputError(f"{text.name} has no values. Write one object with keys for each row.")
    cells = pd.DataFrame(rows, dtype=object)
    return Table(text.name, cells, lines, reading, notices=text.notices)


def copy_rows(table: Table, text: Text, rows: Ints) -> str:
    if table.lines is not None:
        return copy_lines(table, text, rows)
    records = json.loads(text.content)
    return json.dumps([records[row] for row in table.source_rows()[rows]], ensure_ascii=False, indent=1)


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
