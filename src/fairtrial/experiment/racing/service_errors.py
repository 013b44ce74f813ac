"""What the error of a call says about trying again.

HTTP clients differ in where they put the status and the headers: on the error (urllib, aiohttp), on its `response`
(requests, httpx and the SDKs built on them), or in a dict (botocore). The user's code may have wrapped the error.
"""

import contextlib
import datetime
import email.utils
import math
from collections.abc import Iterator, Mapping
from typing import Any

from fairtrial.experiment.code_origin import is_library

_STATUS_NAMES = ("status_code", "status", "http_status", "code", "HTTPStatusCode")
_MAY_PASS = (408, 409, 425, 429)
"""Timeout, conflict, too early, too many requests. Any other status from 400 to 499 is a fault of the request."""
_NOT_IMPLEMENTED = 501
_NO_CREDIT = "insufficient_quota"
"""It comes with the status 429, and no wait mends it."""
_FAULTS_OF_THE_CODE = (NameError, ImportError, SyntaxError, NotImplementedError, SystemExit)


def within(error: BaseException) -> BaseException:
    """A group of tasks that fails says nothing itself."""
    return within(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def is_hopeless(error: BaseException) -> bool:
    """Whether the same call is sure to fail again."""
    if isinstance(within(error), _FAULTS_OF_THE_CODE) or _NO_CREDIT in _fields(error, "code"):
        return True
    statuses = (found for name in _STATUS_NAMES for found in _fields(error, name))
    status = next((found for found in statuses if isinstance(found, int) and 400 <= found < 600), None)
    if status == 403:
        # Some services answer so to too many requests, and then say how long to wait.
        return seconds_asked(error) is None
    return status is not None and (status == _NOT_IMPLEMENTED or (status < 500 and status not in _MAY_PASS))


def seconds_asked(error: BaseException) -> float | None:
    """How long the service asks to be left alone, by `Retry-After`."""
    asked = []
    for headers in (*_fields(error, "headers"), *_fields(error, "HTTPHeaders")):
        if hasattr(headers, "items"):
            by_name = {str(name).lower(): value for name, value in headers.items()}
            if (milliseconds := _seconds(by_name.get("retry-after-ms"))) is not None:
                asked.append(milliseconds / 1000)
            elif (seconds := _seconds(by_name.get("retry-after"))) is not None:
                asked.append(seconds)
    asked += [seconds for value in _fields(error, "retry_after") if (seconds := _seconds(value)) is not None]
    return max(asked[0], 0) if asked else None


def _seconds(value: Any) -> float | None:
    """From a number, or from a date of HTTP."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    with contextlib.suppress(TypeError, ValueError):
        return float(value) if math.isfinite(float(value)) else None
    with contextlib.suppress(TypeError, ValueError):
        date = email.utils.parsedate_to_datetime(str(value))
        return (date.replace(tzinfo=date.tzinfo or datetime.UTC) - datetime.datetime.now(datetime.UTC)).total_seconds()
    return None


def _fields(error: BaseException, name: str) -> list[Any]:
    """The values of this name in the error, in its response, and in the errors behind it."""
    found = []
    for cause in _chain(error):
        response = _field(cause, "response")
        found += [_field(holder, name) for holder in (cause, response, _field(response, "ResponseMetadata"))]
    return [
        value for value in found if isinstance(value, str | int | float | datetime.timedelta) or hasattr(value, "items")
    ]


def _field(holder: Any, name: str) -> Any:
    try:
        return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
    except Exception:  # A property may need a response that never came.
        return None


def _chain(error: BaseException) -> Iterator[BaseException]:
    seen, cause = set(), within(error)
    while id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        # An error of the network or of a client that comes up while another is handled is a new one, and wraps none.
        module = type(cause).__module__
        wraps = not isinstance(cause, OSError) and (module == "builtins" or not is_library(module))
        cause = within(cause.__cause__ or (cause.__context__ if wraps else None) or cause)
