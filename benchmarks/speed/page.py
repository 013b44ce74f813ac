"""The page of `--changes` with 20,000 items: its size, and how long Chromium takes to open and to filter it."""

import dataclasses
import shutil
import statistics

import numpy as np

import fairtrial
from benchmarks.calibration.cells import DATA
from benchmarks.speed.timing import ROUNDS, in_turns
from fairtrial.core.results.changes import Changes, ItemTable, SystemItems
from fairtrial.views.render import html

ITEMS = 20_000
_ACTIONS = {
    "filter": ("#changes-side [value=worse]", "checked", True, "change"),
    "slice": ("#changes-slice", "selectedIndex", 1, "change"),
    # Nothing has this, so every text is read to its end.
    "search": ("#changes-search", "value", "eine Nadel im Heu", "input"),
    "pair": ("#changes-a", "selectedIndex", 1, "change"),
}
_TIMED = """([selector, property, value, event]) => {
    const control = document.querySelector(selector), start = performance.now();
    control[property] = value;
    control.dispatchEvent(new Event(event, {bubbles: true}));
    document.body.offsetHeight;  // lays the page out
    return performance.now() - start;
}"""


def record_with(source, length):
    """A question and two answers of so many characters, cut from real translations."""
    text, rng = (DATA / "outputs" / source).read_text(encoding="utf-8"), np.random.default_rng(0)

    def texts():
        return [text[start : start + length] for start in rng.integers(len(text) - length, size=ITEMS)]

    new, old = rng.random((2, ITEMS))
    table = ItemTable(
        ids=[f"task{at % 60}/{at}" for at in range(ITEMS)],
        systems={"new": SystemItems(new.tolist(), outputs=texts()), "old": SystemItems(old.tolist(), outputs=texts())},
        signs=[1] * ITEMS,
        inputs=texts(),
        fields={"benchmark": [f"task{at % 60}" for at in range(ITEMS)]},
    )
    better = int((new > old).sum())
    changes = Changes(a="new", b="old", better=better, worse=ITEMS - better, same=0, directed=True, items=table)
    return dataclasses.replace(fairtrial.compare({"new": new, "old": old})._record, changes=changes)


def page(folder):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for language, source, length in [
            ("German", "wmt24-en-de/refA.txt", 150),
            ("Chinese", "wmt24-en-zh/refA.txt", 150),
            ("German", "wmt24-en-de/refA.txt", 2000),
        ]:
            job = f"The page of {ITEMS:,} items with three {language} texts of {length:,} characters"
            print(f"| {job} | {_measured(tab, record_with(source, length), folder / 'report.html')} |", flush=True)


def _measured(tab, record, file):
    (writing,), (size,) = in_turns(lambda: file.write_bytes(html.page(record).encode()))
    (opening,), _ = in_turns(lambda: tab.goto(file.as_uri()))
    kept, times = tab.inner_text("#changes-count-all"), {name: [] for name in _ACTIONS}
    for name, action in _ACTIONS.items():
        for _ in range(ROUNDS):
            tab.goto(file.as_uri())
            times[name].append(tab.evaluate(_TIMED, action))
    actions = ", ".join(f"{name} {statistics.median(own):.0f} ms" for name, own in times.items())
    return f"{size / 1e6:.1f} MB, {kept} kept | written in {writing:.2g} s, opens in {opening:.2g} s; {actions}"
