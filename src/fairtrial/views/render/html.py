"""A report in any format. The HTML is one file that needs no network, and has a script only under `--changes`."""

import base64
import functools
import hashlib
from importlib import resources
from typing import Any

from fairtrial.core.results.judged import CompareRecord
from fairtrial.core.results.record import Record, changes_in, metrics_of
from fairtrial.views.render.changes_page import changes_section
from fairtrial.views.render.latex import latex
from fairtrial.views.render.markdown import markdown
from fairtrial.views.tables.detail_sheets import detail_sheets
from fairtrial.views.tables.sheets import sheets
from fairtrial.views.words.changes import change_sentences
from fairtrial.views.words.methods_paragraph import Methods
from fairtrial.views.words.outline import cautions, other_warnings, remarks, sentences
from fairtrial.views.words.provenance import in_brief, in_full

_MOST_ROWS_OF_DETAIL = 3000


def report_text(record: Record, ending: str, *, details: bool = False) -> str:
    """Return the report in the format that a file's ending names."""
    if ending == "csv":
        # Only this format needs the module that imports pandas.
        from fairtrial.views.tables.frames import spreadsheet

        return spreadsheet(record)
    if ending == "bib":
        return Methods(record).bibtex
    return {"html": page, "md": markdown, "tex": latex}[ending](record, details=details)


def page(record: Record, *, details: bool = False) -> str:
    """Return the HTML report. Without `details`, they are folded away, or left out if they are very long."""
    from fairtrial.views.plots import registry

    def pictures(names: list[str]) -> list[tuple[str, str, str]]:
        drawn = {name: registry.for_a_report(record, name) for name in names}
        return [(name, caption, base64.b64encode(svg).decode()) for name, (svg, caption) in drawn.items()]

    leading, further = registry.in_a_report(record)
    # Each pair has a row, so that too many need not be written out to be counted.
    too_many = sum(len(metric.pairs) for metric in metrics_of(record)) > _MOST_ROWS_OF_DETAIL
    rest = [] if too_many and not details else list(detail_sheets(record))
    changes = changes_in(record)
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
        changes=changes_section(changes) if changes else None,
        change_sentences=change_sentences(record),
        **_inlined(with_changes=changes is not None),
    )


def fragment(record: Record) -> str:
    """Return the HTML that a notebook shows. Of the pairs, it has only those on the first metric."""
    shown = [sheet for sheet in sheets(record) if not sheet.key.startswith("pairs") or sheet.key == "pairs-0"]
    return _filled("notebook.html", record, sheets=shown, account=in_brief(record))


def _inlined(*, with_changes: bool) -> dict[str, str]:
    """The page's style and script, and the policy that allows those and forbids every request."""
    style, closed = _source("report.css"), "default-src 'none'; img-src data:"
    if not with_changes:
        return {"style": style, "policy": f"{closed}; style-src 'unsafe-inline'"}
    style, script = style + _source("changes.css"), _source("changes.js")
    allowed = f"style-src {_hashed(style)}; script-src {_hashed(script)}"
    return {"style": style, "script": script, "policy": f"{closed}; {allowed}; base-uri 'none'; form-action 'none'"}


def _source(name: str) -> str:
    """With plain line feeds, which is how a browser hashes it, whatever version control made of the file."""
    return (resources.files("fairtrial.views") / "templates" / name).read_text(encoding="utf-8")


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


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
