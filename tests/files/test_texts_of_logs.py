"""When asked, a log's reader gives each item's question, reference and output as a person would read them."""

import base64
import dataclasses
import json

import pandas as pd
import pytest

from fairtrial.core.options import OutputOptions
from fairtrial.files.outputs.eval_log import Texts
from fairtrial.files.outputs.read import open_file
from fairtrial.files.outputs.readable import readable
from tests.logs import helm_stats, inspect_document, promptfoo_document

PAYLOAD = base64.b64encode(bytes(range(256))).decode()
ODD_VALUES = [None, 3, "", "[{", [], [None], [[]], [[1, 2], {}], {}, {"a": [None]}, "\ud800"]


def samples_of(path, *, changes=True):
    file = open_file(path, OutputOptions(changes=changes))
    return [sample for log in file.format.read(file) for sample in log.samples]


def texts_of(path):
    return [sample.texts for sample in samples_of(path)]


def first(folder, pattern):
    return min(folder.glob(pattern))


@pytest.mark.parametrize(
    "pattern",
    [
        "evals/alpacaeval2/native/*/*.gz",
        "evals/evalplus/*.gz",
        "evals/helm/*/per_instance_stats.json",
        "evals/lighteval/details/*/*/*.parquet",
        "evals/lm-eval-suite/*/samples_arc*",
        "evals/mt-bench/*.gz",
        "evals/promptfoo/output.csv",
        "evals/promptfoo/output.json",
        "evals/swe-bench-costs/info*",
        "evals/terminal-bench/*/*/results.json",
        "outputs/inspect/mmlu.eval",
        "outputs/inspect/popularity.json",
        "outputs/lm-eval/one-task/*",
    ],
)
def test_texts_are_read_only_when_asked_for_and_change_nothing_else(data, pattern):
    plain, full = samples_of(first(data, pattern), changes=False), samples_of(first(data, pattern))
    assert all(sample.texts is not None for sample in full)
    assert repr(plain) == repr([dataclasses.replace(sample, texts=None) for sample in full])


@pytest.mark.parametrize(
    ("pattern", "metrics"),
    [
        ("lm-eval-suite/*/samples_*", {"acc,none", "acc_norm,none"}),
        ("lighteval/details/*/*/*.parquet", {"acc"}),
    ],
)
def test_the_choice_is_the_reference_exactly_where_the_tool_scored_it_right(data, pattern, metrics):
    seen = set()
    for path in (data / "evals").glob(pattern):
        for sample in samples_of(path):
            texts = sample.texts
            for key in metrics & sample.scores.keys():
                output = texts.of_metrics.get(key, texts.output)
                assert (output == texts.reference) == sample.scores[key], sample.place
                assert output
                assert texts.reference
                assert output in texts.input
                assert texts.reference in texts.input
                seen.add(key)
    assert seen == metrics


def test_mmlu_s_letters_come_with_their_choices(data):
    for path in (data / "evals/lm-eval-suite").glob("*/samples_mmlu*"):
        for sample in samples_of(path):
            doc = sample.shared["document"]
            assert sample.texts.reference == f"{'ABCD'[doc['answer']]}. {doc['choices'][doc['answer']].strip()}"
            assert sample.texts.input.startswith(doc["question"].strip())
            assert sample.texts.input.endswith(f"D. {doc['choices'][3].strip()}")


@pytest.mark.parametrize(
    ("pattern", "field"),
    [("outputs/lm-eval/two-filters/*", "question"), ("evals/lm-eval-suite/*/samples_bbh_fewshot*", "input")],
)
def test_examples_and_chat_templates_are_no_part_of_the_question(data, pattern, field):
    for sample in samples_of(first(data, pattern)):
        assert sample.texts.input == sample.fields[field]


def test_each_filter_shows_its_answer_and_then_the_raw_one(data):
    texts = texts_of(first(data, "outputs/lm-eval/two-filters/*"))[0]
    assert texts.output.startswith("Janet eats 3 + 4")
    assert texts.of_metrics == {
        "exact_match,strict-match": f"[invalid] (from: {texts.output})",
        "exact_match,flexible-extract": f"18 (from: {texts.output})",
    }


