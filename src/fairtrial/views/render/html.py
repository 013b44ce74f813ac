"""A report in any format. The HTML is one file that needs no network and runs no script."""

import base64
import functools
from collections.abc import Callable
from typing import Any

from fairtrial.core.results.judged import CompareRecord
from fairtrial.core.results.record import Record
from fairtrial.views.render.latex import latex
from fairtrial.views.render.markup import markdown, spreadsheet
from fairtrial.views.tables.detail_sheets import detail_sheets
from fairtrial.views.tables.sheets import sheets
from fairtrial.views.words.cautions import cautions, other_warnings
from fairtrial.views.words.methods_paragraph import Methods
from fairtrial.views.words.outline import remarks, sentences
from fairtrial.views.words.provenance import in_brief, in_full

_MOST_ROWS_OF_DETAIL = 3000


def report_text(record: Record, ending: str, *, details: bool = False) -> str:
    writers: dict[str, Callable[[], str]] = {
        "html": lambda: page(record, details=details),
        "md": lambda: markdown(record, details=details),
        "tex": lambda: latex(record, details=details),
        "csv": lambda: spreadsheet(record),
        "bib": lambda: Methods(record).bibtex,
    }
    return writers[ending]()


def page(record: Record, *, details: bool = False) -> str:
    """It has the details folded away, unless they are asked for. Where they are very long, it has them only then."""
    from fairtrial.views.plots import registry

    def pictures(names: list[str]) -> list[tuple[str, str, str]]:
        drawn = {name: registry.rendered(registry.draw(record, name), "svg") for name in names}
        return [(name, registry.FIGURES[name].caption, base64.b64encode(svg).decode()) for name, svg in drawn.items()]

    leading, further = registry.in_a_report(record)
    rest = list(detail_sheets(record))
    return _filled(
        "report.html",
        record,
        sheets=list(sheets(record)),
        leading=pictures(leading),
        further=pictures(further),
        differences=record.details.get("differences") if isinstance(record, CompareRecord) else None,
        methods=Methods(record),
        account=in_full(record),
        detail_sheets=rest if details or sum(len(sheet.rows) for sheet in rest) <= _MOST_ROWS_OF_DETAIL else [],
        details_open=details,
    )


def fragment(record: Record) -> str:
    """For a notebook. Of the pairs, it has those on the first metric."""
    shown = [sheet for sheet in sheets(record) if not sheet.key.startswith("pairs") or sheet.key == "pairs-0"]
    return _filled("notebook.html", record, sheets=shown, account=in_brief(record))


def _filled(template: str, record: Record, **more: Any) -> str:
    words = {
        "sentences": sentences(record),
        "cautions": cautions(record),
        "remarks": remarks(record),
        "warnings": other_warnings(record),
    }
    return str(_templates().get_template(template).render(record=record, **words, **more))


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
