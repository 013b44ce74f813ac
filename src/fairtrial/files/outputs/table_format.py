"""How a table of outputs or scores is told from lines of text. Reading one takes pandas, so that stands apart."""

import re

from fairtrial.files.compression import plain_name
from fairtrial.files.delimiter import guess_delimiter
from fairtrial.files.outputs.format import Format, Glimpse, Sign
from fairtrial.files.tables.markdown import is_markdown
from fairtrial.files.values.parsing import bare_score, is_number


def _is_named_so(file: Glimpse) -> bool:
    return file.columns_named or plain_name(file.text.name).lower().endswith(".csv") or _is_markdown(file)


def _is_markdown(file: Glimpse) -> bool:
    """A system's own outputs may start with a table too."""
    return (file.alone or plain_name(file.text.name).lower().endswith(".md")) and is_markdown(file.text)


def _cannot_be_prose(file: Glimpse) -> bool:
    """Text needs a file of references to be scored against, or other systems beside it."""
    return file.alone and not file.has_reference_file


def _has_header(file: Glimpse) -> bool:
    head = file.head
    if _cannot_be_prose(file):
        only_names = not any(is_number(bare_score(cell)) for cell in re.split(r"[\t;|, ]", head[0]))
        return only_names or re.search(r"[;|,]", head[-1]) is not None
    mark = guess_delimiter(head[0], in_every_line=True)
    if mark is None or len(head) < 2:
        return False
    names = head[0].split(mark)
    short = all(re.fullmatch(r'"?[^\W\d][\w.@+-]*"?|', name) for name in names) and not re.search(r"\d", names[0])
    cut_alike = all(line.count(mark) >= len(names) - 1 for line in head)
    # Two columns with a tab between them are an id and its text.
    return short and cut_alike and (mark != "\t" or len(names) > 2)


def _has_several_columns(file: Glimpse) -> bool:
    return _cannot_be_prose(file) and (file.has_reference or len(file.head[-1].split()) > 2)


FORMAT = Format(
    name="table",
    aliases=("csv", "jsonl"),
    signs={
        Sign.SYNTAX: lambda file: file.text.is_json(),
        Sign.NAME: _is_named_so,
        Sign.COLUMNS: _has_header,
        Sign.HINT: _has_several_columns,
    },
    entry="row",
    id_remedy=", or name the columns that identify it with --id",
)
