"""The instances and predictions that HELM keeps beside a run's per_instance_stats.json."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.files.outputs.eval_log import Texts, json_beside
from fairtrial.files.outputs.questions import last_question, with_choices
from fairtrial.files.outputs.readable import ODD, any_of, as_dict, as_list, or_no_texts, readable

Trial = tuple[str, int]
"""An instance's id, and the number of the training trial."""


def texts_beside(name: str, stats: Mapping[Trial, Mapping[str, list[float]]], adapter: Any) -> list[Texts]:
    """For each key of `stats`, in their order."""
    adapter = as_dict(adapter)
    instances = _records(_beside(name, "instances.json"))
    predictions = _records(_beside(name, "display_predictions.json"))
    if not instances or not predictions:
        # helm-summarize makes those two from this far larger file.
        state = as_dict(_beside(name, "scenario_state.json"))
        adapter, requests = adapter or as_dict(state.get("adapter_spec")), _records(state.get("request_states"))
        requests = [one for one in requests if _records([one.get("instance")])]
        instances = instances or [one["instance"] for one in requests]
        predictions = predictions or [_prediction(one, adapter) for one in requests]
    by_id = {str(one.get("id")): one for one in instances}
    by_trial = {(str(one.get("instance_id")), str(one.get("train_trial_index"))): one for one in predictions}
    method = str(adapter.get("method"))
    return [
        _texts(by_id.get(item, {}), by_trial.get((item, str(trial)), {}), own, method)
        for (item, trial), own in stats.items()
    ]


def _beside(name: str, other: str) -> Any:
    with contextlib.suppress(InputError, OSError):
        return json_beside(name, other) or json_beside(name, f"{other}.gz")
    return None


def _records(found: Any) -> list[dict[str, Any]]:
    """A perturbed instance has the id of its original."""
    return [one for one in as_list(found) if isinstance(one, dict) and not one.get("perturbation")]


def _prediction(request: dict[str, Any], adapter: dict[str, Any]) -> dict[str, Any]:
    """As display_predictions.json would have it."""
    prediction = {"instance_id": request["instance"].get("id"), "train_trial_index": request.get("train_trial_index")}
    with contextlib.suppress(*ODD):
        prediction["predicted_text"] = text = request["result"]["completions"][0]["text"]
        # A pattern from the log is not run, as it could take any time. Such an answer is shown whole.
        if not adapter.get("output_mapping_pattern") or re.fullmatch(r"\s*\w\s*", text):
            prediction["mapped_output"] = request["output_mapping"][text.strip()]
    return prediction


@or_no_texts
def _texts(
    instance: dict[str, Any], prediction: dict[str, Any], stats: Mapping[str, list[float]], method: str
) -> Texts:
    question = _content(instance.get("input"))
    if method == "language_modeling":
        return Texts(question)
    references = list(map(as_dict, as_list(instance.get("references"))))
    shown = texts = [_content(one.get("output")) for one in references]
    mapped = prediction.get("mapped_output")
    output = readable(mapped or prediction.get("predicted_text"))
    if references and (method.startswith("multiple_choice") or mapped):
        question, shown = with_choices(question, texts)
        if mapped and output in texts:
            output = shown[texts.index(output)]
    if "separate" in method or "predicted_index" in stats:
        # Each choice had a request of its own, whose "prediction" only echoes it.
        output = any_of(text for at, text in enumerate(shown) if [at] == stats.get("predicted_index", [])[-1:])
    right = [text for text, one in zip(shown, references, strict=True) if "correct" in as_list(one.get("tags"))]
    return Texts(question, any_of(right), output)


def _content(part: Any) -> str:
    """Of an input, or of a reference's output."""
    part = as_dict(part)
    media = map(as_dict, as_list(as_dict(part.get("multimedia_content")).get("media_objects")))
    parts = [one.get("text") or f"[{str(one.get('content_type', 'file')).partition('/')[0]}]" for one in media]
    return readable(part.get("text")) or last_question(as_list(part.get("messages"))) or readable(parts)
