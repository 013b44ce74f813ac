"""The built-in learners of today against those of the first release, on the same splits of every real table."""

import json
import subprocess
import sys

import pandas as pd

from benchmarks.calibration.cells import DATA
from benchmarks.speed.timing import first_release

LEARNERS = ("linear", "forest", "boosting")
_WEKA = ("breast-cancer", "cpu", "diabetes", "glass", "ionosphere", "iris", "labor", "soybean", "vote")
TABLES = {
    "adult/adult.data": "--target 15 --plan 5",
    "bank-marketing/bank.csv": "--target y",
    "bike-sharing/day.csv": "--target cnt --ignore casual --ignore registered",
    "credit-g/credit-g.arff": "--target class",
    "heart-scale/heart_scale": "",
    "parkinsons/parkinsons.data": "--target status",
    "penguins/penguins.csv": "--target species",
    "penguins/penguins_raw.csv": "--target Species",
    "power-plant/Folds5x2_pp.xlsx": "--target PE --plan 5",
    "sms-spam/SMSSpamCollection": "--target 1 --plan 5",
    **{f"weka-arff/{name}.arff": "--target last" for name in _WEKA},
    "wine-quality/winequality-red.csv": "--target quality --task regression",
    "wine-quality/winequality-white.csv": "--target quality --task regression",
}


def result(table, file, environment=None):
    """It is kept in the file, so that the comparison goes on where it stopped."""
    if not file.exists():
        flags = TABLES[table].split() + ([] if "--plan" in TABLES[table] else ["--plan", "2x5"])
        run = ["-m", "fairtrial", "run", DATA / "tables" / table, "--learners", ",".join(LEARNERS), "--json", *flags]
        file.write_bytes(
            subprocess.run([sys.executable, *run], env=environment, capture_output=True, check=True).stdout
        )
    return json.loads(file.read_text())["metrics"][0]


def quality(folder):
    """On each table's first metric. Across tables the errors are divided by the release's, to share one scale."""
    import fairtrial

    release, rows = first_release(folder), []
    for at, table in enumerate(TABLES):
        then, now = result(table, folder / f"then-{at}.json", release), result(table, folder / f"now-{at}.json")
        sign = 1 if now["higher_is_better"] else -1
        for name in LEARNERS:
            old, new = (next(one for one in found["systems"] if one["name"] == name) for found in (then, now))
            unit = 1 if now["higher_is_better"] else old["score"]
            gain = sign * (new["score"] - old["score"]) / (old["se"] or 1)
            rows.append((name, table, sign * old["score"] / unit, sign * new["score"] / unit, gain))
    frame = pd.DataFrame(rows, columns=["learner", "table", "then", "now", "gain"]).set_index("table")
    for name, part in frame.groupby("learner"):
        pair, worst = fairtrial.rank(part[["then", "now"]]).pair("now", "then"), part.gain.idxmin()
        tally = f"{pair.wins}/{pair.ties}/{pair.losses}"
        print(f"| `{name}` | {tally} | {pair.verdict}, p = {pair.p:.2f} | {part.gain[worst]:+.2f} SE, `{worst}` |")
