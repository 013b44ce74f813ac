"""MT-Bench's single-answer judgments, as FastChat's gen_judgment.py writes them: a line for each model and turn."""

import math
import re

from fairtrial.files.outputs.eval_log import Log, LogFormat, Sample, Texts, expecting, plain_fields, score_at
from fairtrial.files.outputs.format import File, Sign
from fairtrial.files.outputs.readable import readable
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
            texts = _texts(readable(record.get("user_prompt"))) if file.with_texts else None
            models.setdefault(str(record["model"]), []).append(
                Sample(turn, place, scores, {"judge": record["judge"]}, plain_fields(record), texts=texts)
            )
    return [
        Log(text.name, FORMAT, "mt-bench", samples, list(text.notices), {"score": _SCORE}, system=model, group=_GROUP)
        for model, samples in models.items()
    ]


def _texts(prompt: str) -> Texts:
    """Only the judge's prompt holds them. A second question needs the first to make sense, so it comes with that."""
    conversation = _between(prompt, "<|The Start of Assistant A's Conversation with User|>", "<|The End of Assistant A")
    if not conversation:
        return Texts(
            _between(prompt, "[Question]", "[The Start of Assistant's").partition("[The Start of Reference")[0].strip(),
            _between(prompt, "[The Start of Reference Answer]", "[The End of Reference Answer]"),
            _between(prompt, "[The Start of Assistant's Answer]", "[The End of Assistant's Answer]"),
        )
    _, *turns = re.split(r"^### (User|Assistant A):$", conversation, flags=re.MULTILINE)
    said = [(speaker, words.strip()) for speaker, words in zip(turns[::2], turns[1::2], strict=True)]
    references = _between(prompt, "<|The Start of Reference Answer|>", "<|The End of Reference Answer|>")
    return Texts(
        "\n\n".join(words for speaker, words in said if speaker == "User"),
        references.rpartition("### Reference answer:")[2].strip(),
        said[-1][1] if said else "",
    )


def _between(text: str, start: str, end: str) -> str:
    return text.partition(start)[2].rpartition(end)[0].strip()


FORMAT = LogFormat(
    name="mt-bench",
    signs={Sign.FIELDS: lambda file: file.has_fields("question_id", "model", "judge", "judgment", "score", "turn")},
    read=_read,
    named_as_logged=True,
    item="turn",
)
