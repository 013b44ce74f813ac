"""The table of a suite: its benchmarks by its systems, with the average last."""

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence

from fairtrial.analysis.followups.settling import claims_on_pairs
from fairtrial.analysis.lookup import pairs_against
from fairtrial.core.results.comparison import Comparison
from fairtrial.core.results.judged import CompareRecord
from fairtrial.core.wording import listing
from fairtrial.views.tables.part_sheets import best_in_row
from fairtrial.views.tables.sheet import Sheet
from fairtrial.views.text_layout import fits_whole
from fairtrial.views.words.number_format import baseline_legend, baseline_mark, level, number
from fairtrial.views.words.suites import on_benchmarks

_APART = " †"
_LONGEST_HEADING = 16


@dataclasses.dataclass(frozen=True)
class _Layout:
    """Which columns a table has room for."""

    sizes: bool = True
    metrics: bool = True
    short_names: bool = False
    differences: bool = True
    marks: bool = True


def suite_sheet(record: CompareRecord, *, on_screen: bool) -> Sheet:
    """On a screen it is the fullest that fits, and the verdicts on one pair need no marks."""
    if not on_screen:
        return _sheet(record, _Layout())
    marks = len(record.primary.systems) > 2
    columns = [
        (True, True, True),
        (False, True, True),
        (True, False, True),
        (False, False, True),
        (False, False, False),
    ]
    room = " **" * marks * len(record.primary.systems)
    for sizes, metrics, differences in columns:
        for short_names in (False, True):
            sheet = _sheet(record, _Layout(sizes, metrics, short_names, differences, marks))
            if fits_whole(sheet.rows, room):
                return sheet
    return sheet


def _sheet(record: CompareRecord, layout: _Layout) -> Sheet:
    average, judged = record.primary, on_benchmarks(record)
    names, sizes = [system.name for system in average.systems], {part.name: part.n for part in record.by}
    headings, key = _shortened(names) if layout.short_names else (names, "")
    lone_pair = _lone_pair(record)
    of_the_pair = ["Difference", "Verdict"][not layout.differences :] if lone_pair else []
    entries = [
        (one["name"] + _APART * ("not_averaged" in one), judged.get(one["name"]), sizes.get(one["name"]))
        for one in record.data["benchmarks"]
    ]
    # Where totals do not say how many items they rest on, there is nothing to count.
    shown = [
        layout.metrics and len(set(map(_metric_name, judged.values()))) > 1,
        layout.sizes and record.n != record.data.get("totals"),
    ]
    opening = ["Benchmark", *(title for title, there in zip(("Metric", "n"), shown, strict=True) if there)]
    rows, bold, light = [[*opening, *headings, *of_the_pair]], set(), set()
    for row, (title, metric, size) in enumerate([*entries, ("Average", average, None)], 1):
        about = [_metric_name(metric) if metric and metric is not average else "", f"{size:,}" if size else ""]
        cells = [title, *(cell for cell, there in zip(about, shown, strict=True) if there)]
        if metric is None:
            rows.append([*cells, *["n/a"] * len(names), *[""] * len(of_the_pair)])
            continue
        cells += _scores(metric, names, with_interval=metric is average)
        if lone_pair:
            pair = pairs_against(metric, lone_pair[1]).get(lone_pair[0])
            verdict = "no test" if pair is None or pair.p is None else pair.outcome
            found = [number(pair.diff, _places(metric), "+") if pair else "", verdict]
            cells += found[-len(of_the_pair) :]
        rows.append(cells)
        if layout.marks and len(names) > 1 and average.has_every_pair:
            best, near = best_in_row(metric)
            bold |= {(row, len(opening) + names.index(name)) for name in best}
            light |= {(row, len(opening) + names.index(name)) for name in near}
    notes = [
        "{bold} the best of its row." if bold else "",
        "{light} not shown to be worse than that." if light else "",
        baseline_legend(average, record.baseline),
        f"Verdicts are about {headings[names.index(lone_pair[0])]}." if lone_pair else "",
        f"± spans the {level(record.alpha)} interval." if any("±" in cell for cell in rows[-1]) else "",
        f"{_APART.strip()} is not in the average." if any(row[0].endswith(_APART) for row in rows) else "",
        "" if shown[0] else _metrics_in_words(judged),
        _lower_is_better(judged),
        key,
    ]
    telling = frozenset(
        row for row, (_, one, _) in enumerate(entries, 1) if one and any(pair.differs for pair in one.pairs)
    )
    note = " ".join(filter(None, notes))
    return Sheet("suite", "Benchmarks", rows, note, frozenset(bold), frozenset(light), 1, telling)


def _lone_pair(record: CompareRecord) -> tuple[str, str] | None:
    """Of two systems: first the one that a claim is about, or else as the answer has them."""
    if len(record.primary.systems) != 2 or not record.primary.pairs:
        return None
    pair = record.primary.pairs[0]
    return next(((str(claim.a), str(claim.b)) for claim, _ in claims_on_pairs(record)), (pair.a, pair.b))


def _places(metric: Comparison, score: float | None = None) -> int:
    """Three digits, which for a share are its three decimals. A difference has the places of the least score."""
    sizes = [abs(system.score) for system in metric.systems if system.score] or [1]
    if 0.01 <= max(sizes) <= 1:
        return 3
    return max(0, 2 - math.floor(math.log10(max(abs(score or min(sizes)), min(max(sizes), 1)))))


def _scores(metric: Comparison, names: Sequence[str], *, with_interval: bool) -> Iterator[str]:
    systems = {system.name: system for system in metric.systems}
    for name in names:
        system, reach = systems.get(name), ""
        if system is None or system.score is None:
            yield "n/a"
            continue
        places = _places(metric, system.score)
        if with_interval and system.low is not None and system.high is not None:
            reach = f" ± {number(max(system.score - system.low, system.high - system.score), places)}"
        yield number(system.score, places) + reach + baseline_mark(name, metric)


def _metric_name(metric: Comparison) -> str:
    return metric.title.removesuffix(",none")


def _metrics_in_words(judged: dict[str, Comparison]) -> str:
    """The commonest is that of the rest."""
    sharing: dict[str, list[str]] = {}
    for name, metric in judged.items():
        sharing.setdefault(_metric_name(metric), []).append(name)
    if set(sharing) <= {"score"}:
        return ""
    usual = max(sharing, key=lambda name: len(sharing[name]))
    others = [f"{metric} for {listing(names, 4)}" for metric, names in sharing.items() if metric != usual]
    return f"Metric: {usual}, but {'; '.join(others)}." if others else f"Metric: {usual}."


def _lower_is_better(judged: dict[str, Comparison]) -> str:
    lower = [name for name, metric in judged.items() if metric.lower_is_better]
    if lower and len(lower) == len(judged):
        return "Lower is better."
    return f"Lower is better on {listing(lower)}." if lower else ""


def _shortened(names: Sequence[str]) -> tuple[list[str], str]:
    """Headings without the words that all names start with, or else numbers, with the sentence that explains them."""
    starts = [mark.end() for mark in re.finditer(r"[-_/ :]+", names[0])]
    shared = [at for at in starts if all(name.startswith(names[0][:at]) and name[at:] for name in names)]
    headings = [f"…{name[shared[-1] :]}" for name in names] if shared and names[1:] else list(names)
    if max(map(len, headings)) <= _LONGEST_HEADING:
        return headings, ""
    numbers = [f"({at})" for at in range(1, len(names) + 1)]
    return numbers, "; ".join(f"{mark} is {name}" for mark, name in zip(numbers, names, strict=True)) + "."
