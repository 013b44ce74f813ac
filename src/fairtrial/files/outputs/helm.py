"""The per_instance_stats.json of a HELM run, with the run_spec.json and stats.json beside it."""

import json
import re
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.core.notices import Notice
from fairtrial.core.wording import counted
from fairtrial.files.outputs.eval_log import Log, LogFormat, Sample, Total, expecting, is_score, json_beside, score_at
from fairtrial.files.outputs.format import File, Sign
from fairtrial.files.outputs.rows import Declared

_BOOKKEEPING = re.compile(
    r"num_.*|finish_reason_.*|training_.*|inference_.*runtime|batch_size|prompt_truncated|max_prob|logprob|.*@\d+"
)
_MODEL = re.compile(r"\bmodel(?:_deployment)?=([^,]*),?")
_SPLITS = ("split", "sub_split")


def _read(file: File) -> list[Log]:
    text, perturbed = file.text, 0
    samples: dict[tuple[str, int], Sample] = {}
    for place, record in text.json_records():
        if record.get("perturbation"):
            perturbed += 1
            continue
        with expecting(place, "HELM writes an instance"):
            # Each class of metrics writes a record of its own for an instance.
            instance = str(record["instance_id"])
            sample = samples.setdefault((instance, record["train_trial_index"]), Sample(instance, place, {}))
            for stat in record["stats"]:
                sample.fields.update(_splits(stat))
                if stat["count"]:
                    sample.scores[str(stat["name"]["name"])] = score_at(place, stat["name"]["name"], stat["mean"])
    keys = list(dict.fromkeys(key for sample in samples.values() for key in sample.scores))
    if not keys:
        raise InputError(f"{text.name} holds no score of an unperturbed instance. Give the results of another run.")
    notices = list(text.notices)
    if perturbed:
        message = f"{text.name}: left out, as from HELM's main scores: {counted(perturbed, 'perturbed record')}."
        notices.append(Notice("skipped-lines", message))

    with expecting(f"The run_spec.json or stats.json beside {text.name}", "HELM writes it"):
        spec, stats = json_beside(text.name, "run_spec.json") or {}, json_beside(text.name, "stats.json") or []
        run = str(spec.get("name") or Path(text.name).expanduser().resolve().parent.name)
        scenario = {"scenario": spec["scenario_spec"]} if "scenario_spec" in spec else {}
        totals = [
            Total(stat["name"]["name"], stat["mean"], within=dict.fromkeys(_SPLITS) | _splits(stat))
            for stat in stats
            if is_score(stat.get("mean")) and not stat["name"].get("perturbation")
        ]
    for sample in samples.values():
        sample.shared.update(scenario)
    declared = {key: Declared(extra=_BOOKKEEPING.fullmatch(key) is not None) for key in keys}
    model, task = _MODEL.search(run), _MODEL.sub("", run).rstrip(",:-")
    same_items = json.dumps(scenario, sort_keys=True) if scenario else None
    return [
        Log(text.name, FORMAT, task, list(samples.values()), notices, declared, totals, model and model[1], same_items)
    ]


def _splits(stat: Any) -> dict[str, Any]:
    return {key: stat["name"][key] for key in _SPLITS if stat["name"].get(key) is not None}


FORMAT = LogFormat(
    name="helm",
    signs={Sign.FIELDS: lambda file: file.has_fields("instance_id", "train_trial_index", "stats")},
    read=_read,
    patterns=("per_instance_stats.json*",),
    folder_is_system=True,
    named_as_logged=True,
    item="instance",
)
