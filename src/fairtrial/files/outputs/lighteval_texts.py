"""The question, the right answer and the model's answer in a row of lighteval's details."""

import contextlib
from typing import Any

from fairtrial.files.outputs.eval_log import Texts
from fairtrial.files.outputs.nested_logs import Record, at
from fairtrial.files.outputs.questions import likeliest, own_question, with_choices
from fairtrial.files.outputs.readable import ODD, any_of, as_dict, as_list, or_no_texts, readable

PATHS = (
    "doc.instruction",
    "doc.original_query",
    "model_response.text",
    "model_response.text_post_processed",
    "model_response.logprobs",
    "model_response.argmax_logits_eq_gold",
    "model_response.output_tokens",
)
"""What is needed besides the paths that the scores need."""


@or_no_texts
def texts_of(record: Record, summary: Any) -> Texts:
    document, response = as_dict(record.get("doc")), as_dict(record.get("model_response"))
    query = readable(document.get("original_query") or document.get("query"))
    question = own_question(query.removeprefix(readable(document.get("instruction"))) or query)
    choices = as_list(document.get("choices"))
    right = [index for index in as_list(document.get("gold_index")) if index in range(len(choices))]
    likelihoods = as_list(response.get("logprobs"))
    # Processing takes out the reasoning, and the metrics see only what is left.
    written = any_of(as_list(response.get("text_post_processed"))) or any_of(as_list(response.get("text")))
    if written or not likelihoods or len(choices) < 2:
        reference = any_of(answer for index in right for answer in as_list(choices[index]))
        is_greedy = as_list(response.get("argmax_logits_eq_gold")) == [True]
        return Texts(question, reference, written or (reference if is_greedy else ""))
    question, shown = with_choices(question, choices)
    output, of_metrics = _choice(shown, record, ""), {}
    for metric, score in as_dict(record.get("metric")).items():
        if score is not None:
            of_metrics[metric] = _choice(shown, record, _normalisation(metric, document.get("task_name"), summary))
    of_metrics = {metric: text for metric, text in of_metrics.items() if text != output}
    return Texts(question, any_of(shown[index] for index in right), output, of_metrics)


def _normalisation(metric: str, task: Any, summary: Any) -> str:
    """The name does not always tell: many tasks normalise what they call "acc". The results file does."""
    for declared in map(as_dict, as_list(at(summary, "beside.config_tasks.{task}.metrics", task=str(task)))):
        if metric in as_list(declared.get("metric_name")) and "normalization=" in str(declared.get("sample_level_fn")):
            return str(declared["sample_level_fn"])
    if "pmi" in metric:
        return "PMINorm"
    if "norm" in metric:
        return "TokenNorm" if "token" in metric else "CharNorm"
    return ""


def _choice(shown: list[str], record: Record, normalisation: str) -> str:
    with contextlib.suppress(*ODD):
        response, count = record["model_response"], len(shown)
        likelihoods, lengths = response["logprobs"][:count], None
        if "PMINorm" in normalisation:
            likelihoods = [one - alone for one, alone in zip(likelihoods, response["logprobs"][count:], strict=True)]
        elif "TokenNorm" in normalisation:
            lengths = list(map(len, response["output_tokens"][:count]))
        elif "CharNorm" in normalisation:
            ignored = " " if "ignore_first_space=True" in normalisation else ""
            lengths = [len(choice.removeprefix(ignored)) for choice in record["doc"]["choices"]]
        return shown[likeliest(likelihoods, lengths)]
    return ""
