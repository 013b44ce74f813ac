"""python -m benchmarks.calibration [--out FOLDER] [--only TEXT] [--jobs N]

Each finished cell is a file in the folder, so the command goes on where it stopped. Delete the folder
after a change to the product.
"""

import argparse
import json
import re
import time
from pathlib import Path

from joblib import Parallel, delayed

from benchmarks.calibration.study import CELLS, FRESH_TRIALS, measure, near_the_line


def settle(name, file):
    cell, start = CELLS[name], time.process_time()
    found = {"trials": cell.trials, "rates": measure(name, cell.trials)}
    if cell.trials >= 1000 and near_the_line(cell, found["rates"]):
        only_default = {"peers": False} if cell.dear_peers else {}
        found["fresh"] = {"trials": FRESH_TRIALS, "rates": measure(name, FRESH_TRIALS, fresh=True, **only_default)}
    found["seconds"] = time.process_time() - start
    file.write_text(json.dumps(found))
    print(f"{found['seconds']:4.0f} s  {name}: {found.get('fresh', found)['rates'].get('default')}", flush=True)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/calibration"))
    parser.add_argument("--only", default="", help="a regular expression for the cells to measure")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    files = {name: options.out / (re.sub(r"[^\w~]+", "-", name) + ".json") for name in CELLS}
    assert len(set(files.values())) == len(files), "Two cells would share a file. Rename one."
    todo = [
        name
        for name, file in files.items()
        if not file.exists() and re.search(options.only, f"{CELLS[name].part}: {name}")
    ]
    Parallel(options.jobs)(delayed(settle)(name, files[name]) for name in todo)
    if all(file.exists() for file in files.values()):
        from benchmarks.calibration.page import write_page

        write_page({name: json.loads(file.read_text()) for name, file in files.items()})


if __name__ == "__main__":
    main()
