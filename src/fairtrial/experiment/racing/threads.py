"""Calls that wait, several at a time."""

import asyncio
import functools
import inspect
import logging
import math
import os
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent import futures
from typing import Any

from fairtrial.core.errors import FairtrialError, with_flags
from fairtrial.core.process import CALL_THREAD, Halt, Terminated
from fairtrial.core.wording import described

_Work = Callable[[], None]
_WAITING = "Waiting for the calls under way. Press Ctrl-C{} to give them up."
_POLL = 0.02
"""Seconds. A signal is handled only when the main thread wakes, which no signal is sure to bring about."""
_STARTING = threading.Lock()


def run_all(tasks: Sequence[_Work], jobs: int, halt: Halt) -> None:
    """After an error or Ctrl-C, no further task starts, and those under way may finish, since they are paid for.

    The threads are our own, because a pool's would hold up the exit after a second Ctrl-C.
    """
    if jobs == 1:
        # Some functions work in the main thread alone, such as those that set an alarm.
        for task in tasks:
            halt.raise_if_asked()
            task()
        return
    waiting, errors = iter(tasks), list[BaseException]()

    def work(ended: threading.Event) -> None:
        try:
            while not halt.is_set and (task := next(waiting, None)):
                task()
        except BaseException as error:
            errors.append(error)
            halt.is_set = True
        finally:
            ended.set()

    ends: list[threading.Event] = []
    try:
        for _ in range(min(jobs, len(tasks))):
            threading.Thread(target=work, args=(ended := threading.Event(),), name=CALL_THREAD, daemon=True).start()
            ends.append(ended)
        while not errors and not _wait(ends, _POLL):
            pass
        if not _wait(ends, 1):
            cause = with_flags(errors[0]) if isinstance(errors[0], FairtrialError) else described(errors[0])
            logging.getLogger("fairtrial").warning("%s %s", cause, _WAITING.format(""))
            _wait(ends)
    except Terminated:
        raise  # Its time for the calls under way is over.
    except KeyboardInterrupt:
        halt.is_set = True
        logging.getLogger("fairtrial").warning(_WAITING.format(" again"))
        _wait(ends)
        raise
    if errors:
        raise errors[0]


def _wait(ends: Sequence[threading.Event], seconds: float = math.inf) -> bool:
    """Whether all have ended within so long."""
    deadline = time.monotonic() + seconds
    for ended in ends:
        while (left := deadline - time.monotonic()) > 0 and not ended.wait(min(left, _POLL)):
            pass
    return all(ended.is_set() for ended in ends)


def answer_of(function: Callable[[Any], Any], item: Any, timeout: float | None) -> Any:
    """Of a plain or an async function. Past the timeout, the first is left to itself and the second is cancelled."""
    if timeout is None:
        value = function(item)
        return _awaited(value, None, math.inf) if inspect.isawaitable(value) else value
    deadline = time.monotonic() + timeout
    value = _outcome(_Threads().submit(function, item), timeout, deadline)
    return _awaited(value, timeout, deadline) if inspect.isawaitable(value) else value


def _outcome(future: "futures.Future[Any]", timeout: float | None, deadline: float) -> Any:
    ended = threading.Event()
    future.add_done_callback(lambda _: ended.set())
    _wait([ended], deadline - time.monotonic())
    if not future.done():
        raise TimeoutError(f"it gave no answer within --timeout {timeout:g} s")
    return future.result()


def _awaited(awaitable: Awaitable[Any], timeout: float | None, deadline: float) -> Any:
    """From any thread, and also where a notebook's own loop is running."""

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await awaitable, None
        except (SystemExit, KeyboardInterrupt) as error:  # These would end the loop, and leave the others waiting.
            return None, error

    with _STARTING:
        future = asyncio.run_coroutine_threadsafe(outcome(), _event_loop(os.getpid()))
    try:
        value, error = _outcome(future, timeout, deadline)
    except TimeoutError as late:
        _event_loop(os.getpid()).call_soon_threadsafe((turned := threading.Event()).set)
        if not turned.wait(0.25):
            cause = "an async function blocks all others. Make one that calls a client without await a plain def"
            raise TimeoutError(f"{late}, and {cause}") from None
        raise
    finally:
        future.cancel()
    if error is not None:
        raise error
    return value


class _Threads(futures.ThreadPoolExecutor):
    """A thread for each task, so that one which hangs holds up neither other tasks nor the exit."""

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> "futures.Future[Any]":
        future = futures.Future[Any]()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(task(*arguments, **keywords))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=work, name=CALL_THREAD, daemon=True).start()
        return future


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all races of a process, since an async client stays bound to the loop that first ran it."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_Threads())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
