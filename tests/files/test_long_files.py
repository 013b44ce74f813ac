"""The middle of a long file is cut many lines at a time. It must give what reading row by row gives."""

import logging
import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairtrial
from fairtrial.core import progress
from fairtrial.core.errors import InputError
from fairtrial.core.factor import Factor
from fairtrial.core.options import Reading
from fairtrial.files import delimiter
from fairtrial.files.packed_texts import PackedTexts
from fairtrial.files.tables import plain_middle
from fairtrial.files.tables.delimited import read_delimited
from fairtrial.files.text import Text

N = 1200
RNG = np.random.default_rng(0)
LINES = [f"q{at},größe {at % 7},{score:.3f}" for at, score in enumerate(RNG.random(N))]
ODD_LINES = [
    *("", "  ", ",,", "a,b", "a,b,1,", "a,b,1,2", "a,b,", "a,,", ",,1", "a,\u00a0,\t", "a, b,1", "a,b ,1.10"),
    *('"a","b","1"', '"a,b",c,1', '"a""b",c,1', '"a\nb",c,1', '"a,b,1', 'a"b,c,1', '"",b,1', '",b,"', '"a"b,c,1'),
    *("Source: us,,", "# a note", "Total,,1", "a,b\r,1", "a,b,1\r", f"{'x' * 65},b,1", "a,日本語,٣", "a,b,1\0"),
]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(plain_middle, "_FEWEST_LINES", N)
    monkeypatch.setattr(delimiter, "_PIECE", 500)


def read(content, *, packs):
    try:
        table = read_delimited(Text("t.csv", content), Reading(packs_cells=packs))
    except InputError as error:
        return str(error), False
    columns = {name: table.column(name).tolist() for name in table.names}
    places = list(table.lines), table.source_rows().tolist(), table.omitted_lines, table.source
    return (columns, places, table.notices, table.reading.decimal), bool(table.packed)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_clean_file_is_packed(end, mark, quote):
    lines = (mark.join(f"{quote}{cell}{quote}" for cell in line.split(",")) for line in ["id,kind,score", *LINES])
    content = end.join(["A title", *lines, "", "Source: us"])
    assert read(content, packs=True) == (read(content, packs=None)[0], True)


@pytest.mark.slow
@pytest.mark.parametrize("line", ODD_LINES)
def test_an_odd_line_anywhere_is_read_as_it_is_row_by_row(line):
    for at in (3, 998, 999, 1000, 1050, N - 101, N - 100, N - 99, N - 20, N):
        content = "\n".join(["id,kind,score", *LINES[:at], line, *LINES[at:], ""])
        assert read(content, packs=True)[0] == read(content, packs=None)[0], at


def test_a_short_row_and_a_long_one_do_not_make_up_for_each_other():
    content = "\n".join(["id,kind,score", *LINES[:1050], "a,b", "1,a,b,1", *LINES[1050:]])
    assert "line 1052 has 2 cells" in read(content, packs=True)[0]


@given(st.lists(st.text("01.e-' \\é\u0663abcdefghij", max_size=20) | st.floats().map(repr), min_size=1))
def test_packed_texts_read_as_their_list(texts):
    packed, plain = PackedTexts(np.array([text.encode() for text in texts])), Factor.of(texts)
    assert (list(packed), packed.tolist(), packed[-1], repr(packed)) == (texts, texts, texts[-1], repr(texts))
    assert (packed.factor.codes.tolist(), list(packed.factor.labels)) == (plain.codes.tolist(), plain.labels)
    try:
        numbers = list(map(float, texts))
    except ValueError:
        numbers = None
    np.testing.assert_equal(packed.numbers, numbers)


SCORES, KINDS = RNG.random((3, N)), RNG.integers(3, size=(3, N))
WIDE = pd.DataFrame({"id": range(N), "old": SCORES[0], "new": SCORES[1]})
LONG = WIDE.assign(task=KINDS[0]).melt(["id", "task"], var_name="model", value_name="score")
JOBS = {
    "wide": (WIDE, {}),
    "ids that are equal as numbers": (WIDE.assign(id=[f"{at // 2}.1{'0' * (at % 2)}" for at in range(N)]), {}),
    "a mean at the end": (pd.concat([WIDE, WIDE.mean().to_frame().T.assign(id="mean")]), {}),
    "a gap": (WIDE.assign(new=np.where(np.arange(N) == 1050, np.nan, SCORES[1])), {"missing": "drop"}),
    "long": (LONG.sample(frac=1, random_state=0), {"by": "task"}),
    "some rows": (LONG, {"where": "task=1", "changes": True}),
    "words": (WIDE.assign(old=np.where(KINDS[0], "pass", "fail"), new=np.where(KINDS[1], "pass", "fail")), {}),
    "a metric of one's own on normalized text": (
        pd.DataFrame({"gold": "the cat", "old": np.where(KINDS[0], "Cat.", "a dog"), "new": "The cat"}),
        {"reference": "gold", "metrics": {"same": fairtrial.per_item(operator.eq)}, "normalize": "squad"},
    ),
    "labels": (pd.DataFrame(KINDS.T, columns=["gold", "old", "new"]), {"reference": "gold", "resamples": 200}),
}


@pytest.mark.slow
@pytest.mark.parametrize(("frame", "options"), JOBS.values(), ids=JOBS)
def test_a_packed_file_gives_the_same_result(frame, options, tmp_path, monkeypatch):
    frame.to_csv(tmp_path / "t.csv", index=False)
    fast = fairtrial.compare(tmp_path / "t.csv", **options).to_dict()
    monkeypatch.setattr(plain_middle, "_FEWEST_LINES", 10 * N)
    assert fast == fairtrial.compare(tmp_path / "t.csv", **options).to_dict()


@pytest.mark.parametrize("packs", [True, None])
def test_slow_reading_shows_progress(packs, monkeypatch, caplog):
    monkeypatch.setattr(progress, "_FIRST_LINE_AFTER", 0)
    monkeypatch.setattr(progress, "_NEARLY_DONE", 0)
    with caplog.at_level(logging.INFO, "fairtrial"):
        read("\n".join(["id,kind,score", *LINES]), packs=packs)
    assert "reading the characters of t.csv: " in caplog.text
