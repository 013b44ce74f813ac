import dataclasses
import functools
import itertools
import json
import re

import numpy as np
import pytest

import fairtrial
from fairtrial.analysis.followups.changed_items import by_size, changes_of, gains_of, taken, within_variation
from fairtrial.core.results.changes import Changes, ItemTable, Slice, SystemItems
from fairtrial.store.results import as_json
from fairtrial.views.render import changes_page, html
from fairtrial.views.render.changes_page import changes_section

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    '"><img src=x onerror=alert(1)>',
    "</style><i>&amp; {{ 7 * 7 }}",
    "__proto__",
    "constructor",
    "line\u2028break\0",
    "lone \ud800 half \U0001f600",
    "\u2069\u202egnirts",
    "W" * 110,
]
SHOWN = [*HOSTILE[:6], r"line\u2028break\u0000", "lone \\ud800 half \U0001f600", r"\u2069\u202egnirts", HOSTILE[-1]]

QUIZ = ItemTable(
    ids=["q1", "q2", "q3", "q4", "q5", "q6"],
    systems={
        "new": SystemItems(
            [1, 0.25, 0.5, 0.75, None, 0],
            outputs=["The capital is Paris.", "f(x) = 3", "blue", "seven", "", "a whale"],
            means=[1, 0.25, 0.5, 0.75, 0, 0],
            errors=[0, 0, 0, 0.25, 0, 0],
        ),
        "old": SystemItems(
            [0, 1, 0.5, 0.25, 1, 0.25],
            outputs=["The old capital is Lyon.", "f(x) = 4", "blue", "six", "Ottawa", "an orca"],
            means=[0, 1, 0.5, 0.25, 1, 0.25],
            errors=[0, 0, 0, 0.25, 0, 0],
        ),
        "tiny": SystemItems([0] * 6, outputs=["dunno"] * 6, means=[0] * 6, errors=[0] * 6),
    },
    signs=[1] * 6,
    inputs=["Capital of France?", "2 + 2?", "Sky?", "3 + 4?", "Capital of\nCanada?", "Well. " * 60 + "Largest mammal?"],
    references=["Paris", "four", "blue", "seven", "Ottawa", ""],
    fields={"topic": ["places", "sums", "nature", "sums", "places", "nature"]},
)


def changes_from(table, **more):
    a, b = list(table.systems)[:2]
    gains = gains_of(table, a, b)
    counts = {"better": int((gains > 0).sum()), "worse": int((gains < 0).sum()), "same": int((gains == 0).sum())}
    return Changes(**{"a": a, "b": b, "directed": True, "items": table} | counts | more)


def numbered(new, old, **more):
    count = len(new.scores)
    return ItemTable([str(at) for at in range(count)], {"new": new, "old": old}, [1] * count, **more)


def rising(count, text=""):
    """Each item changed more than the one before it."""
    new, old = [at + 1.0 for at in range(count)], [0.0] * count
    return numbered(*(SystemItems(own, outputs=[text] * count) for own in (new, old)), inputs=[text] * count)


def hostile():
    count = len(HOSTILE)
    systems = {
        name: SystemItems([(at + turn) % 2 for at in range(count)], outputs=HOSTILE[turn:] + HOSTILE[:turn])
        for turn, name in enumerate(HOSTILE)
    }
    table = ItemTable(HOSTILE, systems, [1] * count, HOSTILE, HOSTILE, dict.fromkeys(HOSTILE, HOSTILE))
    return changes_from(table, slices=(Slice("__proto__", HOSTILE[0], 1, -1, 0, 0.01),))


@functools.cache
def plain_record():
    return fairtrial.compare({"new": [1, 1, 0, 1], "old": [0, 1, 0, 0]})._record


def record_with(changes):
    return dataclasses.replace(plain_record(), changes=changes)


@pytest.fixture
def without_figures(monkeypatch):
    """Drawing them would take most of each test's time."""
    monkeypatch.setattr("fairtrial.views.plots.registry.in_a_report", lambda record: ([], []))


