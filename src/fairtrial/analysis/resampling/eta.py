"""Saying early that resampling will take long."""

import logging
from collections.abc import Iterator

from fairtrial.core.arrays import Values
from fairtrial.core.pace import Pace

_SURE_AFTER, _LONG = 2.0, 30.0


def paced(blocks: Iterator[Values], resamples: int, purpose: str) -> Iterator[Values]:
    """The same blocks of resamples. The time that the caller spends on the first ones foretells the rest."""
    pace, done = Pace(), 0
    for block in blocks:
        yield block
        done += len(block)
        if pace.spent > _SURE_AFTER and (left := pace.seconds_left(done, resamples - done)) > _LONG:
            logging.getLogger("fairtrial").info(
                "%s resamples for %s will take about %.0f min. Fewer --resamples would shorten it.",
                f"{resamples:,}",
                purpose,
                max(left / 60, 1),
            )
            break
    yield from blocks
