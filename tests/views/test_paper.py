"""Tables and text for a paper, and the order of the report."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import fairtrial
from fairtrial.views.render.latex import as_tex
from tests.views.test_answer import spaced
from tests.views.test_reports import AWKWARD, long_names, outcomes

LEARNERS = {"target": "y", "learners": "baseline,ridge,knn", "plan": "2x3", "jobs": 1}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    files = [tmp_path_factory.mktemp("tables") / f"set{seed}.csv" for seed in range(3)]
    for seed, file in enumerate(files):
        fairtrial.synth("gaussian", rows=90, seed=seed, out=file)
    return files


def written(result, file, **options):
    return fairtrial.report(result, out=file, **options).read_text()


def rows_under(text, title):
    lines = text.partition(f"## {title}\n\n")[2].partition("\n\n")[0].splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if ":--" not in line]


@pytest.mark.slow
def test_data_sets_by_methods(tables, tmp_path):
    result = fairtrial.run(tables, **LEARNERS)
    (_, *names), *body, ranks, tallies = rows_under(written(result, tmp_path / "r.md"), "accuracy on each data set")
    scores = {}
    for (_, *cells), part in zip(body, result.to_dict()["datasets"], strict=True):
        found = part["metrics"][0]
        systems, best = {system["name"]: system for system in found["systems"]}, found["systems"][0]
        beaten = {pair["b"] for pair in found["pairs"] if pair["a"] == best["name"] and pair["verdict"] == "better"}
        assert "baseline" in beaten
        for name, cell in zip(names, cells, strict=True):
            mean, error = map(float, cell.strip("*").split(" ± "))
            assert (mean, error) == pytest.approx((systems[name]["score"], systems[name]["se"]), abs=0.0051)
            stars = 2 if systems[name]["score"] == pytest.approx(best["score"]) else int(name not in beaten)
            assert cell.count("*") == 2 * stars
        scores[part["name"]] = {name: system["score"] for name, system in systems.items()}
    frame = pd.DataFrame(scores).T[names].round(12)
    assert ranks == ["Mean rank", *(f"{rank:.2f}" for rank in frame.rank(axis=1, ascending=False).mean())]
    signs = np.sign(frame.sub(frame[names[0]], axis=0))
    assert tallies[2:] == ["/".join(str((signs[name] == sign).sum()) for sign in (1, 0, -1)) for name in names[1:]]


@pytest.mark.slow
def test_a_ranking_of_saved_runs_has_the_same_table(tables, tmp_path):
    together = written(fairtrial.run(tables, **LEARNERS), tmp_path / "together.md")
    apart = written(fairtrial.rank([fairtrial.run(table, **LEARNERS) for table in tables]), tmp_path / "apart.md")
    cells = [[row[1:] for row in rows_under(text, "accuracy on each data set")] for text in (together, apart)]
    assert cells[0] == cells[1]
    assert "±" in cells[1][1][0]


@pytest.mark.slow
def test_a_ranking_names_the_plans_of_its_small_and_its_large_tables(tmp_path):
    rng = np.random.default_rng(0)
    tables = [tmp_path / "small.csv", tmp_path / "large.csv"]
    for path, rows in zip(tables, (100, 20_000), strict=True):
        pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x", "y"]).to_csv(path, index=False)
    options = {"target": "y", "learners": ["baseline", "ridge:lambda=1"], "jobs": 1}
    together = fairtrial.run(tables, **options)
    apart = fairtrial.rank([fairtrial.run(table, **options) for table in tables])
    for result in (together, apart):
        assert "5x5-fold cross-validation or 2x5-fold cross-validation on each" in " ".join(str(result).split())
        assert "5-fold cross-validation or 2 repeats of" in " ".join(written(result, tmp_path / "r.md").split())
    assert "From 20,000 rows on" in " ".join(str(together).split())


def test_a_table_of_errors_has_its_lowest_in_bold(tmp_path):
    scores = pd.DataFrame({"a": [0.25, 0.5, 0.1], "b": [0.3, 0.5, 0.05]}, index=["x", "y", "z"])
    text = written(fairtrial.rank(scores, lower_is_better=True), tmp_path / "r.md")
    assert rows_under(text, "score on each data set") == [
        ["Data set", "a", "b"],
        ["x", "**0.25**", "0.30"],
        ["y", "**0.50**", "**0.50**"],
        ["z", "0.10", "**0.05**"],
        ["Mean rank", "1.50", "1.50"],
        ["Wins/ties/losses", "", "1/1/1"],
    ]


@pytest.mark.slow
def test_a_shared_grid_is_named_once(tables, tmp_path):
    result = fairtrial.run(tables[0], **LEARNERS | {"learners": {"all": "ridge", "fewer": "ridge:without=x1"}})
    text = written(result, tmp_path / "r.tex")
    assert (text.count("lambda in"), text.count("all and fewer: lambda in"), text.count("of ``y''")) == (1, 1, 1)


def test_quotes_open_and_close():
    assert as_tex("""of "y" ("a b"), Tango's 'new'""") == "of ``y'' (``a b''), Tango's `new'"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the path")
def test_wide_and_long_tables_compile_within_the_page(tables, tmp_path):
    results = [
        fairtrial.run(tables, **LEARNERS),
        fairtrial.compare(outcomes([*AWKWARD, *long_names(6)]), by=np.arange(200) % 2),
        fairtrial.rank(pd.DataFrame(spaced({f"Method {at}": at / 9 for at in range(12)}, 100))),
    ]
    body = "".join(written(result, tmp_path / "r.tex", details=True).partition(r"\paragraph")[0] for result in results)
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, check=True)
    assert re.findall(rb"Overfull.*|.*too large.*", done.stdout) == []


def test_the_report_leads_with_the_differences_and_sets_figures_side_by_side(browser, tmp_path):
    page = browser.new_page(viewport={"width": 1300, "height": 800})
    page.goto((fairtrial.compare(outcomes("abcd")).save(tmp_path / "r") / "report.html").as_uri())
    answer, gaps, scores, table = (
        page.locator(name).bounding_box() for name in (".answer", "#figure-differences", "#figure-scores", "#scores")
    )
    assert answer["y"] < gaps["y"] == scores["y"] < table["y"]
    assert gaps["x"] + gaps["width"] <= scores["x"]
    assert page.locator("#figure-matrix").count() == 1
    assert "raw p" in page.locator("#details").text_content()


@pytest.mark.slow
def test_an_empty_matrix_is_left_out_but_can_be_asked_for(tmp_path):
    result = fairtrial.compare(spaced(dict.fromkeys("abcd", 0)))
    assert "figure-matrix" not in written(result, tmp_path / "r.html")
    assert result.plot(figure="matrix").patches


@pytest.mark.slow
def test_every_kind_of_line_is_in_the_legend(tables):
    def legend(axes):
        return [text.get_text() for text in axes.figure.legends[0].get_texts()]

    options = LEARNERS | {"learners": "ridge,knn"}
    curve = fairtrial.curve(tables[0], sizes=[20, 40], **options).plot()
    assert legend(curve) == ["ridge", "knn", "thin: on the training rows", "best possible"]
    assert legend(fairtrial.run(tables[0], **options).plot()) == ["best possible"]


@pytest.mark.parametrize(("unpaired", "used", "other"), [(False, "Tango", "Welch"), (True, "Welch", "Tango")])
def test_the_methods_name_the_interval_that_a_difference_of_shares_got(unpaired, used, other, tmp_path):
    result = fairtrial.compare({"a": [1, 1, 0] * 20, "b": [0, 1, 0] * 20}, unpaired=unpaired)
    paper = fairtrial.report(result, out=tmp_path / "paper.md")
    text = " ".join(paper.read_text().split())
    assert f"{used}'s for differences" in text
    assert other not in text