@pytest.fixture(scope="module")
def tabs(browser):
    """One with scripts and one without. Opening one for each test would double the time."""
    opened = {scripts: browser.new_page(java_script_enabled=scripts) for scripts in (True, False)}
    opened[True].add_init_script("if (location.search === '?no-segmenter') delete Intl.Segmenter")
    yield opened
    for page in opened.values():
        page.close()


@pytest.fixture
def visit(tabs, tmp_path, without_figures):
    """Opens the report. No test that uses it may see a request, a complaint or a dialog."""
    visited, trouble = [], []
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url in visited or trouble.append(request.url),
    }

    def call(changes, *, width=1200, scripts=True, query=""):
        page, file = tabs[scripts], tmp_path / f"report-{len(visited)}.html"
        file.write_bytes(html.page(record_with(changes)).encode())
        visited.append(file.as_uri() + query)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(visited[-1])
        return page

    for page, event in itertools.product(tabs.values(), listeners):
        page.on(event, listeners[event])
    yield call
    for page, event in itertools.product(tabs.values(), listeners):
        page.remove_listener(event, listeners[event])
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def ids(page):
    return texts(page, "#changes-table .id")


def counts(page):
    """All, better, worse and same."""
    return [int(text.replace(",", "")) for text in texts(page, "#changes-side b")]


def focused(page):
    return page.evaluate("(document.activeElement.labels?.[0] ?? document.activeElement).textContent.trim()")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def marks(page):
    return [texts(page, f".outputs > div:nth-child({side}) mark") for side in (1, 2)]


def scrolls_sideways(page):
    boxes = "[document.documentElement, document.querySelector('dialog')]"
    return page.evaluate(f"{boxes}.some(box => box.scrollWidth > box.clientWidth)")


def test_a_reader_filters_searches_and_sorts(visit):
    page = visit(changes_from(QUIZ))
    assert not page.is_visible("#changes-static")
    assert not page.is_visible("#changes-limits")
    assert (ids(page), counts(page)) == (["q1", "q2", "q6", "q4", "q3", "q5"], [6, 2, 2, 2])
    assert texts(page, "#changes-table td.change") == [
        *("+1 better", "-0.75 worse", "-0.25 worse", "+0.5 better within variation"),
        *("same", "no score, counted as same"),
    ]
    assert page.inner_text("#changes-status") == "6 items. 1 changed within the systems’ own variation."

    for sort, order in {"Worst first": "263541", "Best first": "143562", "Original order": "123456"}.items():
        page.get_by_label("Sort").select_option(label=sort)
        assert ids(page) == [f"q{digit}" for digit in order]
    for side, found in {"Better": ["q1", "q4"], "Same": ["q3", "q5"], "Worse": ["q2", "q6"]}.items():
        page.get_by_role("radio", name=side).check()
        assert ids(page) == found
    page.get_by_label("Slice").select_option(label="topic: sums")
    assert (ids(page), counts(page)) == (["q2"], [2, 1, 1, 0])

    page.get_by_label("Slice").select_option(label="All items")
    page.get_by_role("radio", name="All").check()
    queries = {"Q3": "q3", "of canada": "q5", "four": "q2", "whale": "q6", "LYON": "q1", "f(x": "q2", "mammal": "q6"}
    for query, found in queries.items():
        page.get_by_label("Search").fill(query)
        assert (ids(page), counts(page)[0]) == ([found], 1)
    assert "Largest mammal?" in page.inner_text("#changes-table")
    for query in ("dunno", ".*", "[\\"):
        page.get_by_label("Search").fill(query)
        assert page.inner_text("#changes-status") == "No item matches."


def test_slices_are_shown_to_differ_only_for_the_pair_that_was_searched(visit):
    page = visit(changes_from(QUIZ, slices=(Slice("topic", "sums", 2, -0.1, 0.2, 0.01),)))
    plain = ["topic: nature", "topic: places", "topic: sums"]
    assert texts(page, "#changes-slice option") == ["All items", "topic: sums (shown to differ)", *plain]
    page.get_by_label("Slice").select_option(index=1)
    assert (ids(page), counts(page)) == (["q2", "q4"], [2, 1, 1, 0])

    page.get_by_label("Against").select_option(label="tiny")
    assert texts(page, "#changes-slice option") == ["All items", *plain]
    assert (texts(page, "#changes-slice :checked"), counts(page)) == (["topic: sums"], [2, 2, 0, 0])

    page.get_by_label("System", exact=True).select_option(label="tiny")
    assert texts(page, "#changes-table thead th")[-2:] == ["tiny", "new"]
    assert counts(page) == [2, 0, 2, 0]


