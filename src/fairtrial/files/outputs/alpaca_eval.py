"""AlpacaEval's annotations.json: for each instruction, how far a judge prefers a model's output to a baseline's."""

from fairtrial.core.errors import InputError
from fairtrial.files.outputs.eval_log import (
    Log,
    LogFormat,
    Sample,
    Texts,
    expecting,
    id_of_text,
    plain_fields,
    score_at,
)
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.readable import readable
from fairtrial.files.outputs.rows import Declared

_HIGHER = frozenset([True])
_DECLARED = {"win_rate": Declared(_HIGHER, bounds=(0, 1)), "preference": Declared(_HIGHER, extra=True, bounds=(1, 2))}
_OLD_TIE, _TIE = 0, 1.5


def _is_annotations(file: Glimpse) -> bool:
    """Whoever names its columns reads it as a table."""
    return not file.rows_named and file.has_fields("instruction", "output_1", "output_2", "annotator", "preference")


def _read(file: File) -> list[Log]:
    text = file.text
    models: dict[str | None, list[Sample]] = {}
    for place, record in text.json_records():
        with expecting(place, "AlpacaEval writes an annotation"):
            preference = score_at(place, "preference", record["preference"])
            preference = _TIE if preference == _OLD_TIE else preference
            if preference < 1 or preference > 2:
                raise InputError(
                    f"{place} has the preference {preference:g}, which is not from 1 to 2. "
                    "Annotate it again, or write null and pass --missing drop."
                )
            scores = {"win_rate": preference - 1, "preference": preference}
            shared, model = (
                {"baseline's output": record["output_1"], "judge": record["annotator"]},
                record.get("generator_2"),
            )
            sample = Sample(id_of_text(record["instruction"]), place, scores, shared, plain_fields(record))
            if file.with_texts:
                # The baseline's output is what the judge has held the model's against.
                baseline, output = readable(record["output_1"]), readable(record.get("output_2"))
                sample.texts = Texts(readable(record["instruction"]), baseline, output)
            models.setdefault(None if model is None else str(model), []).append(sample)
    return [
        Log(text.name, FORMAT, "alpaca-eval", samples, list(text.notices), _DECLARED, system=model)
        for model, samples in models.items()
    ]


FORMAT = LogFormat(
    name="alpaca-eval",
    signs={Sign.FIELDS: _is_annotations},
    read=_read,
    patterns=("annotations.json*",),
    folder_is_system=True,
    fills_folder=True,
    named_as_logged=True,
    item="instruction",
)
