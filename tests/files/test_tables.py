import gzip
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from fairtrial import FairtrialError
from fairtrial.api.keywords import parsed
from fairtrial.core.options import Reading, TableOptions
from fairtrial.files.tables.formats import read_table
from fairtrial.files.values.column_kinds import read_column
from fairtrial.inputs.dataset.load import load_dataset

ROWS = [
    ["size", "town", "seen", "label"],
    ["1.5", "Zürich", "2024-01-31", "yes"],
    ["", "Lyon, Rhône", "2024-02-01", "no"],
    ["1234.25", "None", "2024-02-13", "no"],
    ["-3", "Zürich", "2024-03-01", "yes"],
    ["0.125", 'The "Old" Town', "2024-03-01", "no"],
    ["7", "None", "2024-12-24", "yes"],
]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
CLEAN = FRAME.to_csv(index=False)
TYPED = FRAME.assign(size=pd.to_numeric(FRAME["size"]), seen=pd.to_datetime(FRAME["seen"]))


def loaded(path, keywords):
    return load_dataset(path, parsed(TableOptions, keywords))


def digest(path, **options):
    return loaded(path, {"target": "last"} | options).digest


def changed(column, change, **options):
    return FRAME.assign(**{column: FRAME[column].map(change)}).to_csv(index=False, **options)


VARIANTS = {
    "semicolons": FRAME.to_csv(index=False, sep=";"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "tabs, no quoting": "\n".join(map("\t".join, ROWS)),
    "pipes": FRAME.to_csv(index=False, sep="|"),
    "runs of spaces": changed("size", lambda cell: cell or "NA", sep=" ").replace(" 2024", "    2024"),
    "single quotes": FRAME.to_csv(index=False, quotechar="'", quoting=1),
    "backslash escapes": FRAME.to_csv(index=False, doublequote=False, escapechar="\\", quoting=1),
    "no header": FRAME.to_csv(index=False, header=False),
    "decimal commas": changed("size", lambda cell: cell.replace(".", ",").replace("1234", "1.234"), sep=";"),
    "negative in brackets": CLEAN.replace("-3,", "(3),"),
    "sign last": CLEAN.replace("-3,", "3-,"),
    "full-width digits": CLEAN.replace("1.5,", "\uff11\uff0e\uff15,"),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CR LF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Visits, as exported\n\n" + CLEAN,
    "padded title": "Visits,,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,\n"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.to_csv(index_label=False),
    "padded cells": CLEAN.replace(",2024", ",  2024").replace("yes", " yes "),
    **{
        f"{mark} for missing": changed("size", lambda cell, mark=mark: cell or mark)
        for mark in ("?", "NA", "N/A", "#N/A")
    },
    "day first": changed("seen", lambda cell: "{2}/{1}/{0}".format(*cell.split("-"))),
    "month first": changed("seen", lambda cell: "{1}/{2}/{0}".format(*cell.split("-"))),
    "month names": changed("seen", lambda cell: pd.Timestamp(cell).strftime("%d %b %Y")),
    "label case": CLEAN.replace("2024-12-24,yes", "2024-12-24,YES"),
    "JSONL": TYPED.assign(seen=FRAME.seen).to_json(orient="records", lines=True),
    "JSON array": TYPED.assign(seen=FRAME.seen).to_json(orient="records"),
    "Parquet": TYPED.to_parquet(),
}


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS)
def test_an_ordinary_file_reads_as_the_clean_one(write, variant):
    assert digest(write("a file", VARIANTS[variant])) == digest(write("clean.csv", CLEAN))


def test_utf16_without_a_byte_order_mark_is_read_when_it_is_named(write):
    unmarked = write("a file", CLEAN.encode("utf-16-le"))
    assert digest(unmarked, encoding="utf-16-le") == digest(write("clean.csv", CLEAN))


def test_the_clean_file_has_the_values_that_pandas_finds(write):
    table = read_table(write("clean.csv", CLEAN), Reading())
    np.testing.assert_array_equal(read_column(table, "size").values, TYPED["size"])
    np.testing.assert_array_equal(read_column(table, "seen").values, TYPED["seen"])
    assert list(read_column(table, "town").values) == list(FRAME.town)