def test_an_item_opens_with_its_outputs_side_by_side(visit):
    page = visit(changes_from(QUIZ))
    page.locator("#changes-table").get_by_text("Capital of France?").click()
    assert texts(page, "dialog h4") == ["Input", "Reference", "new score 1", "old score 0"]
    assert texts(page, "dialog .text") == [
        *("Capital of France?", "Paris"),
        *("The capital is Paris.", "The old capital is Lyon."),
    ]
    assert marks(page) == [["Paris"], ["old", "Lyon"]]
    assert page.evaluate("getComputedStyle(document.querySelector('mark')).textDecorationLine") == "underline"
    left, right = (box.bounding_box() for box in page.locator(".outputs .text").all())
    assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)
    page.get_by_role("button", name="Close").click()
    assert (page.is_visible("dialog"), focused(page)) == (False, "q1")


def test_the_keyboard_does_everything(visit):
    page = visit(changes_from(dataclasses.replace(rising(90), fields={"half": ["even", "odd"] * 45})))
    page.focus("#changes-a")
    press(page, "ArrowDown")
    assert counts(page) == [90, 0, 90, 0]
    press(page, "Tab", "ArrowDown")
    assert (focused(page), counts(page)) == ("Against", [90, 90, 0, 0])
    press(page, "Tab", "ArrowDown", "Tab", "End")
    assert ids(page)[:3] == ["0", "2", "4"]
    press(page, "Tab", "8", "8")
    assert ids(page) == ["88"]
    press(page, "Backspace", "Backspace", "Tab", "ArrowRight", "ArrowRight")
    assert (focused(page), ids(page)) == ("Worse 0", [])
    press(page, "ArrowLeft", "Tab", "Tab", "Enter", "Enter", "Enter")
    assert (focused(page), page.inner_text("#changes-status")) == ("Next page", "41 to 45 of 45 items.")
    press(page, "Shift+Tab", "Space", "Tab", "Tab")
    assert focused(page) == "40"
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"

    press(page, "Enter")
    assert page.evaluate("document.activeElement.id") == "changes-item-title"
    press(page, "Tab", "Enter", "Enter", "Tab", "Enter")
    assert page.inner_text("#changes-item-change") == "Item 20 of 45. new against old: +39 better"
    press(page, "Escape")
    assert (page.is_visible("dialog"), focused(page), ids(page)[0]) == (False, "38", "0")


def test_the_next_page_is_at_hand_from_the_last_row_and_starts_at_its_top(visit):
    page = visit(changes_from(rising(50, "some words")), width=360)
    page.locator("#changes-table .id").last.focus()
    assert 0 <= page.locator("#changes-next").bounding_box()["y"] < 100
    page.click("#changes-next")
    assert (ids(page)[0], 0 < page.locator("#changes-table .id").first.bounding_box()["y"] < 200) == ("29", True)


