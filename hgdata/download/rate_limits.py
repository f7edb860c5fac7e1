"""Interpret rate-limit responses: HTTP 429, and the `Retry-After` header (RFC 9110, 10.2.3)."""

import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus

MAX_TOTAL_WAIT_SECONDS = 600.0
"""The limit on rate-limit waits for one request. Receiving data resets the total."""

MAX_BACK_OFF_SECONDS = 60.0


def get_requested_wait(status_code: int, headers: Mapping[str, str]) -> float | None:
    """Return the seconds that an error response asks the client to wait.

    The result is 0 for a 429 without a valid `Retry-After`, and None if the response does not ask
    for a wait. A date is compared with the response's `Date`, since the local clock may differ.
    """
    retry_after = headers.get("Retry-After", "").strip()
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    if (retry_time := _parse_http_date(retry_after)) is not None:
        return max(0.0, retry_time - (_parse_http_date(headers.get("Date", "")) or time.time()))
    return 0.0 if status_code == HTTPStatus.TOO_MANY_REQUESTS else None


def _parse_http_date(text: str) -> float | None:
    """Return the POSIX timestamp of an HTTP date, or None if `text` is not one."""
    try:
        fields = parsedate_tz(text)
        return mktime_tz(fields) if fields else None
    except ValueError, OverflowError:
        return None
