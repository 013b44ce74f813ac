"""Calls that wait, several at a time."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any

Task = Callable[[], None]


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


@contextlib.contextmanager
def event_loop() -> Iterator[Callable[[Awaitable[Any]], Any]]:
    """A way to await from any thread. All share one loop, as an async client needs, and it is not a notebook's own."""
    loop = asyncio.new_event_loop()

    def serve() -> None:
        with contextlib.closing(loop):
            loop.run_forever()
            for task in (left := asyncio.all_tasks(loop)):
                task.cancel()
            if left:
                loop.run_until_complete(asyncio.wait(left, timeout=1))

    async def outcome(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
        try:
            return await awaitable, None
        except (SystemExit, KeyboardInterrupt) as error:  # These would end the loop, and leave the others waiting.
            return None, error

    def wait_for(awaitable: Awaitable[Any]) -> Any:
        value, error = asyncio.run_coroutine_threadsafe(outcome(awaitable), loop).result()
        if error is not None:
            raise error
        return value

    threading.Thread(target=serve, daemon=True).start()
    try:
        yield wait_for
    finally:
        loop.call_soon_threadsafe(loop.stop)