@pytest.mark.parametrize("kind", ["samples", "corpus"])
def test_the_script_agrees_with_the_library(visit, kind):
    rng, count = np.random.default_rng(0), 70

    def system():
        # 0.1 + 0.2 differs from 0.3 by rounding alone.
        scores = rng.choice(np.array([0, 0.3, 0.1 + 0.2, 0.5, 1, None]), count).tolist()
        if kind == "corpus":
            return SystemItems(scores, parts=rng.choice([0, 1e-7, 3.21e-7, 2e-9, 1e-14, -4e-5], count).tolist())
        return SystemItems(scores, means=rng.random(count).tolist(), errors=rng.choice([0, 0.2], count).tolist())

    table = ItemTable(
        ids=[str(at) for at in range(count)],
        systems={name: system() for name in "xyz"},
        signs=rng.choice([1, -1], count).tolist(),
        fields={"benchmark": rng.choice(["arc", "mmlu", "gsm"], count).tolist()},
    )
    page = visit(changes_from(table))
    for a, b in itertools.permutations("xyz", 2):
        page.select_option("#changes-a", label=a)
        page.select_option("#changes-b", label=b)
        rows = page.evaluate(
            """() => [0, 1, 2, 3].flatMap(() => {
                const rows = [...document.querySelectorAll("#changes-table tbody tr")];
                document.getElementById("changes-next").click();
                return rows.map(row => [row.cells[0].textContent, row.cells[1].textContent]);
            })"""
        )
        gaps, gains, within = changes_of(table, a, b), gains_of(table, a, b), within_variation(table, a, b)
        assert counts(page) == [count, (gains > 0).sum(), (gains < 0).sum(), (gains == 0).sum()]
        assert [int(name) for name, _ in rows] == by_size(table, a, b).tolist()
        for name, said in rows:
            at = int(name)
            assert ("better" in said, "worse" in said) == (gains[at] > 0, gains[at] < 0)
            assert ("within" in said) == (within is not None and within[at])
            if gaps[at]:
                assert float(said.split()[0]) == pytest.approx(gaps[at], rel=0.005, abs=0)


def test_hostile_text_stays_text_and_fits_a_phone(visit):
    page = visit(hostile(), width=360)
    assert texts(page, "#changes-a option")[:-1] == SHOWN[:-1]
    page.get_by_label("Sort").select_option(label="Original order")
    assert ids(page)[:-1] == SHOWN[:-1]
    assert not scrolls_sideways(page)

    page.locator("#changes-table .id").first.press("Enter")
    for at, text in enumerate(SHOWN):
        assert texts(page, "dialog .text")[-4:] == [text, text, text, SHOWN[(at + 1) % len(SHOWN)]]
        assert not scrolls_sideways(page)
        page.get_by_role("button", name="Next item").press("Enter")
    upper, lower = (box.bounding_box() for box in page.locator(".outputs .text").all())
    assert (upper["x"], upper["y"] + upper["height"] < lower["y"]) == (lower["x"], True)
    press(page, "Escape")

    page.get_by_label("Slice").select_option(label=f"__proto__: {HOSTILE[0]} (shown to differ)")
    page.get_by_label("Search").fill(HOSTILE[0])
    page.select_option("#changes-a", label="__proto__")
    assert ids(page) == [HOSTILE[0]]
    assert (page.locator("script").count(), page.locator("img, i").count()) == (2, 0)


def test_without_scripts_it_reads_as_a_report(visit):
    page = visit(changes_from(QUIZ), scripts=False)
    assert page.locator("#changes :is(select, input, button):visible").count() == 0
    assert page.is_visible("#changes-static table")
    assert texts(page, "#changes-static .id") == ["q2", "q6", "q1", "q4"]
    assert texts(page, "#changes-static td.change")[2:] == ["+1 better", "+0.5 better within variation"]
    assert texts(page, "#changes-static tr:first-child .text") == ["2 + 2?", "four", "f(x) = 3", "f(x) = 4"]

    page = visit(hostile(), scripts=False, width=360)
    assert sorted(texts(page, "#changes-static .id")) == sorted(SHOWN)
    assert (page.locator("img, i").count(), scrolls_sideways(page)) == (0, False)


def test_scores_alone_and_without_a_direction(visit):
    page = visit(changes_from(numbered(SystemItems([1500.0, 1.0]), SystemItems([2.0, 3.0])), directed=False))
    assert texts(page, "#changes-table td.change") == ["+1,498 higher", "-2 lower"]
    assert texts(page, "#changes-static td.change") == ["-2 lower", "+1,498 higher"]
    assert not re.search("better|worse|best|worst", page.text_content("#changes"), re.IGNORECASE)
    assert not page.is_visible("#changes-slice")
    page.get_by_role("radio", name="Lower").check()
    page.click("#changes-table .id")
    assert texts(page, "dialog h4") == ["new score 1", "old score 3"]