def test_the_question_is_the_same_under_each_chat_template(data):
    asked = {texts_of(path)[0].input for path in data.glob("outputs/lm-eval/winogrande/*/*")}
    assert asked == {"Sarah was a much better surgeon than Maria so _ always got the easier cases. 1.Sarah, 2.Sarah"}


def harness_record(doc, target, requests, **scores):
    """A request is a context, a continuation and its log-likelihood."""
    return {
        "doc_id": 0,
        "doc": doc,
        "target": target,
        "arguments": {f"gen_args_{at}": {"arg_0": one[0], "arg_1": one[1]} for at, one in enumerate(requests)},
        "filtered_resps": [[str(one[2]), "False"] for one in requests],
        "filter": "none",
        "metrics": list(scores),
        **scores,
    }


@pytest.fixture
def harness(write):
    return lambda *parts, **scores: texts_of(write("a.jsonl", [json.dumps(harness_record(*parts, **scores))]))[0]


@pytest.mark.parametrize(("acc", "right"), [(1, "cup"), (0, "shelf")])
@pytest.mark.parametrize("template", ["An example.\n\n{}", "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"])
def test_choices_may_be_in_the_context(harness, acc, right, template):
    requests = [(template.format(f"It fell as the {it}"), " was wet.", at) for it, at in (("shelf", -3), ("cup", -2))]
    texts = harness({"sentence": "It fell as the _ was wet."}, "was wet.", requests, acc=acc)
    assert texts == Texts("It fell as the _ was wet.\n- shelf\n- cup", right, "cup")


def test_each_normalisation_makes_its_own_choice(harness):
    requests = [("Q?", " a", -2), ("Q?", " bbbb", -4), ("Q?", " 日本", -3), ("Q?", " d", -9)]
    requests += [("", choice, -20 if choice == " d" else -1) for _, choice, _ in requests]
    texts = harness({"question": "Q?"}, "0", requests, acc=1, acc_norm=0, acc_bytes=0, acc_mutual_info=0)
    assert (texts.reference, texts.output) == ("a", "a")
    assert texts.of_metrics == {"acc_norm,none": "bbbb", "acc_bytes,none": "日本", "acc_mutual_info,none": "d"}


@pytest.mark.parametrize(
    ("target", "acc", "right"), [("1", 0, "2"), ("1", 1, "1"), ("[1, 2]", 0, "2 | x (choice 3)"), ("y", 0, "")]
)
def test_a_target_is_a_choice_s_number_or_its_text(harness, target, acc, right):
    requests = [("Q?", " 1", -1), ("Q?", " 2", -2), ("Q?", " x", -3), ("Q?", " x", -4)]
    assert harness({}, target, requests, acc=acc).reference == right


def test_a_passage_belongs_to_its_question(harness):
    doc = {"passage": "Owls hunt at night, and sleep by day.", "question": "do owls sleep"}
    prompt = "Cats purr.\nQuestion: do cats purr?\nAnswer: yes\n\n{passage}\nQuestion: {question}?\nAnswer:"
    texts = harness(doc, "1", [(prompt.format(**doc), " no", -1), (prompt.format(**doc), " yes", -2)], acc=0)
    assert texts == Texts(f"{doc['passage']}\nQuestion: do owls sleep?\n- no\n- yes", "yes", "no")


def test_letters_stand_for_what_the_prompt_says(harness):
    prompt, doc = "Which?\n(A) left\n(B) right\nAnswer:", {"question": "Which?", "choices": ["right", "left"]}
    texts = harness(doc, "(B)", [(prompt, " (A)", -1), (prompt, " (B)", -2)], acc=0)
    assert texts == Texts("Which?\n(A) left\n(B) right", "B. right", "A. left")


def test_an_image_in_a_document_is_a_placeholder(cases):
    assert texts_of(first(cases, "logs/lm-eval-images/a/*"))[0].input.endswith("image_1: [image]")


def test_inspect_s_choices(data):
    samples = samples_of(data / "outputs/inspect/mmlu.eval")
    assert all((one.texts.output == one.texts.reference) == one.scores["choice"] for one in samples)
    assert samples[-1].texts.input.startswith("What is the Second Gem in Buddhism?\nA. The Dharma\nB. ")


def inspect_with(**parts):
    document = inspect_document([["C"]])
    document["samples"][0] |= parts
    return document


