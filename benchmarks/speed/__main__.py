"""python -m benchmarks.speed [PART ...] prints the rows of the tables in docs/speed.md. Use an idle machine."""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed import evaluations, learners, outputs, page, runs, scores, suites, survival

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    parts = {
        "bare": learners.bare,
        "paths": learners.paths,
        "default": learners.default,
        "adult": learners.adult,
        "means": lambda: scores.means(folder),
        "long-table": lambda: scores.long_table(folder),
        "ter": outputs.edit_rate,
        "corners": lambda: outputs.corners(folder),
        "translation": outputs.translation,
        "rouge": lambda: outputs.rouge(folder),
        "samples": lambda: outputs.samples(folder),
        "bootstrap": lambda: outputs.bootstrap(folder),
        "suite": lambda: suites.suite(folder),
        "page": lambda: page.page(folder),
        "c-index": lambda: survival.c_index(folder),
        "run-growth": lambda: learners.growth(folder),
        "compare-growth": lambda: outputs.growth(folder),
        "iqm": runs.interquartile_means,
        "arena": evaluations.arena,
        "arena-report": lambda: evaluations.arena_report(folder),
        "arena-growth": lambda: evaluations.arena_growth(folder),
        "race-jobs": evaluations.race_jobs,
        "race-savings": evaluations.race_savings,
        "audit": lambda: outputs.audit(folder),
    }
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"{__doc__}\nThe parts are {', '.join(parts)}.")
    for part in sys.argv[1:] or parts:
        parts[part]()
