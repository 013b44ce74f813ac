"""Naming the learner in the stack that Python prints when compiled code crashes it."""

from collections.abc import Callable
from typing import Any, TypeVar

Returned = TypeVar("Returned")


def labelled(learner: str, function: Callable[..., Returned], *arguments: Any) -> Returned:
    """After a crash no code of ours runs, and `faulthandler` prints only the names of the calls under way."""

    def call() -> Returned:
        return function(*arguments)

    call.__code__ = call.__code__.replace(co_name=f"the learner {learner}")
    return call()