def test_inspect_s_messages_attachments_and_extracted_answers(write):
    asked = [{"type": "image", "image": "attachment://1"}, {"type": "text", "text": "attachment://2"}]
    answer = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "I count 3."}]
    document = inspect_with(
        input=[{"role": "user", "content": "An example"}, {"role": "user", "content": asked}],
        target=["3", "three"],
        attachments={"1": f"data:image/png;base64,{PAYLOAD}", "2": "How many?"},
        output={"choices": [{"message": {"content": answer}}]},
        scores={"pattern": {"value": {"exact": 1}, "answer": "3"}, "match": {"value": "C", "answer": "i count 3"}},
    )
    assert texts_of(write("a.json", json.dumps(document))) == [
        Texts("[image]\nHow many?", "3 | three", "I count 3.", {"pattern/exact": "3 (from: I count 3.)"})
    ]


def test_promptfoo_s_table_and_its_json(data, cases):
    assert texts_of(data / "evals/promptfoo/output.csv")[0] == Texts(
        "body: Hello world\nlanguage: French", "", "Bonjour le monde."
    )
    assert texts_of(cases / "suites/promptfoo/grader.json")[0] == Texts(
        "0", "llm-rubric: is right", "answer 0 from old"
    )


def test_promptfoo_s_newer_table(write):
    rows = [["x", "[FAIL] is my answer", "PASS", "1", "{}"], ["y", "401 for this key", "ERROR", "0", "{}"]]
    table = pd.DataFrame(rows, columns=["ask", "[m] p", "Status", "Score", "Named Scores"])
    assert texts_of(write("out.csv", table)) == [Texts("x", "", "[FAIL] is my answer"), Texts("y")]


HELM_INSTANCE = {
    "id": "id0",
    "input": {"text": "Which?"},
    "references": [{"output": {"text": "left"}, "tags": []}, {"output": {"text": "right"}, "tags": ["correct"]}],
}
HELM_REQUEST = {
    "instance": HELM_INSTANCE,
    "train_trial_index": 0,
    "output_mapping": {"A": "left", "B": "right"},
    "result": {"completions": [{"text": " A"}]},
}
HELM_PREDICTION = {"instance_id": "id0", "train_trial_index": 0, "predicted_text": " A", "mapped_output": "left"}
PERTURBED = {"perturbation": {"name": "typos"}, "input": {"text": "Whcih?"}, "mapped_output": "right"}


@pytest.mark.parametrize(
    "beside",
    [
        {
            "instances": [HELM_INSTANCE, HELM_INSTANCE | PERTURBED],
            "display_predictions": [HELM_PREDICTION, HELM_PREDICTION | PERTURBED],
        },
        {"scenario_state": {"request_states": [HELM_REQUEST, HELM_REQUEST | {"instance": HELM_INSTANCE | PERTURBED}]}},
    ],
)
def test_helm_s_texts_lie_beside_its_scores(write, beside):
    for name, content in beside.items():
        write(f"{name}.json", json.dumps(content))
    path = write("per_instance_stats.json", json.dumps(helm_stats([[0, 1]])))
    assert texts_of(path) == [Texts("Which?\n- left\n- right", "right", "left"), Texts()]


def test_helm_s_choice_among_separate_requests_and_a_damaged_file_beside(write):
    stats = helm_stats([[1]])
    stats[0]["stats"].append({"name": {"name": "predicted_index"}, "count": 1, "mean": 1.0})
    write("run_spec.json", json.dumps({"adapter_spec": {"method": "multiple_choice_separate_original"}}))
    write("instances.json", json.dumps([HELM_INSTANCE]))
    write("display_predictions.json", '[{"instance_id": ')
    assert texts_of(write("per_instance_stats.json", json.dumps(stats)))[0].output == "right"


def lighteval_file(write, response, metric):
    doc = {"id": "0", "task_name": "t|0", "instruction": "Choose.\n", "query": "Choose.\nQuestion: Which?\nAnswer:"}
    row = {"doc": doc | {"choices": [" a", " bbbb"], "gold_index": 1}, "model_response": response, "metric": metric}
    return write("details_t|0_now.parquet", pd.DataFrame([row]).to_parquet())


