"""The per_instance_stats.json of a HELM run, with the run_spec.json and stats.json beside it."""

import dataclasses
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.outputs.eval_log import Log, LogFormat, Sample, Total, expecting, is_score, json_beside, score_at
from fairtrial.files.outputs.format import File, Sign
from fairtrial.files.outputs.helm_metrics import PER_UNIT, benchmark_of, declared_metrics, is_bookkeeping
from fairtrial.files.outputs.helm_texts import Trial, texts_beside
from fairtrial.files.text import Text

_MODEL = re.compile(r"\bmodel(?:_deployment)?=([^,]*),?")
_SPLITS = ("split", "sub_split")


@dataclass(frozen=True)
class _Instance:
    """In one training trial."""

    id: str
    place: str
    splits: dict[str, Any] = field(default_factory=dict)
    stats: dict[str, list[float]] = field(default_factory=dict)
    """One value from each record that has the statistic."""


def _read(file: File) -> list[Log]:
    text = file.text
    trials, notices = _instances(text)
    instances = list(trials.values())
    with expecting(f"The run_spec.json or stats.json beside {text.name}", "HELM writes it"):
        spec, stats = json_beside(text.name, "run_spec.json") or {}, json_beside(text.name, "stats.json") or []
        run = str(spec.get("name") or Path(text.name).expanduser().resolve().parent.name)
        scenario = {"scenario": spec["scenario_spec"]} if "scenario_spec" in spec else {}
        groups, method = list(map(str, spec.get("groups") or [])), (spec.get("adapter_spec") or {}).get("method")
        totals = [
            Total(stat["name"]["name"], stat["mean"], within=dict.fromkeys(_SPLITS) | _splits(stat))
            for stat in stats
            if is_score(stat.get("mean")) and not stat["name"].get("perturbation")
        ]
    if method == "language_modeling" or (method is None and _has_only_likelihoods(instances)):
        samples = list(map(_of_language_model, instances))
        # HELM averages its other statistics over windows, and not over documents.
        totals = [total for total in totals if total.metric in PER_UNIT]
    else:
        samples = [
            Sample(one.id, one.place, {key: each[-1] for key, each in one.stats.items()}, fields=one.splits)
            for one in instances
        ]
    benchmark = benchmark_of(groups)
    keys = list(dict.fromkeys(key for sample in samples for key in sample.scores))
    declared = declared_metrics(keys, benchmark or re.split("[:-]", run)[0])
    samples = [
        dataclasses.replace(
            one, scores={key: one.scores[key] for key in declared if key in one.scores}, shared=scenario
        )
        for one in samples
    ]
    if file.with_texts:
        found = texts_beside(text.name, {trial: one.stats for trial, one in trials.items()}, spec.get("adapter_spec"))
        for sample, texts in zip(samples, found, strict=True):
            sample.texts = texts
    model = _MODEL.search(run)
    return [
        Log(
            text.name,
            FORMAT,
            _MODEL.sub("", run).rstrip(",:-"),
            samples,
            notices,
            declared,
            totals,
            system=model and model[1],
            scenario=json.dumps(scenario, sort_keys=True) if scenario else None,
            benchmark=benchmark,
        )
    ]


def _instances(text: Text) -> tuple[dict[Trial, _Instance], list[Notice]]:
    found: dict[Trial, _Instance] = {}
    perturbed = 0
    for place, record in text.json_records():
        if record.get("perturbation"):
            perturbed += 1
            continue
        with expecting(place, "HELM writes an instance"):
            # Each class of metrics writes a record of its own for an instance.
            name = str(record["instance_id"])
            instance = found.setdefault((name, record["train_trial_index"]), _Instance(name, place))
            for stat in record["stats"]:
                instance.splits.update(_splits(stat))
                if stat["count"]:
                    key = str(stat["name"]["name"])
                    instance.stats.setdefault(key, []).append(score_at(place, key, stat["mean"]))
    if not any(instance.stats for instance in found.values()):
        raise InputError(f"{text.name} holds no score of an unperturbed instance. Give the results of another run.")
    notices = list(text.notices)
    if perturbed:
        message = f"{text.name}: left out, as from HELM's main scores: {counted(perturbed, 'perturbed record')}."
        notices.append(Notice("skipped-lines", message))
    return found, notices


def _has_only_likelihoods(instances: list[_Instance]) -> bool:
    """Any run records the likelihood of what it generated, but only that of a given text is a score."""
    keys = {key for instance in instances for key in instance.stats}
    return all(map(is_bookkeeping, keys)) and any(any(instance.stats.get("logprob", [])) for instance in instances)


def _of_language_model(instance: _Instance) -> Sample:
    """A document that is longer than the context has a record for each window."""
    scores, sizes = {key: sum(each) for key, each in instance.stats.items()}, {}
    for key, (unit, _) in PER_UNIT.items():
        if "logprob" in scores and unit in scores:
            sizes[key] = scores[unit] if is_score(scores[unit]) else 0
            scores[key] = scores["logprob"] / scores[unit] if scores[unit] else 0
    return Sample(instance.id, instance.place, scores, fields=instance.splits, sizes=sizes)


def _splits(stat: Any) -> dict[str, Any]:
    return {key: stat["name"][key] for key in _SPLITS if stat["name"].get(key) is not None}


FORMAT = LogFormat(
    name="helm",
    signs={Sign.FIELDS: lambda file: file.has_fields("instance_id", "train_trial_index", "stats")},
    read=_read,
    patterns=("per_instance_stats.json*",),
    folder_is_system=True,
    fills_folder=True,
    summary="stats.json",
    named_as_logged=True,
    splits="split",
    item="instance",
)
