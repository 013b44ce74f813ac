"""A suite of the harness's logs, against `json.loads` on their lines."""

import hashlib
import json

import numpy as np

from benchmarks.calibration.cells import DATA
from benchmarks.speed.timing import command, cost, in_turns, ratio

MODELS, TASKS, ITEMS = 4, 60, 20_000
_TIME = "2026-01-01T00-00-00.000000"
_PEER = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("samples_*.jsonl"):
    for line in path.open(encoding="utf-8"):
        json.loads(line)
"""


def write_suite(folder, items):
    """Real lines of ARC, each with a question of its own and a drawn score. No task is part of a group."""
    source = next((DATA / "evals/lm-eval-suite").rglob("samples_arc_easy_*"))
    lines, rng = source.read_text(encoding="utf-8").splitlines(), np.random.default_rng(0)
    parts, hard = np.array_split(np.arange(items), TASKS), rng.normal(size=items)
    for model in range(MODELS):
        (run := folder / f"model-{model}").mkdir(parents=True)
        right, results = (hard[:, None] + rng.normal(size=(items, 2)) + model / 20 > 0) * 1.0, {}
        for task, part in enumerate(parts):
            with (run / f"samples_task{task}_{_TIME}.jsonl").open("w", encoding="utf-8") as file:
                for doc_id, item in enumerate(part.tolist()):
                    record = json.loads(lines[item % len(lines)])
                    record["doc"]["question"] += f" ({item})"
                    record["doc_hash"] = hashlib.sha256(str(item).encode()).hexdigest()
                    scores = dict(zip(("acc", "acc_norm"), right[item].tolist(), strict=True))
                    file.write(json.dumps(record | scores | {"doc_id": doc_id}) + "\n")
            results[f"task{task}"] = dict(zip(("acc,none", "acc_norm,none"), right[part].mean(axis=0), strict=True))
        directions = {task: {"acc": True, "acc_norm": True} for task in results}
        document = {"results": results, "group_subtasks": {}, "higher_is_better": directions}
        (run / f"results_{_TIME}.json").write_text(json.dumps(document))


def suite(folder):
    """Start-up is what Python takes for the peer, and what a suite of 200 items takes for us."""
    write_suite(folder / "suite", ITEMS)
    ours = ("-m", "fairtrial", "compare", *sorted((folder / "suite").iterdir()))
    small = sorted((DATA.parent / "cases/suites/two-metrics").iterdir())
    (theirs, whole, python, start), (_, measured, *_) = in_turns(
        command("-c", _PEER, folder / "suite"),
        command(*ours),
        command("-c", "import json, pathlib"),
        command("-m", "fairtrial", "compare", *small),
    )
    job = f"{MODELS} models on {TASKS} tasks and {ITEMS:,} items each"
    ratio(
        f"{job}, start-up aside: `json.loads` on the lines, against the whole comparison",
        theirs - python,
        whole - start,
    )
    cost(job, (whole, measured[1]))