def test_lighteval_s_results_tell_how_a_metric_is_normalised(write):
    how = "LoglikelihoodAcc(logprob_normalization=LogProbCharNorm(name='norm', ignore_first_space=True))"
    metrics = [{"metric_name": "acc", "higher_is_better": True, "sample_level_fn": how}]
    write("results_now.json", json.dumps({"config_tasks": {"t|0": {"metrics": metrics}}}))
    path = lighteval_file(write, {"logprobs": [-2.0, -6.0]}, {"acc": 1})
    assert texts_of(path) == [Texts("Which?\n- a\n- bbbb", "bbbb", "a", {"acc": "bbbb"})]


def test_lighteval_s_written_answer(write):
    path = lighteval_file(write, {"text": ["<think>Hm.</think>b"], "text_post_processed": ["b"]}, {"em": 0})
    assert texts_of(path) == [Texts("Which?", " bbbb", "b")]


def test_mt_bench_s_texts_are_cut_from_the_judge_s_prompt(data):
    for sample in samples_of(data / "evals/mt-bench/gpt-4_single.jsonl.gz"):
        texts = sample.texts
        assert texts.input
        assert texts.output
        assert bool(texts.reference) == ("math" in sample.shared["judge"][1])
        assert not any(mark in texts.input + texts.reference + texts.output for mark in ("The Start of", "### User"))


def test_alpaca_eval_s_reference_is_the_baseline_s_output(data):
    sample = samples_of(data / "evals/alpacaeval2/native/claude-2/annotations.json.gz")[0]
    assert sample.texts == Texts(*(sample.fields[key] for key in ("instruction", "output_1", "output_2")))


def test_evalplus_has_the_code_and_terminal_bench_the_instruction(write):
    solved = {"eval": {"T/0": [{"solution": "def f(): ...", "base_status": "pass"}]}}
    assert texts_of(write("a.json", json.dumps(solved))) == [Texts(output="def f(): ...")]
    trials = {"results": [{"task_id": "t", "trial_name": "t.1", "is_resolved": True, "instruction": "Build it."}]}
    assert texts_of(write("b.json", json.dumps(trials))) == [Texts("Build it.")]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (f"See data:image/png;base64,{PAYLOAD} here", "See [image] here"),
        (PAYLOAD, "[binary data]"),
        (base64.encodebytes(bytes(range(256))).decode(), "[binary data]\n"),
        ("ACGT" * 100, "ACGT" * 100),
        ([{"type": "input_audio", "input_audio": {"data": "UklG"}}], "[audio]"),
        ({"headers": {"x": "y"}, "api_key": "k", "n": 1}, '{"headers": "[REDACTED]", "api_key": "[REDACTED]", "n": 1}'),
        ("Use sk-" + "a1" * 12, "Use [REDACTED]"),
        ("half \ud800", "half ?"),
    ],
    ids=range(8),
)
def test_binary_data_and_secrets_are_not_kept(value, shown):
    assert readable(value) == shown


@pytest.mark.parametrize("odd", ODD_VALUES, ids=ascii)
def test_odd_texts_cost_no_score(write, odd):
    record = harness_record({"question": "Q?"}, "0", [("Q?", " a", -1), ("Q?", " b", -2)], acc=1, acc_norm=1)
    documents = [record | {key: odd} for key in ("doc", "target", "arguments", "resps", "filtered_resps")]
    documents += [inspect_with(**{key: odd}) for key in ("output", "attachments", "target")]
    documents.append(promptfoo_document({"m": [True]}, ["x"]))
    documents[-1]["results"]["results"][0]["response"] = {"output": odd, "audio": odd}
    paths = [write(f"{at}.json", json.dumps(document)) for at, document in enumerate(documents)]
    write("helm/instances.json", json.dumps([odd, {"id": "id0", "input": odd, "references": odd}]))
    write("helm/scenario_state.json", json.dumps({"request_states": [odd, HELM_REQUEST | {"result": odd}]}))
    paths.append(write("helm/per_instance_stats.json", json.dumps(helm_stats([[1]]))))
    for path in paths:
        (sample,) = samples_of(path)
        assert sample.scores == samples_of(path, changes=False)[0].scores
        assert "\ud800" not in sample.texts.input + sample.texts.reference + sample.texts.output
