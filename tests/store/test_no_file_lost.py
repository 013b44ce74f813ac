"""Nothing of the user's is overwritten or deleted, and what fairtrial wrote itself needs no --force."""

import inspect
import os
import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

import fairtrial
from fairtrial.experiment.execution.job_queue import JobQueue
from tests.reading import warned

FORMATS = Path(__file__).parents[1] / "formats"
RUN = ("run", "visits.csv", "--target", "relapse", "--learners", "baseline,ridge:lambda=1", "--plan", 3, "--jobs", 1)
COMPARE = ("compare", "a.txt", "b.txt", "--ref", "ref.txt")
SPLIT = ("split", "visits.csv", "--target", "relapse", "--out", "parts")
IN_TWO = (*SPLIT, "--shares", "80/20", "--force", "--json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, request, write, visits):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    # The figures are what makes a report slow.
    if "figure" not in request.node.name:
        monkeypatch.setattr("fairtrial.views.plots.registry.available", lambda record: [])
    write("visits.csv", visits)
    for name, labels in {"ref": "xy" * 10, "a": "xy" * 9 + "yx", "b": "xx" * 10, "c": "yy" * 10}.items():
        write(f"{name}.txt", list(labels))


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file() and path.name != ".lock"}


def database(*statements):
    with closing(sqlite3.connect(":memory:")) as connection:
        for statement in statements:
            connection.execute(statement)
        return connection.serialize()


@pytest.mark.slow
@pytest.mark.parametrize(
    "own",
    [
        {"result.json": '{"accuracy": 0.9}', "predictions.csv": "id,y\n1,0\n"},
        {"result.json": '{"format": 1, "kind": "run", "owner": "me"}'},
        {"result.json": '{"format": 2, "kind": "run", "about": "method"}'},
        {"predictions.csv": "id,y\n1,0\n"},
        {"report.html": "<title>My fairtrial notes</title>"},
        {"fits.sqlite": "notes"},
        {"fits.sqlite": database("create table fits (name, value)")},
        {"fits.sqlite": database("create table fits (key, fit, checksum)", "pragma user_version = 2")},
    ],
    ids=lambda own: "+".join(own),
)
def test_a_folder_with_foreign_files_is_refused_before_any_fit(command, refused, write, monkeypatch, own):
    for name, content in own.items():
        write(f"out/{name}", content)
    before = files_in("out")
    with monkeypatch.context() as patched:
        patched.setattr(JobQueue, "__init__", lambda *_: pytest.fail("fitting began"))
        assert "--force" in refused(*RUN, "--out", "out")
        assert "--force" in refused(*COMPARE, "--out", "out")
    assert files_in("out") == before
    assert command(*RUN, "--out", "out", "--force").status == 0
    assert len(fairtrial.load("out").to_frame("predictions")) == 240
    assert "6 of 6 fits" in command(*RUN, "--out", "out").err


@pytest.mark.slow
@pytest.mark.parametrize("content", [b"id,y\n1,0\n", (FORMATS / "run/predictions.csv").read_bytes()], ids=len)
def test_predictions_beside_a_result_that_has_none_are_the_user_s(command, refused, write, content):
    command(*COMPARE, "--out", "out")
    own = write("out/predictions.csv", content)
    assert "--force" in refused(*COMPARE, "--out", "out")
    with pytest.raises(fairtrial.InputError, match="move that file"):
        fairtrial.load("out").save("out")
    assert command(*COMPARE, "--out", "out", "--force").status == 0
    assert own.read_bytes() == content
    with pytest.raises(fairtrial.InputError, match="no predictions"):
        fairtrial.load("out").to_frame("predictions")


