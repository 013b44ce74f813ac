"""Files as spreadsheets, databases and other tools write them."""

import bz2
import io
import lzma
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import fairtrial
from tests.reading import scores, systems, warned

QUICK = {"learners": "baseline,ridge:lambda=1", "plan": 3, "jobs": 1}


def run(source, target="cost", **options):
    return fairtrial.run(source, target, **QUICK | options).to_dict()


def zipped(content, names=("t.csv", "__MACOSX/._t.csv")):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return packed.getvalue()


PACKERS = {"bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.fixture
def costs(visits):
    return visits.drop(columns="relapse").assign(cost=(100 + 20 * visits.marker).round(1))


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("merged.xlsx", "unmerged.xlsx"),
        ("two-header-rows.xlsx", "visits.csv"),
        ("visits.dta", "visits.csv"),
        ("visits.feather", "visits.csv"),
    ],
)
def test_the_same_table_in_another_form(cases, name, plain):
    assert run(cases / "files" / name)["data"]["digest"] == run(cases / "files" / plain)["data"]["digest"]


def test_merged_cells_in_a_title_a_header_and_the_rows(tmp_path):
    book, rng = Workbook(), np.random.default_rng(0)
    for row in (["Results"], ["dataset", "svm", None, "rf", None], [None, "mean", "std", "mean", "std"]):
        book.active.append(row)
    for at in range(12):
        book.active.append([f"set {at // 2}", *(rng.uniform(0.7, 0.9, 4) * [1, 0.01, 1, 0.01])])
    for span in ("A1:E1", "A2:A3", "B2:C2", "D2:E2", *(f"A{row}:A{row + 1}" for row in range(4, 16, 2))):
        book.active.merge_cells(span)
    book.save(tmp_path / "t.xlsx")
    result = fairtrial.rank(tmp_path / "t.xlsx").to_dict()
    assert (set(systems(result)), result["n"]) == ({"svm mean", "rf mean"}, 6)


def test_an_opendocument_sheet_is_read_like_a_csv(tmp_path, write):
    rows = [["old", "new"], *([str(at % 3), str(at % 5)] for at in range(12))]
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Scores">{body}</table:table>')
    clean = fairtrial.compare(write("t.csv", "\n".join(map(",".join, rows))))
    assert systems(fairtrial.compare(tmp_path / "t.ods").to_dict()) == systems(clean.to_dict())


def test_two_header_rows_in_a_csv(costs, write):
    data = run(write("t.csv", "Patient,,Visit,\n" + costs.to_csv(index=False)))["data"]
    assert (data["rows"], data["features"]) == (120, ["marker", "age", "site"])


@pytest.mark.parametrize(("name", "column"), [("units.csv", "weight"), ("durations.csv", "hours")])
def test_units_and_durations_are_warned_of(cases, name, column):
    assert f'"{column}"' in warned(run(cases / "files" / name))["odd-column"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "odd"), [("{}.5°C", True), ("{} mg/dL", True), ("1h {}m", True), ("0:{}:07", True), ("{}th", False)]
)
def test_other_quantities_in_words(costs, form, odd):
    table = costs.assign(extra=[form.format(10 + at % 40) for at in range(120)])
    assert ("odd-column" in warned(run(table))) == odd


def test_codes_and_long_ids_are_no_quantities(cases):
    assert run(cases / "files/postal-codes.csv")["data"]["kinds"]["zip"] == "category"
    path = cases / "files/long-ids.csv"
    assert run(path)["data"]["dropped"] == [{"column": "tweet_id", "reason": "id-column"}]
    assert run(path, group="tweet_id")["groups"] == pd.read_csv(path).tweet_id.nunique()


def test_long_whole_numbers_in_a_frame_and_padded_times(costs):
    table = costs.assign(post=10**18 + np.arange(120) * 3, day=[f"{at:03}" for at in range(120)])
    data = run(table, time="day", plan=None)["data"]
    assert (data["time"], "post" in data["features"]) == ("day", False)


def test_markdown(cases):
    assert scores(fairtrial.rank(cases / "files/scores.md")) == scores(fairtrial.rank(cases / "files/scores.csv"))