def test_words_are_marked_without_spaces_and_in_long_texts(visit):
    long = [f"w{at}" for at in range(3400)]
    outputs = [
        ("我们明天去北京", "我们明天去上海"),
        ("one two", "one\n two"),
        (" ".join(long), " ".join([*long[:1700], "other", *long[1701:]])),
        (" ".join(["first", *long]), " ".join([*long, "last"])),
    ]
    table = numbered(*(SystemItems([0] * 4, outputs=list(own)) for own in zip(*outputs, strict=True)))
    page = visit(changes_from(table))
    page.locator("#changes-table .id").first.click()
    for found, legend in [
        ([["北京"], ["上海"]], "the words in which"),
        ([[], []], "only in their spacing"),
        ([["w1700"], ["other"]], "the words in which"),
        ([["first"], ["last"]], "too long to align"),
    ]:
        assert (marks(page), legend in page.inner_text("dialog")) == (found, True)
        page.get_by_role("button", name="Next item").press("Enter")

    page = visit(changes_from(table), query="?no-segmenter")
    page.locator("#changes-table .id").first.click()
    assert (page.evaluate("'Segmenter' in Intl"), marks(page)) == (False, [["北京"], ["上海"]])


def test_past_the_limit_the_page_keeps_the_largest_changes_and_says_so(visit, monkeypatch):
    monkeypatch.setattr(changes_page, "MOST_ITEMS", 3)
    table = dataclasses.replace(rising(10), fields={"size": ["small"] * 5 + ["large"] * 5})
    page = visit(changes_from(table, same=990, slices=(Slice("size", "small", 5, 3, 8, 0.01),)))
    assert ids(page) == ["9", "8", "7"]
    assert "The result holds 10 of the 1,000 items" in page.inner_text("#changes-limits")
    assert "room for 3 items, so this one keeps the 3 of 10" in page.inner_text("#changes-limits")
    page.get_by_label("Slice").select_option(label="size: small (shown to differ)")
    assert ids(page) == []


def test_a_table_without_items_still_makes_a_page(visit):
    page = visit(changes_from(taken(QUIZ, [])))
    assert page.inner_text("#changes-status") == "No item matches."


def test_twenty_thousand_ordinary_items_are_all_kept():
    table = dataclasses.replace(rising(20_000, "Is it “so”? " + "word " * 28), fields={"kind": ["a", "b"] * 10_000})
    section = changes_section(changes_from(table))
    assert (len(json.loads(section.json)["ids"]), section.limits) == (20_000, [])


@pytest.mark.parametrize("text", ["<\ud800\0" * 100, "語" * 30_000], ids=["escapes", "long"])
def test_twenty_thousand_items_stay_under_15_mb_whatever_their_texts(without_figures, text):
    table = dataclasses.replace(rising(20_000, text), fields={"own": [f"{at}{text[:200]}" for at in range(20_000)]})
    written = html.page(record_with(changes_from(table)))
    embedded = written.partition('id="changes-data">')[2].partition("</script>")[0]
    kept = json.loads(embedded)["ids"]
    assert 12e6 < len(embedded.encode()) <= 13e6 < len(written.encode()) + 1e6 < 15e6
    assert kept == table.ids[-len(kept) :]
    assert f"13 MB of items, so this one keeps the {len(kept):,} of 20,000" in written
    assert ("only the first 20,000 characters" in written) == (len(text) > 20_000)


def test_the_embedded_json_holds_every_text_as_it_was():
    embedded = changes_section(hostile()).json
    assert not re.search("[<\u2028]", embedded)
    assert json.loads(embedded.encode())["inputs"] == HOSTILE


def test_only_a_result_with_changes_has_a_script_and_only_by_its_hash(tmp_path):
    (tmp_path / "result.json").write_text(as_json(record_with(changes_from(QUIZ))), encoding="utf-8")
    written = fairtrial.report(tmp_path / "result.json", out=tmp_path / "report.html").read_text(encoding="utf-8")
    policy = re.search('Content-Security-Policy" content="(.*?)"', written)[1]
    assert re.sub("'sha256-[^']+'", "HASH", policy) == (
        "default-src 'none'; img-src data:; style-src HASH; script-src HASH; base-uri 'none'; form-action 'none'"
    )
    assert written.index('id="scores"') < written.index('id="changes"') < written.index('id="methods"')
    assert not re.search("<script|script-src|#changes", html.page(plain_record()))
