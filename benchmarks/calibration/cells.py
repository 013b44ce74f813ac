"""A cell is a named situation; a trial draws one data set from it and notes what each method says."""

import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fairtrial.analysis.claims import settled
from fairtrial.analysis.judge_panels import judge_panels
from fairtrial.inputs.compared import Compared

DATA = Path(os.environ.get("FAIRTRIAL_DATA") or Path(__file__).parents[3] / "shared" / "data")
DEFAULT = "default"
ALPHA = 0.05
POWER_AT_THE_FIGURE = "power at the figure"
BIAS, ERROR_RATIO = "bias, in standard errors", "squared error against the labels alone"
CAUTIONS = {"few-groups", "skewed-scores", "few-runs", "short-blocks", "rare-class"}
"""The warnings that the interval of a system's own score may be too narrow."""


@dataclass(frozen=True)
class Cell:
    """A trial gives {(method, measure): value}.

    The value of a rate is true or false. That of a coverage is (low, high, truth), where truth may be a
    noisy draw: the interval is held against the mean of all the cell's draws.
    """

    part: str
    name: str
    trial: Callable
    trials: int = 1000
    real: bool = False
    in_kind: bool = False
    """The equal systems are not exchangeable."""
    rare: bool = False
    """The sample may not show the cause: a rare failure, a learner that is unstable in time, or very few groups."""
    known: bool = False
    """It prompted the methods, so it cannot be held out."""
    dear_peers: bool = False
    """Its trial takes `peers=False`, which saves most of its time."""
    bar: float = 0.065
    """The most false alarms that it may raise."""

    @property
    def held_out(self):
        """Methods are chosen on the other cells. A hash of the name deals the halves, so nobody picks them."""
        return not self.known and zlib.crc32(self.name.encode()) % 2 == 1


def decided(pair):
    return pair.differs


def verdicts(panel, design, judging, readings=()):
    """The result on one panel, by the path that every command takes."""
    judging, claims = settled(judging, panel.systems)
    compared = Compared([panel], "cell", "models", 0, None, {})
    return judge_panels(compared, design, judging, claims, readings=readings).verdicts


def alarms(pairs, notices, false_claim=False):
    """What a comparison of equal systems adds to the rates. A false alarm counts whatever was said beside it."""
    return {
        (DEFAULT, "false alarms"): false_claim or any(map(decided, pairs)),
        (DEFAULT, "withheld"): any(pair.withheld for pair in pairs),
        (DEFAULT, "warned"): not CAUTIONS.isdisjoint(notice.code for notice in notices),
    }
