"""Small evaluation logs."""

import json


def harness_lines(outcomes, *, filters=("none",), targets=None, metric="acc", topic="q"):
    """`outcomes` has a list of scores for each filter."""
    return [
        json.dumps(
            {
                "doc_id": at,
                "doc": {"question": f"{topic}{at}", "subject": "ab"[at % 2]},
                "target": (targets or {}).get(at, "A"),
                "filtered_resps": ["A"],
                "filter": name,
                "metrics": [metric],
                metric: score,
            }
        )
        for name, scores in zip(filters, outcomes, strict=True)
        for at, score in enumerate(scores)
    ]


def inspect_document(epochs):
    """`epochs` has a list of score values for each epoch."""
    samples = [
        {
            "id": at,
            "epoch": epoch,
            "input": f"q{at}",
            "target": "A",
            "scores": {"match": {"value": value}} if value else None,
        }
        for epoch, values in enumerate(epochs, 1)
        for at, value in enumerate(values, 1)
    ]
    return {"version": 2, "status": "success", "eval": {"task": "quiz"}, "samples": samples}


def promptfoo_document(outcomes, tests):
    """`outcomes` has, for each provider, whether each test passed. None is a call that failed."""
    prompts = [
        {"label": "{{ask}}", "provider": provider, "metrics": {"testPassCount": each.count(True)}}
        for provider, each in outcomes.items()
    ]
    results = [
        {
            "promptIdx": column,
            "testIdx": row,
            "testCase": {"vars": {"ask": test}},
            "success": bool(passed),
            "score": int(bool(passed)),
            "failureReason": {True: 0, False: 1, None: 2}[passed],
            "cost": (column + 1) / 100,
        }
        for column, each in enumerate(outcomes.values())
        for row, (test, passed) in enumerate(zip(tests, each, strict=True))
    ]
    return {"results": {"version": 3, "prompts": prompts, "results": results}}


def helm_stats(trials, splits=None):
    """`trials` has a list of exact matches for each training trial."""
    return [
        {
            "instance_id": f"id{at}",
            "train_trial_index": trial,
            "stats": [{"name": {"name": name, "split": splits[at] if splits else "test"}, "count": 1, "mean": value}],
        }
        for trial, marks in enumerate(trials)
        for at, mark in enumerate(marks)
        for name, value in (("num_references", 4), ("exact_match", mark))
    ]


def mt_bench_lines(models):
    """Each model has the scores of two turns for each question."""
    return [
        json.dumps(
            {"question_id": at // 2, "model": model, "judge": ["j"], "judgment": "", "score": score, "turn": at % 2 + 1}
        )
        for model, each in models.items()
        for at, score in enumerate(each)
    ]
