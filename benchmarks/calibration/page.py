"""Writes the tables and the plot of docs/calibration.md, between its markers, and the full table as CSV."""

import csv
import re
from pathlib import Path

import numpy as np

from benchmarks.calibration.cells import BIAS, DEFAULT, ERROR_RATIO
from benchmarks.calibration.on_preferences import AS_INDEPENDENT, JUDGE_ALONE, WIDTH
from benchmarks.calibration.on_sentences import AS_SCORED
from benchmarks.calibration.on_streams import PEEKING
from benchmarks.calibration.on_tables import BY_NAME
from benchmarks.calibration.study import CELLS, error, excesses

DOCS = Path(__file__).parents[2] / "docs"
PEERS = (
    "plain t, 5x10",
    "plain t, 10 folds",
    "corrected t, 5x10",
    "5x2 t",
    "5x2 F",
    "sacreBLEU's paired bootstrap",
    "bootstrap over items, groups ignored",
    "plain permutation test",
    "one run each, seeds ignored",
    "samples taken as items",
    "no adjustment",
    AS_INDEPENDENT,
    JUDGE_ALONE,
    PEEKING,
)
VERDICTS = (
    "run",
    "compare",
    "rank",
    "adjustments",
    "best",
    "equivalence",
    "claims",
    "ranks",
    "arena",
    "judge",
    "sequential",
    "race",
    "picked",
)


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


def marked(name, found, measure):
    """A rate of the default, in bold if it misses its bar."""
    rates, trials = settled(found)["rates"], settled(found)["trials"]
    text = percent(rates[DEFAULT].get(measure), trials)
    return f"**{text}**" if excesses(CELLS[name], rates).get(measure, 0) > 0 else text


def share(found, measure):
    rate = settled(found)["rates"][DEFAULT].get(measure)
    return f"{rate:.0%}" if rate else ""


def label_of(name):
    cell = CELLS[name]
    return name.removeprefix(f"{cell.part}: ") + (" †" if cell.held_out else "")


def with_verdicts(results, *, rare):
    return {
        name: found
        for name, found in results.items()
        if CELLS[name].part in VERDICTS and CELLS[name].rare == rare and DEFAULT in found["rates"]
    }


def rare_table(results):
    rows = [
        [
            label_of(name),
            marked(name, found, "false alarms"),
            share(found, "withheld"),
        ]
        for name, found in with_verdicts(results, rare=True).items()
    ]
    return table(["Situation", "False alarms, %", "Withheld"], rows)


def power_table(results):
    methods = [DEFAULT, *BY_NAME]
    cells = list(rates_of(results, BY_NAME[0], "power"))
    linear = [name for name in cells if name.startswith("linear") and ", 50 rows" not in name]
    groups = {
        f"all {len(cells)} situations": cells,
        "linear, on 200 rows or more": linear,
        "1-NN": [name for name in cells if name.startswith("1-NN")],
        "trees": [name for name in cells if name.startswith("tree")],
        "any learner on 50 rows": [name for name in cells if ", 50 rows" in name],
    }
    rows = [
        [
            title,
            *(
                f"{100 * np.mean([rates_of(results, method, 'power')[name] for name in names]):.1f}"
                for method in methods
            ),
        ]
        for title, names in groups.items()
    ]
    return table(["Mean power, %", "`instability`", *(f"`{method}`" for method in BY_NAME)], rows)


def picked_table(results):
    def row(name):
        ours, plain = (settled(results[name])["rates"][method] for method in (DEFAULT, AS_SCORED))
        return [
            name,
            f"{plain[BIAS]:+.2f}",
            f"{100 * plain['picked covered']:.0f}",
            f"{ours[BIAS]:+.2f}",
            marked(name, results[name], "picked covered"),
        ]

    header = ["The leader of", "Bias of its score", "Covered, %", "Bias of `picked`", "Covered, %"]
    return table(header, map(row, rates_of(results, DEFAULT, BIAS)))


def peer_table(results):
    rows = []
    for method in PEERS:
        rates = rates_of(results, method, "false alarms")
        name = max(rates, key=rates.get)
        ours = settled(results[name])["rates"].get(DEFAULT) or results[name.replace("none", "holm")]["rates"][DEFAULT]
        rows.append([method, name, percent(rates[name], results[name]["trials"]), f"{100 * ours['false alarms']:.1f}"])
    return table(["Common practice", "Its worst situation", "False alarms, %", "fairtrial there, %"], rows)


def plot(results):
    from fairtrial.views.plots.canvas import BLUE, ORANGE, label, row_axes
    from fairtrial.views.plots.registry import rendered

    final = {name: settled(found) for name, found in with_verdicts(results, rare=False).items()}
    series = {
        f"fairtrial {part}": rates_of(
            {name: found for name, found in final.items() if CELLS[name].part == part}, DEFAULT, "false alarms"
        )
        for part in ("run", "compare", "rank", "arena", "judge", "sequential", "race")
    }
    rare = {name: settled(found) for name, found in with_verdicts(results, rare=True).items()}
    series["fairtrial, rare failures"] = rates_of(rare, DEFAULT, "false alarms")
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
    axes.set_xlabel('false "better", % (a mark for each situation)')
    (DOCS / "calibration.svg").write_bytes(rendered(axes, "svg"))


def write_page(results):
    text = (DOCS / "calibration.md").read_text()
    tables = {
        "peers": peer_table,
        "rare": rare_table,
        "power": power_table,
        "picked": picked_table,
    }
    for marker, content in tables.items():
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
                        "" if measure in (BIAS, ERROR_RATIO, WIDTH) else f"{error(rate, measured['trials']):.4f}",
                    ]
                    for method, measure, rate in rows
                )
