"""Calls that wait, several at a time."""

import asyncio
import functools
import logging
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

Task = Callable[[], None]
_STARTING = threading.Lock()


def run_all(tasks: Sequence[Task], jobs: int, halt: threading.Event) -> None:
    """After an error or Ctrl-C, no further task starts, and those under way may finish, since they are paid for.

    The threads are our own, because a pool's would hold up the exit after a second Ctrl-C.
    """
    if jobs == 1:
        # Some functions work in the main thread alone, such as those that set an alarm.
        for task in tasks:
            task()
        return
    waiting, errors = iter(tasks), list[BaseException]()

    def work(ended: threading.Event) -> None:
        try:
            while not halt.is_set() and (task := next(waiting, None)):
                task()
        except BaseException as error:
            errors.append(error)
            halt.set()
        finally:
            ended.set()

    ends: list[threading.Event] = []
    try:
        for _ in range(min(jobs, len(tasks))):
            threading.Thread(target=work, args=(ended := threading.Event(),), daemon=True).start()
            ends.append(ended)
        _wait(ends)
    except KeyboardInterrupt:
        halt.set()
        logging.getLogger("fairtrial").warning("Waiting for the calls under way. Press Ctrl-C again to give them up.")
        _wait(ends)
        raise
    if errors:
        raise errors[0]


def _wait(ends: Sequence[threading.Event]) -> None:
    for ended in ends:
        # On Windows, a wait without a timeout does not notice Ctrl-C.
        while not ended.wait(0.5):
            pass


def awaited(awaitable: Awaitable[Any]) -> Any:
    """From any thread, and also where a notebook's own loop is running."""

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await awaitable, None
        except (SystemExit, KeyboardInterrupt) as error:  # These would end the loop, and leave the others waiting.
            return None, error

    with _STARTING:
        future = asyncio.run_coroutine_threadsafe(outcome(), _event_loop(os.getpid()))
    try:
        value, error = future.result()
    finally:
        future.cancel()
    if error is not None:
        raise error
    return value


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all races of a process, since an async client stays bound to the loop that first ran it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
