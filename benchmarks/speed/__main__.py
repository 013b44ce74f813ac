"""python -m benchmarks.speed [PART ...] prints the rows of the tables in docs/speed.md. Use an idle machine."""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed import learners, outputs

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    parts = {
        "paths": learners.paths,
        "default": learners.default,
        "translation": outputs.translation,
        "bootstrap": lambda: outputs.bootstrap(folder),
        "run-growth": lambda: learners.growth(folder),
        "compare-growth": lambda: outputs.growth(folder),
        "audit": lambda: outputs.audit(folder),
    }
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"{__doc__}\nThe parts are {', '.join(parts)}.")
    for part in sys.argv[1:] or parts:
        parts[part]()
