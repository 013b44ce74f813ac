"""The results file of lm-evaluation-harness: what it declares of a run, and its totals where there are no samples."""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from fairtrial.core.benchmark_names import is_known_benchmark
from fairtrial.core.errors import InputError
from fairtrial.files.outputs.eval_log import Log, LogFormat, Sample, Total, is_score, not_a_number, settings_in
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.rows import Declared
from fairtrial.files.text import parse_json

_FEWEST_SUBJECTS = 7
"""So many tasks with one first word are the subjects of one benchmark. ARC's two and ANLI's three are not."""
_OF_SUBJECTS = frozenset(["mmlu", "hendrycksTest", "cmmlu", "ceval", "bbh", "blimp"])
"""Benchmarks that the harness has as a task for each subject, and that papers report as one score."""
_COUNTS = ("sample_len", "samples")


class Results:
    def __init__(self, document: Any) -> None:
        self._document = document

    def _part(self, *keys: str) -> dict[str, Any]:
        found = self._document
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    @property
    def model(self) -> str | None:
        """The harness makes up a name for a model that has no arguments."""
        name = self._part().get("model_name")
        return name if isinstance(name, str) and name and name in map(str, self._model_args.values()) else None

    @property
    def _model_args(self) -> dict[str, Any]:
        return _as_mapping(self._part("config").get("model_args"))

    def settings(self, task: str) -> dict[str, Any]:
        config, whole = self._part("config"), self._part()
        return settings_in(
            model_args=self._model_args,
            gen_kwargs=_as_mapping(config.get("gen_kwargs")),
            num_fewshot=self._part("n-shot").get(task, config.get("num_fewshot")),
            **{name: whole.get(name) for name in ("chat_template_sha", "system_instruction_sha")},
        )

    def knows(self, task: str) -> bool:
        return task in self._part("results") or task in self.benchmarks or bool(self.directions(task))

    def directions(self, task: str) -> dict[str, Any]:
        return self._part("higher_is_better", task)

    def figures(self, task: str) -> dict[str, float]:
        """The scores of a task or a group."""
        return {key: value for key, value in self.reported(task).items() if is_score(value)}

    def reported(self, task: str) -> dict[str, Any]:
        """Also the metrics that came out as no number. The task's lists give their order, as keys may be sorted."""
        filters, metrics = self._listed(task, "filter_list", "name"), self._listed(task, "metric_list", "metric")

        def place(key: str) -> tuple[int, int]:
            metric, _, named_filter = key.partition(",")
            return filters.get(named_filter, len(filters)), metrics.get(metric, len(metrics))

        found = self._part("results", task)
        keys = (key for key, value in found.items() if is_score(value) or "," in key or key in metrics)
        return {key: found[key] for key in sorted(keys, key=place) if "_stderr" not in key and key not in _COUNTS}

    def _listed(self, task: str, what: str, naming: str) -> dict[str, int]:
        entries = self._part("configs", task).get(what)
        numbered = enumerate(entries if isinstance(entries, list) else [])
        return {str(entry.get(naming)): at for at, entry in numbered if isinstance(entry, dict)}

    def error(self, task: str, key: str) -> float:
        metric, comma, named_filter = key.partition(",")
        found = self._part("results", task).get(f"{metric}_stderr{comma}{named_filter}")
        return float(found) if is_score(found) and found >= 0 else math.nan

    def size(self, task: str) -> float:
        """Its number of documents, or 0. Old files do not state it, but a share and its standard error give it."""
        stated = [self._part("n-samples", task).get("effective"), *map(self._part("results", task).get, _COUNTS)]
        errors = {share: self.error(task, key) for key, share in self.figures(task).items() if 0 < share < 1}
        implied = [share * (1 - share) / error**2 + 1 for share, error in errors.items() if error > 1e-6]
        whole = [round(size) for size in implied if abs(size - round(size)) < 1e-4]
        return next((float(size) for size in (*stated, *whole) if is_score(size) and size > 1), 0)

    @functools.cached_property
    def _members(self) -> dict[str, list[str]]:
        return {
            group: list(map(str, members))
            for group, members in self._part("group_subtasks").items()
            if isinstance(members, list) and members
        }

    @functools.cached_property
    def tasks(self) -> list[str]:
        groups = {*self._members, *self._part("groups")}
        return [name for name in self._part("results") if name not in groups]

    def _leaves(self, group: str, above: Sequence[str] = ()) -> Iterator[str]:
        for member in self._members.get(group, ()):
            if member not in self._members:
                yield member
            elif member not in above:
                yield from self._leaves(member, (*above, group))

    @functools.cached_property
    def benchmarks(self) -> dict[str, tuple[str, tuple[str, ...]]]:
        """For a subtask, the largest group that is reported as one score, with all the tasks of that."""
        scored = {group: tuple(self._leaves(group)) for group in self._members if self._is_one_benchmark(group)}
        # A group can hold just one other, so of two that are as large the outer comes last.
        outer = {group: not any(group in members for members in self._members.values()) for group in scored}
        by_size = sorted(scored, key=lambda group: (len(scored[group]), outer[group]))
        return {task: (group, scored[group]) for group in by_size for task in scored[group]}

    def _is_one_benchmark(self, group: str) -> bool:
        """A group may gather several benchmarks, as `pythia` does. Joined, they could hide a fall on one."""
        members = self._members[group]
        names = _first_words(members, "leaderboard")
        if self.figures(group):
            return sum(map(is_known_benchmark, names)) < 2
        # Some versions give no score to groups that every paper and the Open LLM Leaderboard report as one.
        inner = self._members.keys() & members
        if group.startswith("leaderboard_"):
            return len(names) == 1 and not inner
        holds_others = group not in _OF_SUBJECTS and any(map(self.figures, inner))
        return is_known_family(group) and not holds_others and len(_first_words(list(self._leaves(group)), "")) == 1

    def guessed(self, tasks: tuple[str, ...]) -> dict[str, str]:
        """The tasks that may be benchmarks of their own, each with the one that it is taken for a part of."""
        return self._in_doubtful_groups if "group_subtasks" in self._part() else families(tasks)

    @functools.cached_property
    def _in_doubtful_groups(self) -> dict[str, str]:
        groups = {group for group, members in set(self.benchmarks.values()) if _may_be_a_suite(group, members)}
        return {task: group for task, (group, _) in self.benchmarks.items() if group in groups}

    def totals(self, task: str, keys: Sequence[str]) -> list[Total]:
        """Those of the task, and those of its benchmark."""
        group, tasks = self.benchmarks.get(task, ("", ()))
        found = []
        for figures, covered in ((self.figures(task), ()), (self.figures(group), tasks)):
            reported = {key: figures.get(key, figures.get(f"{key},none")) for key in keys}
            found += [Total(key, value, tasks=covered) for key, value in reported.items() if value is not None]
        return found


