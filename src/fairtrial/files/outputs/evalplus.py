"""The *_eval_results.json of EvalPlus: for each problem, whether each sample passed the base and the added tests."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from fairtrial.core.errors import InputError
from fairtrial.files.outputs.eval_log import GAIN, Log, LogFormat, Sample, Texts, expecting
from fairtrial.files.outputs.format import File, Glimpse, Sign
from fairtrial.files.outputs.readable import readable
from fairtrial.files.text import parse_json

_PASSED = {"pass": True, "fail": False, "timeout": False, "success": True, "failed": False, "timed out": False}
"""The last three are those of versions before 0.2.1."""


def _is_evalplus(file: Glimpse) -> bool:
    return file.has_fields("eval", "base_status") or file.has_fields("eval", "nfiles", "base")


def _read(file: File) -> list[Log]:
    text, samples = file.text, []
    document = parse_json(text.content, text.name)
    with expecting(text.name, "EvalPlus writes its results"):
        problems = dict(document["eval"])
        shared = {"tests": document["hash"]} if "hash" in document else {}
    # Problems are written as they finish, in no fixed order.
    for problem in sorted(problems, key=lambda name: (re.sub(r"\d+$", "", name), len(name), name)):
        place = f"{text.name}, problem {problem}"
        with expecting(place, "EvalPlus writes a problem"):
            for base, plus, solution in _attempts(problems[problem]):
                scores = {"base": float(_passed(base, place))}
                if plus is not None:
                    scores["plus"] = float(_passed(base, place) and _passed(plus, place))
                texts = Texts(output=readable(solution)) if file.with_texts else None
                samples.append(Sample(problem, place, scores, shared, texts=texts))
    if not samples:
        raise InputError(f"{text.name} holds no problem. Run evalplus.evaluate again.")
    return [Log(text.name, FORMAT, _benchmark(problems), samples, list(text.notices), {"base": GAIN, "plus": GAIN})]


def _benchmark(problems: Iterable[str]) -> str:
    """The file does not name it, but its problems do: HumanEval/0, Mbpp/2."""
    names = {problem.rpartition("/")[0].lower() for problem in problems}
    return "+".join(sorted(names - {""})) or "evalplus"


def _attempts(problem: Any) -> Iterator[tuple[Any, Any, Any]]:
    """The two statuses of each, and its code, which older versions do not keep."""
    if isinstance(problem, list):
        return ((sample["base_status"], sample.get("plus_status"), sample.get("solution")) for sample in problem)
    base, plus = ([result[0] for result in problem.get(tests) or []] for tests in ("base", "plus"))
    return zip(base, plus or [None] * len(base), [None] * len(base), strict=True)


def _passed(status: Any, place: str) -> bool:
    if status not in _PASSED:
        raise InputError(f"{place} has the status {status!r:.40}, not pass, fail or timeout. Evaluate it again.")
    return _PASSED[status]


FORMAT = LogFormat(name="evalplus", signs={Sign.FIELDS: _is_evalplus}, read=_read, item="problem")
