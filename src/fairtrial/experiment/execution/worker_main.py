"""What a worker process does.

This module imports nothing heavy, since each worker must load it before the next one can be started.
"""

import os
import pickle
import signal
import threading
import time
from typing import TYPE_CHECKING, Any

from fairtrial.core.gc_threshold import collect_seldom
from fairtrial.core.wording import described

if TYPE_CHECKING:
    from fairtrial.core.predictions import Fit
    from fairtrial.core.record import Failure
    from fairtrial.experiment.fit_one import Job


class NotPortableError(Exception):
    """A learner or metric cannot be pickled here, or not unpickled in a worker."""


class Payload:
    """A bench, unpacked at its first job, so that a failure to do so is reported as that job's."""

    def __init__(self, packed_bench: bytes) -> None:
        self._bench: Any = packed_bench

    def carry_out(self, job: "Job") -> "Fit | Failure":
        from fairtrial.experiment.fit_one import carry_out

        if isinstance(self._bench, bytes):
            try:
                self._bench = pickle.loads(self._bench)
            except Exception as error:
                raise NotPortableError(described(error)) from None
        return carry_out(self._bench, job)


_payload = Payload(b"")


def start(payload: Payload, parent: int) -> None:
    global _payload
    _payload = payload
    collect_seldom()
    # Ctrl-C reaches the whole process group; the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Standard output is for the result alone, whatever a learner prints.
    os.dup2(2, 1)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def work(job: "Job") -> "Fit | Failure":
    return _payload.carry_out(job)
