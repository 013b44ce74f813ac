"""A report in any format. The HTML is one file that needs no network and runs no script."""

import base64
import functools
from collections.abc import Callable
from typing import Any

from fairtrial.core.results.judged import CompareRecord
from fairtrial.core.results.record import Record
from fairtrial.views.render.markup import latex, markdown, spreadsheet
from fairtrial.views.tables.sheets import sheets
from fairtrial.views.words.methods_paragraph import Methods
from fairtrial.views.words.outline import account, sentences, troubles


def report_text(record: Record, ending: str) -> str:
    writers: dict[str, Callable[[Record], str]] = {
        "html": page,
        "md": markdown,
        "tex": latex,
        "csv": spreadsheet,
        "bib": lambda result: Methods(result).bibtex,
    }
    return writers[ending](record)


def page(record: Record) -> str:
    from fairtrial.views.plots import registry

    pictures = [
        (
            name,
            registry.FIGURES[name].caption,
            base64.b64encode(registry.rendered(registry.draw(record, name), "svg")).decode(),
        )
        for name in registry.available(record)
    ]
    return _filled(
        "report.html",
        record,
        sheets=list(sheets(record)),
        pictures=pictures,
        differences=record.details.get("differences") if isinstance(record, CompareRecord) else None,
        methods=Methods(record),
        account=account(record),
    )


def fragment(record: Record) -> str:
    """For a notebook."""
    shown = [sheet for sheet in sheets(record) if not sheet.key.startswith("pairs")]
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
