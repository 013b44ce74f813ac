"""The command line that is being carried out, if any, which a stored result keeps for its report."""

from contextvars import ContextVar

COMMAND = ContextVar[str | None]("command", default=None)