def test_markdown_among_prose_and_with_markup(write, refused):
    rows = [f"[q{at}](x) | **0.{at + 1}** | `0.1`" for at in range(7)]
    lines = ["# Results", "", "id | new | a\\|b", "--|:-:|--:", *rows, "", "That is all, so far."]
    assert scores(fairtrial.compare(write("t.md", lines))) == pytest.approx({"new": 0.4, "a|b": 0.1})
    assert "line 6 has more cells" in refused("compare", write("u.md", [*lines[:5], "q | 1 | 2 | 3"]))


def test_times_with_zones_of_whole_hours(cases, costs):
    assert run(cases / "files/postgres-times.csv", time="when", plan=None)["data"]["time"] == "when"
    instants = pd.date_range("2024-01-01", periods=120, freq="h")
    local = [f"{when + pd.Timedelta(hours=-5 * (at % 2))}.25-0{5 * (at % 2)}" for at, when in enumerate(instants)]
    zoned, plain = (run(costs.assign(when=times), time="when", plan=None) for times in (local, instants))
    assert zoned["data"]["digest"] == plain["data"]["digest"]


def test_a_stored_index_is_a_column(cases, tmp_path):
    path = cases / "files/indexed.parquet"
    assert run(path, group="clinic")["groups"] == pd.read_parquet(path).index.nunique()
    pd.read_csv(cases / "files/scores-grand-total.csv", index_col=0).to_parquet(tmp_path / "t.parquet")
    assert fairtrial.rank(tmp_path / "t.parquet").to_dict()["n"] == 14


@pytest.mark.slow
@pytest.mark.parametrize("ending", PACKERS)
def test_compressed_tables_are_read_within_the_limit(costs, write, refused, monkeypatch, ending):
    content = costs.to_csv(index=False).encode()
    path = write(f"t.csv.{ending}", PACKERS[ending](content))
    assert run(path)["data"]["digest"] == run(write("t.csv", content))["data"]["digest"]
    packed = path.read_bytes()
    assert "damaged" in refused("audit", write(f"u.{ending}", packed[:60] + bytes(40) + packed[100:]))
    monkeypatch.setenv("FAIRTRIAL_MAX_BYTES", "5000")
    assert "once decompressed" in refused("audit", write(f"v.{ending}", PACKERS[ending](content * 3)))


def test_an_archive_of_several_files_lists_them(write, refused):
    assert "a.csv, b.csv" in refused("audit", write("t.zip", zipped(b"x,y\n1,2\n", ("a.csv", "b.csv"))))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv.bz2", "csv.xz", "csv.zip", "dta", "feather", "md"])
def test_split_and_audit_keep_the_format(costs, tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    if ending == "md":
        path.write_text(f"# Costs\n\n{costs.to_markdown(index=False)}\n\nThe end.\n")
    elif ending == "dta":
        coded = costs.assign(site=costs.site.map({"north": 1, "south": 5, "east": 9}))
        coded.to_stata(path, write_index=False, value_labels={"site": {1: "north", 5: "south", 9: "east"}})
    elif ending == "feather":
        costs.to_feather(path)
    else:
        costs.to_csv(path, index=False)
    fairtrial.split(path, out=tmp_path, shares="50/50")
    train, test, clean = (tmp_path / f"{part}.{ending}" for part in ("train", "test", "clean"))
    assert train.read_bytes()[:2] == path.read_bytes()[:2] or ending == "dta"
    assert fairtrial.audit(train, path, clean=clean).to_dict()["n"] == 60
    assert run(clean)["data"]["digest"] == run(test)["data"]["digest"]
    if ending == "dta":
        assert set(pd.read_stata(train, convert_categoricals=False).site) == {1, 5, 9}
        assert set(pd.read_stata(train).site) == set(costs.site)


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["compare", "rank", "audit"])
@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), bytes(range(1, 256)) * 3],
    ids=["image", "no zeros"],
)
def test_an_unknown_binary_file_is_called_that(write, refused, verb, content):
    message = refused(verb, write("t.bin", content))
    assert ("binary file" in message, "utf" in message) == (True, False)


