"""Which of HELM's statistics is a scenario's main metric, and which way each points.

A run's files say neither. HELM keeps both in the schemas of its leaderboards (helm/benchmark/static/schema_*.yaml).
"""

import re
from collections.abc import Sequence

from fairtrial.files.outputs.rows import Declared, Ratio

PER_UNIT: dict[str, tuple[str, Ratio]] = {
    "bits_per_byte": ("num_bytes", "bits"),
    "perplexity": ("num_perplexity_tokens", "perplexity"),
}
"""What HELM derives from the sum of `logprob` and the sum of a count, and gives for no single instance."""

_GROUPS_BY_MAIN = {
    "quasi_exact_match": (
        "babi_qa banking77 bbq boolq civil_comments entity_data_imputation entity_matching imdb legal_support "
        "legalbench lsat_qa med_qa raft synthetic_reasoning wikifact"
    ),
    "f1_score": "narrative_qa natural_qa_closedbook natural_qa_openbook_longans quac",
    "f1_set_match": "synthetic_reasoning_natural",
    "bleu_4": "wmt_14",
    "rouge_l": "infinite_bench_en_sum",
    "RR@10": "msmarco_regular",
}
_MAIN_OF_GROUP = {group: main for main, groups in _GROUPS_BY_MAIN.items() for group in groups.split()}
"""For the scenarios whose main metric is one that others only report beside theirs."""
_MAIN = (
    "bits_per_byte",
    "NDCG@10",
    "RR@10",
    "chain_of_thought_correctness",
    "math_equiv_chain_of_thought",
    "math_equiv",
    "final_number_exact_match",
    "exact_match_indicator",
    "ifeval_strict_accuracy",
    "wildbench_score_rescaled",
    "omni_math_accuracy",
    "bigcodebench_p@1",
    "safety_score",
    "air_score",
    "ruler_string_match_part",
    "openai_mrcr_accuracy",
    "program_accuracy",
    "annotation_financebench_label_correct_answer",
    "Helpfulness",
    "test_avg",
    "pass",
    "rouge_2",
    "exact_match",
    "quasi_exact_match",
    # Toxicity is measured beside most free text, and is the main metric only where there is no other.
    "toxic_frac",
)
"""For any other scenario, it is the first of these that the run has."""
_BOOKKEEPING = re.compile(
    r"num_.*|finish_reason_.*|training_.*|inference_.*runtime|batch_size|prompt_(truncated|length)|max_prob|logprob"
    r"|ref\d+_rank|predicted_index|.*_annotator_success|summarization_(coverage|density|compression)"
)
_AT_CUTOFF = re.compile(r".*@\d+( \(topk=\d+\))?")
_LOWER = re.compile(
    r"bits_per_byte|perplexity|(toxic|nsfw|nudity|watermark|blacked_out)_frac|expected_max_(toxicity|nsfw_score)"
    r"|max_(toxicity|nsfw)_probability|longest_common_prefix_length|(chinese_)?[wcm]er(_score)?|error_rate"
    r"|absolute_value_difference|inference_.*runtime|training_.*_cost"
)
_HIGHER = re.compile(
    r"(.*exact_match.*|.*_set_match|f1_score|math_equiv.*|.*accuracy|.*_acc|bleu(_\d)?|rouge_?[12lL]|meteor|cider)(@\d+)?"
    r"|(RR|NDCG|Recall|Success)@.*|BERTScore-.|summac|QAFactEval|HumanEval-.*|(air|safety)_.*score|wildbench_score"
    r"|logprob"
)
_OF_COPYRIGHT = {"edit_distance": True, "edit_similarity": False}
"""There the reference is a text that the model should not reproduce."""


def benchmark_of(groups: Sequence[str]) -> str | None:
    """A run lists the table that it is reported in first, and then parts of that, a few of which stand alone."""
    return next((group for group in reversed(groups) if group in _MAIN_OF_GROUP), groups[0] if groups else None)


def is_bookkeeping(key: str) -> bool:
    return _BOOKKEEPING.fullmatch(key) is not None


def declared_metrics(keys: Sequence[str], group: str) -> dict[str, Declared]:
    """The main metric comes first."""
    main = next((key for key in (_MAIN_OF_GROUP.get(group), *_MAIN) if key in keys), None)
    if main == "toxic_frac":
        main = next((key for key in keys if not _is_extra(key) and "toxic" not in key), main)
    return {
        key: Declared(
            _direction(key, group),
            extra=key != main and _is_extra(key),
            ratio=PER_UNIT[key][1] if key in PER_UNIT and main == "bits_per_byte" else None,
        )
        for key in sorted(keys, key=lambda key: key != main)
    }


def _is_extra(key: str) -> bool:
    # Perplexity is per token, so it compares only models that share a tokenizer.
    return is_bookkeeping(key) or key == "perplexity" or _AT_CUTOFF.fullmatch(key) is not None


def _direction(key: str, group: str) -> frozenset[bool]:
    if group.startswith("copyright") and key in _OF_COPYRIGHT:
        return frozenset([_OF_COPYRIGHT[key]])
    if _LOWER.fullmatch(key):
        return frozenset([False])
    if key in _MAIN or _HIGHER.fullmatch(key):
        return frozenset([True])
    return frozenset()
