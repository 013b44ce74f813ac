import csv
import io
import itertools
import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.backends.backend_agg import FigureCanvasAgg

import fairtrial
from tests.reading import metric

AWKWARD = ["<b>a_b & 50%|$x$", "=1+1", "[x]~^\\#{y}--*z*"]


def outcomes(names, n=200):
    rng = np.random.default_rng(0)
    hardness = rng.random(n)
    return {name: hardness + rng.normal(0, 0.2, n) < 0.8 - 0.3 * at / len(names) for at, name in enumerate(names)}


def long_names(count):
    return [f"an-organisation/a-very-long-model-name-{at}B-instruct-2025" for at in range(count)]


def toy(kind="gaussian"):
    return fairtrial.synth(kind, rows=150).to_frame("rows")


QUICK = {"target": "y", "plan": 3, "jobs": 1}
RESULTS = {
    "awkward": lambda: fairtrial.compare(outcomes(AWKWARD), margin=0.02, by=np.arange(200) % 2, oracles=True),
    "25 systems": lambda: fairtrial.compare(outcomes(long_names(25))),
    "text": lambda: fairtrial.compare(
        {"a": ["<script>x</script> b", "c"], "b": ["a b", "c d"]}, reference=["a b", "c"], metrics="wer"
    ),
    "run": lambda: fairtrial.run(
        toy(),
        learners=dict(zip(AWKWARD, ["ridge", "knn", "baseline"], strict=True)),
        metrics="accuracy,log-loss,fit-time,model-size",
        **QUICK,
    ),
    "regression": lambda: fairtrial.run(toy("linear"), learners="ridge", **QUICK),
    "rank": lambda: fairtrial.rank(
        pd.DataFrame(np.random.default_rng(0).normal(np.arange(12) / 4, 1, (30, 12)), columns=long_names(12))
    ),
    "curve": lambda: fairtrial.curve(toy(), learners={AWKWARD[0]: "ridge", "_b": "knn"}, sizes=[10, 30, 90], **QUICK),
    "sweep": lambda: fairtrial.sweep(toy(), learner="knn", vary=["k=1,9", "weights=uniform,distance"], **QUICK),
    "power": lambda: fairtrial.power(effect=0.5, sd=1),
    "synth": lambda: fairtrial.synth("gaussian"),
    "audit": lambda: fairtrial.audit(["<i>same</i> line"], ["<i>same</i> line"]),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_report_in_a_phone_s_browser(browser, tmp_path, kind):
    result = RESULTS[kind]()
    folder, document = result.save(tmp_path / "result"), result.to_dict()
    assert fairtrial.load(folder).to_dict() == document
    assert str(fairtrial.load(folder)) == str(result)
    for ending in ("md", "tex", "csv"):
        assert fairtrial.report(folder, out=tmp_path / f"report.{ending}").stat().st_size

    page, complaints, requests = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "report.html").as_uri())
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert (page.locator("img").count() > 0, page.locator("script, i").count()) == (kind != "audit", 0)

    rows = page.eval_on_selector_all(
        "#scores tbody tr",
        "rows => rows.map(row => [...row.cells].map(cell => [cell.textContent, !!cell.querySelector('b')]))",
    )
    assert len(rows) == (len(metric(document)["systems"]) if document["kind"] in ("run", "compare", "rank") else 0)
    for (name, _), *cells in rows:
        for (text, bold), found in zip(cells[-len(document["metrics"]) :], document["metrics"], strict=True):
            system = next(system for system in found["systems"] if system["name"] == name)
            shown = re.findall(r"-?[\d.]+", text)
            for number, value in zip(
                shown, [system[key] for key in ("score", "low", "high") if system[key] is not None], strict=True
            ):
                assert float(number) == pytest.approx(value, abs=0.5001 * 10 ** -len(number.partition(".")[2]))
            assert bold == (name in found["best"] and len(rows) > 1)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 25])
@pytest.mark.parametrize("figure", ["scores", "differences"])
def test_long_names_do_not_collide_or_leave_the_figure(count, figure):
    axes = fairtrial.compare(outcomes(long_names(count))).plot(figure=figure)
    FigureCanvasAgg(axes.figure).draw()
    boxes = [text.get_window_extent() for text in (*axes.get_yticklabels(), axes.xaxis.label)]
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert all(box.x0 >= 0 and box.x1 <= axes.figure.bbox.x1 for box in boxes)


def test_users_text_stays_text(tmp_path, snapshot):
    result = fairtrial.compare(outcomes(AWKWARD))
    written = {
        ending: fairtrial.report(result, out=tmp_path / f"r.{ending}").read_text()
        for ending in ("md", "tex", "csv", "svg")
    }
    cells = [token.children for token in MarkdownIt().enable("table").parse(written["md"]) if token.type == "inline"]
    assert set(AWKWARD) <= {
        "".join(part.content for part in cell) for cell in cells if all(part.type == "text" for part in cell)
    }
    assert {row["name"] for row in csv.DictReader(io.StringIO(written["csv"]))} == {AWKWARD[0], "'=1+1", AWKWARD[2], ""}
    assert "&lt;b&gt;a_b &amp; 50%|$x$" in written["svg"]
    assert all(name in str(result) for name in AWKWARD)
    assert "&lt;b&gt;a_b" in result._repr_html_()
    # This snapshot compiles under pdfLaTeX.
    tables = written["tex"].partition(r"\paragraph")[0]
    assert tables == snapshot("awkward.tex", tables)


def test_control_characters_do_not_reach_the_terminal():
    assert "\x1b" not in str(fairtrial.compare(outcomes(["\x1b[2Jgone", "b"])))


def test_the_methods_paragraph_is_true_to_the_run_and_its_sources_are_given(tmp_path, visits):
    result = fairtrial.run(
        visits,
        target="relapse",
        group=np.arange(120) // 3,
        learners="baseline,ridge,knn:k=3",
        plan="2x4",
        adjust="bh",
        seed=5,
    )
    text = fairtrial.report(result, out=tmp_path / "r.md").read_text()
    for fact in (
        "120 rows in 40 groups",
        "2 repeats of stratified 4-fold",
        "lambda in {100, 10, 1,",
        "changes between repeats",
        "Benjamini-Hochberg",
        "for 3 pairs",
        "seed was 5",
        f"numpy {np.__version__}",
    ):
        assert fact in text
    assert re.findall(r"@\w+\{(\w+)", fairtrial.report(result, out=tmp_path / "r.bib").read_text()) == [
        "bayle2020",
        "benjamini1995",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_a_figure_in_each_format(command, refused, tmp_path, ending, start):
    (saved := tmp_path / "saved.json").write_text(fairtrial.compare(outcomes("abcd")).to_json())
    assert command("report", saved, "--out", tmp_path / f"f.{ending}", "--figure", "matrix").status == 0
    assert (tmp_path / f"f.{ending}").read_bytes().startswith(start)
    assert "has no figure" in refused("report", saved, "--out", tmp_path / f"f.{ending}", "--figure", "roc")
