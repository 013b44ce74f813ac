"""Parts of the manual that are made from data, and stand between `<!-- name -->` and `<!-- end -->` in their page.

A test makes the text and calls `assert_in_page`. With FAIRTRIAL_UPDATE_SNAPSHOTS set, that first rewrites the page.
"""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]


def table(header, rows):
    """A Markdown table, between the blank lines that part it from the markers."""
    lines = (f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])
    return "\n\n" + "\n".join(lines) + "\n\n"


def assert_in_page(page, name, text):
    file = ROOT / page
    before, opening, rest = file.read_text(encoding="utf-8").partition(f"<!-- {name} -->")
    shown, closing, after = rest.partition("<!-- end -->")
    if not closing:
        raise AssertionError(f"{page} has no <!-- {name} --> with an <!-- end --> after it.")
    if shown == text:
        return
    if not os.environ.get("FAIRTRIAL_UPDATE_SNAPSHOTS"):
        raise AssertionError(f'"{name}" in {page} is out of date. FAIRTRIAL_UPDATE_SNAPSHOTS=1 rewrites it as:{text}')
    file.write_text(before + opening + text + closing + after, encoding="utf-8")