@pytest.mark.slow
def test_a_binary_file_that_fits_windows_1252_is_refused(write, refused):
    path = write("t.bin", pickle.dumps(np.arange(99.0)))
    assert all("t.bin" in refused(verb, path) for verb in ("compare", "rank", "audit"))


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--by", "--group"])
def test_a_file_of_levels_in_another_encoding(write, command, flag):
    table = write("t.csv", ["a,b", *(f"{at % 2},{at % 3 % 2}" for at in range(20))])
    levels = write("levels.txt", ("Köln\nZürich\n" * 10).encode("cp1252"))
    assert "levels.txt" in warned(command("compare", table, flag, levels, "--json").json)["encoding-guessed"]
    assert "encoding-guessed" not in warned(
        command("compare", table, flag, levels, "--encoding", "cp1252", "--json").json
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "spelling"),
    [("M/d/yyyy h:mm a", "%-m/%-d/%Y %-I:%M %p"), ("EEEE d MMM yy H:m:s", "%A %-d %b %y %-H:%-M:%-S")],
)
def test_date_patterns_of_arff(write, pattern, spelling):
    def digest(pattern, spelling):
        times = pd.date_range("2024-01-09", periods=40, freq="317min")
        rows = [f"'{when.strftime(spelling)}',{at * 1.5}" for at, when in enumerate(times)]
        head = ["@relation r", f'@attribute when date "{pattern}"', "@attribute cost numeric", "@data"]
        return run(write("t.arff", head + rows))["data"]["digest"]

    assert digest(pattern, spelling) == digest("yyyy-MM-dd HH:mm", "%Y-%m-%d %H:%M")


@pytest.mark.parametrize("first", ["1", "+1 ", "1 # empty", "1e0", "-1\r"])
def test_libsvm_may_start_with_a_bare_label(write, first):
    rows = [f"{at * 1.5} 1:{at % 7} 3:0.5" for at in range(30)]
    data = run(write("t.txt", [first, *rows]), None)["data"]
    assert (data["rows"], data["features"]) == (31, ["1", "3"])


@pytest.mark.parametrize("second", ["1", "Q1"])
def test_the_second_column_of_a_trec_run_is_ignored(write, second):
    qrels = write("qrels", [f"{topic} 0 d1 1" for topic in range(6)])
    runs = [
        write(
            name, [f"{topic} {second} {doc} {at} {9 - at} {name}" for topic in range(6) for at, doc in enumerate(docs)]
        )
        for name, docs in {"a": ["d1", "d2"], "b": ["d2", "d1"]}.items()
    ]
    assert scores(fairtrial.compare(runs, reference=qrels, metrics="map")) == {"a": 1, "b": 0.5}


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["(a|aa)+$", "((?:a|a)*)$(?<=a)"])
def test_a_pattern_that_backtracks_is_refused(write, refused, pattern):
    table = write("t.csv", ["id,a,b", *(f"{'a' * 70}!b{at},1,{at % 2}" for at in range(9))])
    assert "takes too long" in refused("compare", table, "--group-pattern", pattern)


def test_reading_options_that_a_format_does_not_use(costs, tmp_path, write, command):
    costs.to_excel(book := tmp_path / "t.xlsx", index=False)
    lines = [write(name, ["0", "1", "1"] * 4) for name in "ab"]
    for flag, arguments in {
        "--delimiter": ("audit", book, "--delimiter", ";"),
        "--sheet": ("audit", write("t.csv", costs), "--sheet", "2"),
        "--no-header": ("audit", write("t.jsonl", costs.to_json(orient="records", lines=True)), "--no-header"),
        "--dates": ("compare", *lines, "--dates", "dmy"),
    }.items():
        assert warned(command(*arguments, "--json").json)["unused-option"].count(flag) == 1
    assert "encoding" in warned(run(costs, encoding="cp1252"))["unused-option"]
    assert "unused-option" not in warned(run(book, header=True, decimal=".", sheet=1))


def test_one_zero_byte_does_not_make_a_text_binary(costs, write, refused):
    assert "line 122 has a zero byte" in refused("audit", write("t.csv", costs.to_csv(index=False) + "\0"))


def test_padded_hours_are_numbers(write):
    file = write("hours.csv", ["hour,cost", *(f"{at % 24:02},{at % 24 * 10 + at % 7}" for at in range(72))])
    result = fairtrial.run(file, target="cost", learners="baseline", plan=3, jobs=1)
    assert result.to_dict()["data"]["kinds"] == {"hour": "number"}
