"""What a worker process does.

This module imports nothing heavy, since each worker must load it before the next one can be started.
"""

import os
import pickle
import signal
import threading
import time
from typing import TYPE_CHECKING, Any

from fairtrial.core.process import collect_seldom
from fairtrial.core.wording import described

if TYPE_CHECKING:
    from fairtrial.core.notices import Failure
    from fairtrial.core.predictions import Fit
    from fairtrial.experiment.job import Job


class NotPortableError(Exception):
    """A learner or metric cannot be pickled here, or not unpickled in a worker."""


class Payload:
    """The data and learners, unpacked at its first job, so that a failure to do so is reported as that job's."""

    def __init__(self, packed_data: bytes) -> None:
        self._split_data: Any = packed_data

    def unpack(self) -> None:
        if isinstance(self._split_data, bytes):
            try:
                self._split_data = pickle.loads(self._split_data)
            except (Exception, SystemExit) as error:
                raise NotPortableError(described(error)) from None

    def carry_out(self, job: "Job") -> "Fit | Failure":
        from fairtrial.experiment.fit_one import carry_out

        self.unpack()
        return carry_out(self._split_data, job)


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


def unpack() -> None:
    _payload.unpack()


def work(job: "Job") -> "Fit | Failure":
    return _payload.carry_out(job)
