"""MT-Bench's single-answer judgments, as FastChat's gen_judgment.py writes them: a line for each model and turn."""

import math

from fairtrial.files.outputs.eval_log import Log, LogFormat, Sample, expecting, plain_fields, score_at
from fairtrial.files.outputs.format import File, Sign
from fairtrial.files.outputs.rows import Declared

_UNPARSED = -1
_GROUP = "question_id"
_SCORE = Declared(higher_is_better=frozenset([True]), bounds=(1, 10))


def _read(file: File) -> list[Log]:
    text = file.text
    models: dict[str, list[Sample]] = {}
    for place, record in text.json_records():
        with expecting(place, "MT-Bench writes the judgment of a single answer"):
            score = score_at(place, "score", record["score"])
            turn = f"{record['question_id']}, turn {record['turn']}"
            scores = {"score": math.nan if score == _UNPARSED else score}
            models.setdefault(str(record["model"]), []).append(
                Sample(turn, place, scores, {"judge": record["judge"]}, plain_fields(record))
            )
    return [
        Log(text.name, FORMAT, "mt-bench", samples, list(text.notices), {"score": _SCORE}, system=model, group=_GROUP)
        for model, samples in models.items()
    ]


FORMAT = LogFormat(
    name="mt-bench",
    signs={Sign.FIELDS: lambda file: file.has_fields("question_id", "model", "judge", "judgment", "score", "turn")},
    read=_read,
    named_as_logged=True,
    item="turn",
)
