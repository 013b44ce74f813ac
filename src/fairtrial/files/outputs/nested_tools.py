"""The tools whose logs `nested_logs` reads: lighteval, Terminal-Bench and SWE-bench."""

import re
from pathlib import Path
from typing import Any

from fairtrial.core.notices import Notice
from fairtrial.files.outputs import lighteval_texts
from fairtrial.files.outputs.eval_log import Texts, json_beside
from fairtrial.files.outputs.format import Glimpse, Sign
from fairtrial.files.outputs.nested_logs import Layout, Task, at, keyed_by, listed_under, nested_format
from fairtrial.files.outputs.readable import readable
from fairtrial.files.outputs.rows import DOCUMENT, PROMPT
from fairtrial.files.tables.frames import parquet_has


def _resolved(*_: Any) -> Task:
    return Task({"resolved": True})


def _lighteval_results_file(name: str) -> Path | None:
    """OUT/details/MODEL/TIME/details_TASK_TIME.parquet has its totals in OUT/results/MODEL/results_TIME.json."""
    file = Path(name).expanduser().resolve()
    results = f"results_{file.stem.rpartition('_')[2]}.json"
    model = file.parent.parent
    folders = [above.with_name("results") / model.relative_to(above) for above in model.parents if above.name]
    return next(filter(Path.is_file, (folder / results for folder in (*folders, file.parent))), None)


def _lighteval_results(name: str) -> Any:
    file = _lighteval_results_file(name)
    return file and json_beside(str(file), file.name)


def _lighteval_reported(name: str, summary: Any) -> tuple[str, ...]:
    """The tasks of this run, and of the model's runs that saved no details."""
    if (own := _lighteval_results_file(name)) is None:
        return ()
    details = Path(name).expanduser().resolve().parent
    files = [
        file
        for file in sorted(own.parent.glob("results_*.json"))
        if file == own or not any(details.with_name(file.stem.removeprefix("results_")).glob("details_*"))
    ]
    documents = (summary["beside"] if file == own else json_beside(str(file), file.name) for file in files)
    tasks = (task for document in documents for task in at(document, "results") or ())
    return tuple(task for task in tasks if task != "all" and ":_average" not in task)


def _lighteval_task(task: str, summary: Any) -> Task:
    """Its name ends in the number of examples in the prompt, as mmlu:anatomy|5 does."""
    scenario, _, shots = task.rpartition("|")
    higher: dict[str, bool] = {}
    for metric in at(summary, "beside.config_tasks.{task}.metrics", task=task) or []:
        # A group of metrics has a direction for each.
        way = metric["higher_is_better"]
        higher |= way if isinstance(way, dict) else {metric["metric_name"]: way}
    family = scenario.partition(":")[0]
    joined = at(summary, "beside.results.{task}", task=f"{family}:_average|{shots}") is not None
    notices = []
    if summary["beside"] is None:
        message = (
            "Some of lighteval's details have no results file, which alone tells whether a metric is a mean over "
            "items, which way it is better, and which subsets are one benchmark. Keep results/ beside details/."
        )
        notices.append(Notice("no-totals", message))
    return Task(higher, scenario, f"{family}|{shots}" if joined else None, {"shots": shots}, tuple(notices))


LIGHTEVAL = nested_format(
    Layout(
        tool="lighteval",
        id="doc.id",
        task="doc.task_name",
        scores="metric",
        shared={
            DOCUMENT: ("doc.query",),
            "target": ("doc.choices", "doc.gold_index"),
            PROMPT: ("model_response.input",),
        },
        fields="doc.specific",
        texts=lighteval_texts.texts_of,
        text_paths=lighteval_texts.PATHS,
        beside=_lighteval_results,
        reported=_lighteval_reported,
        model=("beside.config_general.model_name",),
        settings=("beside.config_general.model_config",),
        mean="beside.results.{task}.{metric}",
        about=_lighteval_task,
    ),
    name="lighteval",
    recognises_bytes=lambda data: parquet_has(data, "doc.id", "doc.task_name", "doc.gold_index", "metric"),
    patterns=("details_*.parquet",),
    folder_is_system=True,
    folder_is_run=True,
)

TERMINAL_BENCH = nested_format(
    Layout(
        tool="Terminal-Bench",
        records=lambda document: document["results"],
        id="task_id",
        scores={"resolved": "is_resolved"},
        null="failed",
        costs={"input_tokens": "total_input_tokens", "output_tokens": "total_output_tokens"},
        shared={DOCUMENT: ("instruction",)},
        texts=lambda record, _: Texts(readable(record.get("instruction"))),
        beside=lambda name: json_beside(name, "run_metadata.json"),
        model=("beside.agent_name", "beside.model_name"),
        settings=("beside.agent_kwargs", "beside.dataset_name", "beside.dataset_version"),
        planned="beside.dataset_size",
        mean="log.accuracy",
        sum="log.n_resolved",
        about=_resolved,
    ),
    name="terminal-bench",
    signs={Sign.FIELDS: lambda file: file.has_fields("is_resolved", "trial_name", "task_id", "results")},
    folder_is_system=True,
    folder_is_run=True,
    item="task",
)

SWE_BENCH = nested_format(
    Layout(
        tool="SWE-bench",
        records=listed_under(
            {
                "resolved_ids": True,
                "unresolved_ids": False,
                "empty_patch_ids": False,
                "error_ids": False,
                "incomplete_ids": None,
            }
        ),
        id="id",
        scores={"resolved": "outcome"},
        sum="log.resolved_instances",
        about=_resolved,
    ),
    name="swe-bench",
    signs={Sign.FIELDS: lambda file: file.has_fields("resolved_ids", "unresolved_ids", "resolved_instances")},
    item="instance",
)


def _is_leaderboard(file: Glimpse) -> bool:
    nested = re.match(r'\s*(\{\s*"[^"]*"\s*:\s*){2}\{\s*"(resolved|cost|api_calls)"', file.text.content)
    return nested is not None and file.has_fields("resolved", "cost", "api_calls") and file.is_one_document


SWE_BENCH_LEADERBOARD = nested_format(
    Layout(
        tool="SWE-bench's leaderboard",
        records=keyed_by("system", "id"),
        system="system",
        id="id",
        scores={"resolved": "resolved"},
        costs={"cost": "cost", "api_calls": "api_calls"},
        about=_resolved,
    ),
    name="swe-bench-leaderboard",
    signs={Sign.FIELDS: _is_leaderboard},
    named_as_logged=True,
    item="instance",
)