@pytest.mark.slow
def test_each_kind_of_result_gives_way_to_the_next(command, write, visits):
    shutil.copytree(FORMATS / "run", "out")
    write("more.csv", visits[:90])
    for arguments in (RUN, (*RUN, "more.csv"), ("curve", *RUN[1:], "--sizes", "30,60"), COMPARE):
        assert command(*arguments, "--out", "out").status == 0
    assert set(files_in("out")) == {"result.json", "report.html", "fits.sqlite"}
    fairtrial.synth("null", rows=20).save("out")
    assert command(*COMPARE, "--out", "out").status == 0
    assert not Path("out/predictions.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize("step", ["write_bytes", "unlink", "replace"])
def test_a_failed_report_leaves_no_mixed_folder(command, refused, monkeypatch, step):
    command(*COMPARE, "--out", "out")
    before, usual = files_in("out"), getattr(Path, step)

    def failing(path, *arguments, **options):
        if any("report.html" in str(part) or "<!doctype" in str(part) for part in (path, *arguments)):
            raise OSError(28, "No space left on device")
        return usual(path, *arguments, **options)

    monkeypatch.setattr(Path, step, failing)
    assert "report.html cannot be written" in refused(*COMPARE, "c.txt", "--out", "out")
    if step == "replace":
        assert set(files_in("out")) == {"result.json"}
    else:
        assert files_in("out") == before


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["visits.csv", "./out/../visits.csv", "~/visits.csv", "link.csv"])
def test_a_report_never_replaces_the_data(command, refused, spelling):
    command(*RUN, "--out", "out")
    Path("link.csv").symlink_to("visits.csv")
    before = files_in(".")
    assert "is an input" in refused("report", "out", "--out", spelling, "--force")
    with pytest.raises(fairtrial.InputError, match="is an input"):
        fairtrial.report(fairtrial.run("visits.csv", target="relapse", learners="baseline", plan=3), out=spelling)
    assert files_in(".") == before


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "md", "tex", "bib", "html", "svg", "png", "pdf"])
def test_a_report_or_a_figure_replaces_only_its_like(command, refused, write, ending):
    own = write(f"mine.{ending}", "metric,name,score\n")
    arguments = ("report", FORMATS / "compare.json", "--out", own)
    assert "--force" in refused(*arguments)
    assert own.read_text() == "metric,name,score\n"
    assert command(*arguments, "--force").status == command(*arguments).status == 0


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "md", "tex", "bib"])
def test_the_report_of_any_result_is_known_again(ending):
    stored = [FORMATS / f"{kind}.json" for kind in ("audit", "curve", "power", "rank", "sweep")]
    for result in [*stored, *sorted(FORMATS.glob("results/*.json")), stored[0]]:
        assert fairtrial.report(result, out=f"report.{ending}").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("flag", "name"), [("--plot", "figure.svg"), ("--save-model", "model.pkl")])
def test_a_figure_or_a_model_replaces_only_its_like(command, refused, write, flag, name):
    own = write(name, "mine")
    assert "--force" in refused(*RUN, flag, name)
    assert own.read_text() == "mine"
    assert command(*RUN, flag, name, "--force").status == command(*RUN, flag, name).status == 0


def test_python_draws_over_no_file_of_the_user_s(write):
    with pytest.raises(fairtrial.InputError, match="not a figure"):
        fairtrial.load(FORMATS / "compare.json").plot(write("paper.pdf", "%PDF-1.5"))


def test_a_model_is_not_saved_where_the_result_goes(refused):
    assert "another name" in refused(*RUN, "--out", "out", "--save-model", "out/result.json")


def test_an_input_is_known_under_another_spelling(refused, write):
    assert "is an input" in refused("audit", "a.txt", "~/b.txt", "--clean", "b.txt")
    write("out/predictions.csv", [f"{row},{row // 2}" for row in range(20)])
    assert "is an input" in refused(*COMPARE, "--group", "out/predictions.csv:2", "--out", "out", "--force")


def test_a_pipe_is_not_replaced_by_a_file(refused):
    os.mkfifo("pipe")
    assert "a pipe" in refused("audit", "a.txt", "b.txt", "--clean", "pipe")


def test_synth_replaces_only_a_table_that_is_as_it_wrote_it(command, refused, write):
    synth = ("synth", "null", "--rows", 20, "--out")
    assert command(*synth, "toy.csv").status == command(*synth, "toy.csv", "--seed", 1).status == 0
    write("toy.csv", "my,rows\n")
    write("other.csv.truth.json", '{"mine": true}')
    before = files_in(".")
    for name in ("toy.csv", "~/visits.csv", "other.csv"):
        assert "--force" in refused(*synth, name)
    assert files_in(".") == before
    assert command(*synth, "toy.csv", "--force").status == 0


@pytest.mark.slow
@pytest.mark.parametrize("earlier", ["the same data", "other data"])
def test_a_split_in_two_removes_the_earlier_dev_part(command, write, visits, earlier):
    command(*SPLIT)
    command("blind", "seal", "parts/dev.csv")
    write("parts/dev.notes", "mine")
    if earlier == "other data":
        write("visits.csv", visits.assign(age=visits.age + 1))
    assert "stale-part" not in warned(command(*IN_TWO).json)
    assert set(files_in("parts")) == {"train.csv", "test.csv", "test.csv.ledger.jsonl", "dev.notes"}


def test_a_split_keeps_a_dev_file_that_it_did_not_write_or_that_it_reads(command, write, visits):
    command(*SPLIT)
    assert "stale-part" in warned(command("split", "parts/dev.csv", *IN_TWO[2:]).json)
    assert Path("parts/dev.csv").exists()
    write("parts/dev.csv", visits[:10])
    assert "stale-part" in warned(command(*IN_TWO).json)
    assert Path("parts/dev.csv").exists()


def test_a_refused_split_changes_nothing(command, refused):
    command(*SPLIT)
    before = files_in("parts")
    assert "--looks" in refused(*IN_TWO, "--looks", 0)
    assert files_in("parts") == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["clean.csv", "clean.csv.gz"])
