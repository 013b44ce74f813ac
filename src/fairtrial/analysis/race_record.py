"""A finished race as a result."""

import dataclasses
from collections.abc import Iterable

from fairtrial.analysis.assemble import Compared, judged
from fairtrial.analysis.designs.registry import draft_of
from fairtrial.analysis.race import Finish, Rules, bands
from fairtrial.core.hashing import digest
from fairtrial.core.notices import Notice
from fairtrial.core.results.facts import RaceFacts
from fairtrial.core.results.judged import RaceRecord


def race_record(rules: Rules, finish: Finish, notices: Iterable[Notice], *, replayed: bool) -> RaceRecord:
    evidence, judging = finish.evidence, rules.judging
    scores = {name: stream.values for name, stream in evidence.streams.items()}
    fixed_by = {"data": digest(*scores.values()), "items": rules.items, "budget": rules.budget}
    compared = Compared("race", "models", max(map(len, scores.values())), None, fixed_by)
    verdicts = judged(compared, [draft_of(evidence, judging)], judging, rules.claims, notices, reads_bounds=True)

    (metric,) = verdicts.metrics
    metric = dataclasses.replace(
        metric,
        systems=tuple(dataclasses.replace(system, n=len(scores[system.name]), tier=None) for system in metric.systems),
        best=tuple(system.name for system in metric.systems if system.dropped_at is None),
    )
    verdicts = dataclasses.replace(verdicts, metrics=(metric,), details={"bands": bands(evidence, judging.alpha)})
    data = RaceFacts(items=rules.items, bounds=list(rules.measure.bounds), stopped=finish.stopped, replayed=replayed)
    if rules.budget is not None:
        data["budget"] = rules.budget
    saved = len(scores) * rules.items - finish.calls
    return RaceRecord(**vars(verdicts), data=data, calls=finish.calls, calls_saved=saved)