def test_a_sheet_is_picked_by_name_or_position(write, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        TYPED.head(4).to_excel(writer, sheet_name="few", index=False)
        TYPED.to_excel(writer, sheet_name="all", index=False, startrow=2, startcol=1)
    assert digest(book, sheet="all") == digest(book, sheet=2) == digest(write("clean.csv", CLEAN)) != digest(book)
    with pytest.raises(FairtrialError, match='Did you mean "all"'):
        digest(book, sheet="al")


def test_quotes_that_never_close_do_not_swallow_rows(write):
    table = read_table(write("sms", 'ham\t"so he said\nspam\twin now\nham\tand left"\nham\tok\n'), Reading())
    assert list(table.cells["2"]) == ['"so he said', "win now", 'and left"', "ok"]


HEADER = "% note\n@RELATION r\n@attribute 'a b' numeric\n@attribute kind {None, 'x, y'}\n@attribute c {no,yes}\n@data\n"


def test_sparse_arff_equals_dense(write):
    dense = write("dense.arff", HEADER + "0,None,no\n2.5,'x, y',yes % remark\n?,None,yes\n")
    thin = write("sparse.arff", HEADER + "{}\n{0 2.5, 1 'x, y', 2 yes}\n{0 ?,2 yes}\n")
    assert digest(dense) == digest(thin)
    assert list(read_column(read_table(thin, Reading()), "kind").values) == ["None", "x, y", "None"]


@pytest.mark.slow
def test_wide_sparse_files_stay_sparse(write, tmp_path):
    x, y = sparse.random(30, 600, 0.3, random_state=0, format="csr"), np.arange(30) % 2
    dump_svmlight_file(x, y, str(tmp_path / "wide"), zero_based=False)
    attributes = "".join(f"@attribute w{i} numeric\n" for i in range(600))
    rows = [
        "{" + ",".join(f"{i} {v}" for i, v in zip(row.indices, row.data, strict=True)) + f",600 {label}}}"
        for row, label in zip(x, y, strict=True)
    ]
    arff = write("wide.arff", f"@relation r\n{attributes}@attribute y {{0,1}}\n@data\n" + "\n".join(rows))
    for path in (tmp_path / "wide", arff):
        dataset = loaded(path, {})
        assert dataset.inputs.matrix.toarray() == pytest.approx(x.toarray())
        assert list(dataset.target) == list(y)


def test_libsvm_files_of_different_widths_line_up(write):
    dataset = loaded(write("train", "1 1:1 3:3\n-1 2:2\n"), {"test_data": write("test", "1 3:5 9:9\n")})
    assert dataset.inputs.matrix.toarray().tolist() == [[1, 0, 3], [0, 2, 0], [0, 0, 5]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,y\n", "no rows"),
        (CLEAN.replace("-3,", "-3,1,"), "line 5 has 5 cells"),
        (CLEAN.replace("-3,", '"-3,'), "line 5 has a quote"),
        (CLEAN.replace("-3,", "abc,"), 'line 5: column "size" should hold numbers, but has "abc"'),
        (CLEAN.replace("-3,", "inf,"), "line 5.*infinite"),
        (CLEAN.replace("town", "size"), '2 columns named "size"'),
        ("a;y\n1,234;x\n2,345;z\n", 'decimal=","'),
        ("a,y\n01/02/2024,x\n03/02/2024,z\n", 'dates="dmy"'),
        (CLEAN.replace("2024-02-13", "2024-02-30"), "line 4.*should hold dates"),
        (HEADER + "1,None\n", "line 7 has 2 values for 3"),
        (HEADER + "1,Nome,no\n", 'line 7.*Did you mean "None"'),
        ("1 1:2\n0 1:x\n", "line 2"),
        ('{"a": 1}\n{"a": \n', "line 2 is not valid JSON"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "`encoding`"),
        (json.dumps({"a": 1, "y": "x"}), "only one class"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(write, content, message):
    with pytest.raises(FairtrialError, match=message):
        digest(write("t", content))


def test_a_word_among_numbers_can_be_called_a_category_or_ignored(write):
    path = write("t.csv", CLEAN.replace("-3,", "abc,"))
    assert loaded(path, {"target": "LABEL", "categorical": "size"}).inputs.kinds["size"] == "category"
    assert "size" not in loaded(path, {"target": "label", "ignore": ["Size"]}).features


def test_one_and_one_point_zero_are_one_class(write):
    assert loaded(write("t.csv", "x,y\n.1,1\n.2,1.0\n.3,0\n.4,0.0\n"), {"target": "y"}).facts["classes"] == {
        "0": 2,
        "1": 2,
    }


def test_many_words_among_numbers_make_categories_but_not_in_silence(write):
    dataset = loaded(write("t.csv", CLEAN.replace("-3,", "few,").replace("7,", "many,")), {"target": "label"})
    assert [notice.code for notice in dataset.notices] == ["mixed-column"]
