"""Writes the tables and the plot of docs/calibration.md, between its markers, and the full table as CSV."""

import csv
import re
from pathlib import Path

import numpy as np

from benchmarks.calibration.cells import DEFAULT
from benchmarks.calibration.study import CELLS, MOST_FALSE_ALARMS, error, excesses

DOCS = Path(__file__).parents[2] / "docs"
PEERS = (
    "plain t, 5x10",
    "plain t, 10 folds",
    "5x2 t",
    "5x2 F",
    "sacreBLEU's paired bootstrap",
    "bootstrap over items, groups ignored",
    "one run each, seeds ignored",
    "samples taken as items",
    "no adjustment",
)
DEARER = ("disjoint halves (conservative)", "conservative Z")
MEASURES = ("false alarms", "score covered", "difference covered", "power", "warned")


def percent(rate, trials):
    return "" if rate is None else f"{100 * rate:.1f} ± {100 * error(rate, trials):.1f}"


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def settled(found):
    return found.get("fresh", found)


def rates_of(results, method, measure):
    return {
        name: found["rates"][method][measure]
        for name, found in results.items()
        if measure in found["rates"].get(method, {})
    }


def default_table(results):
    rows = []
    for name, found in results.items():
        rates, trials = settled(found)["rates"], settled(found)["trials"]
        if DEFAULT in rates:
            missed = {measure for measure, excess in excesses(rates).items() if excess > 0}
            cells = [
                f"**{text}**" if measure in missed else text
                for measure in MEASURES[:3]
                for text in [percent(rates[DEFAULT].get(measure), trials)]
            ]
            rows.append(
                [
                    f"{CELLS[name].part}: {name}",
                    f"{trials:,}",
                    *cells,
                    f"{rates[DEFAULT]['warned']:.0%}" if rates[DEFAULT].get("warned") else "",
                ]
            )
    return table(["Cell", "Data sets", "False alarms, %", "Score covered, %", "Difference covered, %", "Warned"], rows)


def candidate_table(results):
    cells = rates_of(results, DEARER[0], "false alarms")
    shared = {name: results[name] for name in cells}
    methods = [method for method in next(iter(shared.values()))["rates"] if method not in PEERS]
    worst = {method: max(rates_of(shared, method, "false alarms").values()) for method in methods}
    power = {method: np.mean(list(rates_of(shared, method, "power").values())) for method in methods}
    best = max(
        (method for method in methods if worst[method] <= MOST_FALSE_ALARMS and method not in DEARER), key=power.get
    )
    rows = [
        [
            method,
            percent(worst[method], 1000),
            f"{100 * power[method]:.1f}",
            "yes" if worst[method] <= MOST_FALSE_ALARMS else "no",
        ]
        for method in methods
    ]
    summary = (
        f'Over {len(cells)} cells, the most powerful candidate that holds its level within 50 fits is "{best}". '
        f"The default has {power[DEFAULT] / power[best]:.1%} of its mean power."
    )
    return f"{summary}\n\n{table(['Plan and test', 'Worst false alarms, %', 'Mean power, %', 'Holds its level'], rows)}"


def peer_table(results):
    rows = []
    for method in PEERS:
        rates = rates_of(results, method, "false alarms")
        name = max(rates, key=rates.get)
        ours = settled(results[name])["rates"].get(DEFAULT) or results[name.replace("none", "holm")]["rates"][DEFAULT]
        rows.append([method, name, percent(rates[name], results[name]["trials"]), f"{100 * ours['false alarms']:.1f}"])
    return table(["Common practice", "Its worst cell", "False alarms, %", "fairtrial there, %"], rows)


def plot(results):
    from fairtrial.views.plots.canvas import BLUE, ORANGE, label, row_axes
    from fairtrial.views.plots.registry import rendered

    final = {name: settled(found) for name, found in results.items()}
    series = {
        f"fairtrial {part}": rates_of(
            {name: found for name, found in final.items() if CELLS[name].part == part}, DEFAULT, "false alarms"
        )
        for part in ("run", "compare", "rank")
    }
    series |= {method: rates_of(results, method, "false alarms") for method in PEERS}
    axes = row_axes([label(name) for name in series])
    for row, (name, rates) in enumerate(series.items()):
        ours = name.startswith("fairtrial")
        axes.plot(
            [100 * rate for rate in rates.values()],
            [row] * len(rates),
            "o" if ours else "x",
            color=BLUE if ours else ORANGE,
            alpha=0.6,
            markersize=5,
        )
    axes.axvline(5, color="black", linewidth=0.8)
    axes.set_xlabel('false "better", % (a mark for each cell)')
    (DOCS / "calibration.svg").write_bytes(rendered(axes, "svg"))


def write_page(results):
    text = (DOCS / "calibration.md").read_text()
    for marker, content in {"peers": peer_table, "candidates": candidate_table, "defaults": default_table}.items():
        text = re.sub(rf"(?s)(?<=<!-- {marker} -->\n).*?(?=<!-- end -->)", f"\n{content(results)}\n\n", text, count=1)
    (DOCS / "calibration.md").write_text(text)
    plot(results)
    with (DOCS / "calibration.csv").open("w") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["part", "cell", "method", "measure", "data sets", "rate", "standard error"])
        for name, found in results.items():
            for measured in filter(None, (found, found.get("fresh"))):
                rows = [
                    (method, measure, rate)
                    for method, rates in measured["rates"].items()
                    for measure, rate in rates.items()
                ]
                writer.writerows(
                    [
                        CELLS[name].part,
                        name,
                        method,
                        measure,
                        measured["trials"],
                        f"{rate:.4f}",
                        f"{error(rate, measured['trials']):.4f}",
                    ]
                    for method, measure, rate in rows
                )
