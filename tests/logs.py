"""Small evaluation logs."""

import json


def harness_lines(outcomes, *, filters=("none",), targets=None, metric="acc"):
    """`outcomes` has a list of scores for each filter."""
    return [
        json.dumps(
            {
                "doc_id": at,
                "doc": {"question": f"q{at}", "subject": "ab"[at % 2]},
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
