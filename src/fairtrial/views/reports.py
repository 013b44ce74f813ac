"""A report in any format. The HTML is one file that needs no network and runs no script."""

import base64
import functools
from collections.abc import Callable
from typing import Any

from fairtrial.core.record import Record
from fairtrial.views.content import account, compares_systems, sentences, troubles
from fairtrial.views.markup import latex, markdown, spreadsheet
from fairtrial.views.paragraph import Methods
from fairtrial.views.sheets import sheets


def report_text(record: Record, ending: str) -> str:
    writers: dict[str, Callable[[Record], str]] = {
        "html": page,
        "md": markdown,
        "tex": latex,
        "csv": spreadsheet,
        "bib": lambda own: Methods(own).bibtex,
    }
    return writers[ending](record)


def page(record: Record) -> str:
    from fairtrial.views.plots import catalogue

    pictures = [
        (
            name,
            catalogue.CAPTIONS[name],
            base64.b64encode(catalogue.rendered(catalogue.draw(record, name), "svg")).decode(),
        )
        for name in catalogue.available(record)
    ]
    return _filled(
        "report.html",
        record,
        sheets=list(sheets(record)),
        pictures=pictures,
        methods=Methods(record),
        account=account(record),
    )


def fragment(record: Record) -> str:
    """For a notebook."""
    shown = [sheet for sheet in sheets(record) if not (compares_systems(record) and sheet.key.startswith("pairs"))]
    return _filled("notebook.html", record, sheets=shown, account=account(record))


def _filled(template: str, record: Record, **more: Any) -> str:
    return str(
        _templates()
        .get_template(template)
        .render(record=record, sentences=sentences(record), troubles=list(troubles(record)), **more)
    )


@functools.cache
def _templates() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("fairtrial.views"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
