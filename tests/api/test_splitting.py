import gzip
import io
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairtrial

PARTS = ("train", "dev", "test")
CELL = st.sampled_from(["", " a ", 'say "hi"', "two\nlines", "1,5", "007", "NA", "é"])


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.integers(0, 11), CELL, st.integers(0, 3), st.sampled_from("pq")), max_size=60),
    st.booleans(),
    st.integers(0, 99),
)
def test_no_row_is_lost_repeated_or_altered_and_no_group_or_duplicate_is_parted(rows, grouped, seed):
    rows = [(at + 20, f"note {at}", at + 10, "pq"[at % 2]) for at in range(8)] + rows
    frame = pd.DataFrame(rows, columns=["who", "note", "x", "y"]).astype(str)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(source := Path(folder, "all.csv"), index=False)
        fairtrial.split(source, target="y", group="who" if grouped else None, seed=seed, out=Path(folder, "parts"))
        parts = [pd.read_csv(Path(folder, "parts", f"{name}.csv"), dtype=str, keep_default_na=False) for name in PARTS]
    found = [list(map(tuple, part.to_numpy())) for part in parts]
    assert Counter(row for part in found for row in part) == Counter(map(tuple, frame.to_numpy()))
    assert sum(len(set(part)) for part in found) == len(frame.drop_duplicates())
    assert not grouped or sum(part.who.nunique() for part in parts) == frame.who.nunique()


@pytest.mark.slow
def test_shares_and_classes_hold_and_nothing_is_overwritten_unasked(command, refused, write, tmp_path):
    rows = fairtrial.synth("gaussian", rows=1000, imbalance=0.1).to_frame("rows")
    run = ("split", write("all.csv", rows), "--target", "y", "--out", tmp_path / "parts")
    assert [part["rows"] for part in command(*run, "--json").json["data"]["parts"]] == pytest.approx(
        [700, 150, 150], abs=1
    )
    assert [pd.read_csv(tmp_path / f"parts/{name}.csv").y.mean() for name in PARTS] == pytest.approx(
        [rows.y.mean()] * 3, abs=0.007
    )
    assert command("blind", "log", tmp_path / "parts/test.csv", "--json").json["looks"] == []
    assert "--force" in refused(*run)
    assert command(*run, "--force").status == 0


def test_by_time(write, tmp_path):
    rows = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=50).repeat(2), "x": np.linspace(0, 1, 100)}).sample(
        frac=1, random_state=0
    )
    fairtrial.split(write("all.csv", rows), time="day", out=tmp_path)
    train, dev, test = (pd.read_csv(tmp_path / f"{name}.csv").day for name in PARTS)
    assert (train.max() < dev.min(), dev.max() < test.min(), len(train)) == (True, True, 70)


def workbook(frame):
    frame.to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


FORMATS = {
    "t.xlsx": (workbook, lambda path: pd.read_excel(path, engine="openpyxl")),
    "t.parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "t.jsonl": (lambda frame: frame.to_json(orient="records", lines=True), lambda path: pd.read_json(path, lines=True)),
    "t.tsv.gz": (
        lambda frame: gzip.compress(frame.to_csv(index=False, sep="\t").rstrip().encode("utf-16")),
        lambda path: pd.read_csv(path, sep="\t", encoding="utf-16"),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
def test_parts_are_in_the_input_s_format(write, tmp_path, visits, name):
    encode, read = FORMATS[name]
    fairtrial.split(write(name, encode(visits)), target="relapse", out=tmp_path / "parts")
    again = pd.concat(read(tmp_path / "parts" / name.replace("t", part, 1)) for part in PARTS)
    pd.testing.assert_frame_equal(
        *(frame.sort_values(["marker", "age"], ignore_index=True) for frame in (again, visits))
    )


@pytest.mark.parametrize("name", ["credit-g/credit-g.arff", "heart-scale/heart_scale", "sms-spam/SMSSpamCollection"])
def test_parts_of_real_files_run_and_pass_the_audit(data, command, tmp_path, name):
    target = ("--target", "1") if "sms" in name else ()
    train, dev, test = (
        part["files"][0]
        for part in command("split", data / "tables" / name, *target, "--out", tmp_path, "--json").json["data"]["parts"]
    )
    assert command("run", train, "--dev-data", dev, "--test-data", test, *target, "--learners", "ridge").status == 0
    assert command("audit", train, test, *target).status == 0


def test_parallel_text_stays_aligned(command, write, tmp_path):
    source, documents = [f"sentence {at % 90}" for at in range(100)], [f"d{at // 4}" for at in range(100)]
    files = write("c.en", source), write("c.de", [f"Satz\u2028{at}" for at in range(100)])
    assert command("split", *files, "--group", write("docs", documents), "--out", tmp_path).status == 0
    seen = []
    for part in PARTS:
        english, german = ((tmp_path / f"{part}.{side}").read_text().split("\n")[:-1] for side in ("en", "de"))
        numbers = [int(line.split("\u2028")[1]) for line in german]
        assert english == [source[at] for at in numbers]
        seen += [*set(english), *{documents[at] for at in numbers}]
    assert len(seen) == len(set(seen)) == 90 + 25
