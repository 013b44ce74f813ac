"""CoNLL columns: a token a line, a blank line between sentences, the tags last."""

from fairtrial.core.errors import InputError
from fairtrial.core.spelling import is_span_tag
from fairtrial.files.outputs.format import Glimpse, Sign
from fairtrial.files.outputs.rows import GOLD, OUTPUT, TOKENS, Purpose, Rows, TextFormat, constant
from fairtrial.files.text import Text
from fairtrial.files.values.cells import Cells, on_lines


def _is_conll(file: Glimpse) -> bool:
    rows = [line.split() for line in file.head if not line.startswith(("-DOCSTART-", "# "))]
    tags = [row[-1] for row in rows if is_span_tag(row[-1])]
    typed = any(len(tag) > 2 for tag in tags) or (set(tags) <= set("BIOES") and "O" in tags and len(rows[0]) > 1)
    return typed and len(tags) >= 0.8 * len(rows)


def _read(text: Text, purpose: Purpose) -> Rows:
    # With no reference, the column before the last holds the gold tags, as conlleval expects.
    with_gold = purpose is Purpose.OUTPUTS_WITHOUT_REFERENCE
    sentences: list[list[list[str]]] = []
    starts, documents, document, width, open_sentence = [], [], 0, 0, False
    for number, line in enumerate(text.lines(), 1):
        row = line.strip().split("\t") if "\t" in line.strip() else [cell for cell in line.strip().split(" ") if cell]
        comment = line.startswith("# ") and not open_sentence and not is_span_tag(row[-1]) and len(row) != width
        if not row or row[0] in ("-DOCSTART-", "-X-") or comment:
            document, open_sentence = document + (row[:1] == ["-DOCSTART-"]), False
            continue
        width = width or len(row)
        if len(row) != width or width < 1 + with_gold:
            wanted = (
                f"the first token has {width}"
                if len(row) != width
                else "it needs gold and predicted tags, or a gold file as --ref"
            )
            raise InputError(f"{text.name}, line {number} has {len(row)} columns, but {wanted}. Mend the file.")
        if not open_sentence:
            sentences.append([])
            starts.append(number)
            documents.append(str(document))
        sentences[-1].append(row)
        open_sentence = True

    def column(at: int) -> Cells:
        return on_lines([[row[at] for row in sentence] for sentence in sentences], text.name, starts)

    shared = {TOKENS: column(0)} if width > 1 + with_gold else {}
    if with_gold:
        shared[GOLD] = column(-2)
        if width == 2 and not all(is_span_tag(tag) for tags in shared[GOLD].values for tag in tags):
            raise InputError(f"{text.name} has one column of tags. Name the file with the gold tags: --ref FILE.")
    columns = {"document": constant(on_lines(documents, text.name, starts))} if document else {}
    return Rows(text.name, FORMAT, {OUTPUT: column(-1)}, None, shared, columns, text.notices)


FORMAT = TextFormat(
    name="conll", signs={Sign.COLUMNS: _is_conll}, read=_read, item="sentence", entry="sentence", holds="tags"
)