def test_audit_replaces_only_what_it_would_write(visits, write, command, refused, name):
    train, test, clean = write("train.csv", visits[:80]), write("test.csv", visits[70:]), write(name, visits[90:99])
    arguments = ("audit", train, test, "--clean", clean)
    assert "--force" in refused(*arguments)
    assert clean.read_text() == visits[90:99].to_csv(index=False)
    assert [command(*arguments, "--force").status, command(*arguments).status] == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_a_user_s_own_matplotlib_figure_is_kept(write, tmp_path, command, refused, ending):
    from matplotlib.figure import Figure

    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(ending)
    Figure().savefig(mine := tmp_path / f"mine.{ending}", dpi=200, metadata=undated)
    arguments = ("compare", write("scores.csv", ["a,b", *["1,0", "1,1"] * 20]), "--plot", mine)
    assert "--force" in refused(*arguments)
    assert [command(*arguments, "--force").status, command(*arguments).status] == [0, 0]


@pytest.mark.slow
def test_predictions_with_a_column_of_the_user_s_are_kept(visits, tmp_path):
    result = fairtrial.run(visits, target="relapse", learners="baseline", plan=3, jobs=1, out=tmp_path)
    result.to_frame("predictions").assign(note="checked").to_csv(tmp_path / "predictions.csv", index=False)
    with pytest.raises(fairtrial.InputError, match="force"):
        fairtrial.compare({"a": [0, 1], "b": [1, 1]}, out=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "md", "tex", "bib", "html", "svg", "png", "pdf"])
@pytest.mark.parametrize("where", [0, 0.5, 1])
def test_a_report_or_a_figure_that_the_user_has_added_to_is_kept(command, refused, ending, where):
    arguments, file = ("report", FORMATS / "rank.json", "--out", f"r.{ending}"), Path(f"r.{ending}")
    command(*arguments)
    at = int(where * len(content := file.read_bytes()))
    file.write_bytes(edited := content[:at] + b"mine" + content[at:])
    assert "--force" in refused(*arguments)
    assert file.read_bytes() == edited


@pytest.mark.slow
def test_a_mark_leaves_a_figure_or_a_table_readable(command):
    for ending in ("png", "svg", "csv"):
        command("report", FORMATS / "compare.json", "--out", f"r.{ending}")
    with Image.open("r.png") as picture:
        assert "fairtrial" in picture.text
    assert ElementTree.parse("r.svg").getroot().tag.endswith("svg")
    assert pd.read_csv("r.csv").score[0] == fairtrial.load(FORMATS / "compare.json").metrics[0].systems[0].score


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("report.html", "</body>", "<p>Mine</p></body>"),
        ("result.json", '"seed"', '"note": 1, "seed"'),
        ("predictions.csv", "yes", "no"),
    ],
)
def test_an_edit_in_a_result_folder_is_kept_and_new_line_ends_are_none(command, refused, name, old, new):
    command(*RUN, "--out", "out")
    for file in map(Path("out").joinpath, ("report.html", "result.json", "predictions.csv")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert command(*RUN, "--out", "out").status == 0
    Path("out", name).write_text(Path("out", name).read_text().replace(old, new, 1))
    before = files_in("out")
    assert name in refused(*RUN, "--out", "out")
    assert (files_in("out"), Path("out/earlier").exists()) == (before, False)


@pytest.mark.slow
def test_a_result_with_no_mark_is_moved_aside_whole(command):
    shutil.copytree(FORMATS / "second-release/run", "out")
    before = files_in("out")
    assert "out/earlier" in command(*RUN, "--out", "out").err
    assert files_in("out/earlier") == {name: content for name, content in before.items() if name != "fits.sqlite"}
    assert command(*RUN, "--out", "out").status == 0
    assert not Path("out/earlier-2").exists()


@pytest.mark.slow
def test_a_pickle_of_the_user_s_that_holds_a_model_is_kept(command, refused, write):
    command(*RUN, "--save-model", "model.pkl")
    write("model.pkl", pickle.dumps([pickle.loads(Path("model.pkl").read_bytes()), "my notes"]))
    assert "--force" in refused(*RUN, "--save-model", "model.pkl")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fits.sqlite", "report.html", "result.json"])
def test_a_file_that_cannot_be_read_is_not_written_over(command, refused, monkeypatch, name):
    command(*RUN, "--out", "out")
    before, usual = files_in("out"), Path.stat

    def failing(path, **options):
        if path.name == name and inspect.currentframe().f_back.f_code.co_name == "is_foreign":
            raise OSError(5, "Input/output error")
        return usual(path, **options)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "stat", failing)
        assert "cannot be read" in refused(*RUN, "--out", "out")
        if name == "fits.sqlite":
            assert "cannot be read" in refused(*RUN, "--out", "out", "--force")
    assert files_in("out") == before