def _words(name: str) -> list[str]:
    return re.split("[-_]", name)


def _first_words(tasks: Sequence[str], after: str) -> set[str]:
    return {_words(task.removeprefix(f"{after}_"))[0] for task in tasks}


def _may_be_a_suite(group: str, tasks: Sequence[str]) -> bool:
    return len(_first_words(tasks, "")) > 1 or sum(map(is_known_benchmark, _first_words(tasks, group))) > 1


def _as_mapping(arguments: Any) -> dict[str, Any]:
    """Older versions keep them as they were typed: a=1,b=2."""
    if isinstance(arguments, str):
        return {
            name.strip(): value for name, _, value in (part.partition("=") for part in arguments.split(",")) if name
        }
    return arguments if isinstance(arguments, dict) else {}


@functools.lru_cache(maxsize=4)
def families(tasks: tuple[str, ...]) -> dict[str, str]:
    """Where no file declares the groups: for each task that its name shows to be a subject, its benchmark."""
    found: dict[str, str] = {}
    for whole in sorted(tasks, key=len, reverse=True):
        # As crows_pairs_english does, a task may hold the items of those that are named after it.
        if len(parts := [task for task in tasks if task.startswith(f"{whole}_")]) >= _FEWEST_SUBJECTS:
            found |= dict.fromkeys([whole, *parts], whole)
    by_word: dict[str, list[str]] = {}
    for task in tasks:
        if task not in found and (named := re.match(r"([^-_]+)[-_].*[^\W\d_]{2}", task)):
            by_word.setdefault(named[1], []).append(task)
    for members in by_word.values():
        if len(members) >= _FEWEST_SUBJECTS:
            found |= dict.fromkeys(members, _opening(members))
    return found


def is_known_family(name: str) -> bool:
    return not _OF_SUBJECTS.isdisjoint(_words(name))


def _opening(names: Sequence[str]) -> str:
    """The whole words that all of them start with."""
    openings = [names[0][: mark.start()] for mark in re.finditer("[-_]", names[0])]
    return [start for start in openings if all(re.match(f"{re.escape(start)}[-_]", name) for name in names)][-1]


def _is_results(file: Glimpse) -> bool:
    start = file.text.content[: 1 << 20]
    if not file.text.is_json() or not re.search(r'"results"\s*:\s*\{\s*"[^"]+"\s*:\s*\{', start):
        return False
    of_the_harness = file.has_fields("versions", "config") or file.has_fields("alias")
    return of_the_harness and not file.has_fields("config_general") and file.is_one_document


def _read(file: File) -> list[Log]:
    text = file.text
    results = Results(parse_json(text.content, text.name))
    if not (tasks := list(filter(results.figures, results.tasks))):
        raise InputError(f"{text.name} holds no score of a task. Give the results file as the harness wrote it.")
    by_name = results.guessed(tuple(tasks))
    logs = []
    for task in tasks:
        if by_name.get(task, task) != task and by_name[task] in tasks:
            continue  # The whole has a total of its own.
        reported, directions, place = results.reported(task), results.directions(task), f"{text.name}, task {task}"
        figures = {key: value if is_score(value) else math.nan for key, value in reported.items()}
        faults = {key: not_a_number(place, key, value) for key, value in reported.items() if not is_score(value)}
        errors = {key: results.error(task, key) for key in figures}
        sizes = dict.fromkeys(figures, results.size(task))
        total = Sample("total", place, figures, sizes=sizes, errors=errors)
        logs.append(
            Log(
                text.name,
                FORMAT,
                task,
                [total],
                list(text.notices),
                {key: Declared(declared_direction(directions, key), fault=faults.get(key)) for key in figures},
                results.totals(task, list(figures)),
                results.model,
                benchmark=results.benchmarks[task][0] if task in results.benchmarks else by_name.get(task),
                benchmark_guessed=task in by_name,
                # Before the harness had groups, papers gave the plain mean of the subjects.
                subtasks_alike=task in by_name and task not in results.benchmarks,
                settings=results.settings(task),
            )
        )
    return logs


def declared_direction(directions: dict[str, Any], key: str) -> frozenset[bool]:
    higher = directions.get(key.partition(",")[0])
    return frozenset([higher] if isinstance(higher, bool) else [])


FORMAT = LogFormat(
    name="lm-eval-results", signs={Sign.FIELDS: _is_results}, read=_read, item="total", holds_totals=True
)
