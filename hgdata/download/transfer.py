"""Download one address to one file, resuming whatever an earlier try left."""

import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from hgdata.download import rate_limits
from hgdata.download.proxies import ProxyRoutingTransport
from hgdata.errors import HgdataError
from hgdata.output import require_space
from hgdata.progress import progress
from hgdata.report import log
from hgdata.version import VERSION

BACK_OFF_SECONDS = (0.5, 1.0, 2.0, 4.0)
STALL_SECONDS = 30.0
_MAX_UNLOGGED_WAIT_SECONDS = 10.0
_WORTH_RETRYING = (408, 425, 429, 500, 502, 503, 504)
_CONTENT_RANGE = re.compile(r"bytes (?:(\d+)-\d+|\*)/(\d+|\*)")
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|!--|\?xml|meta|script)", re.IGNORECASE
)


class MirrorError(HgdataError):
    """This address cannot give the file; another one may."""


class UnreachableError(MirrorError):
    """Every try failed, so the fault is likely the server's and not the file's."""


class RateLimitTimeoutError(MirrorError):
    """The server's rate limit lasts longer than `rate_limits.MAX_TOTAL_WAIT_SECONDS`."""


class PassingError(Exception):
    """This try failed; the next one may not."""


class RateLimitedError(PassingError):
    """The server is running, but asks for a wait of at least `wait_seconds`."""

    def __init__(self, message: str, wait_seconds: float) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class Manner(NamedTuple):
    """How to ask for a file."""

    one_of_many: bool = False  # no bar, one retry, and a warning only for a long wait
    is_json: bool = False  # else JSON is an error page
    referer: str | None = None
    cancel_event: threading.Event | None = None  # ends a wait in a thread, which gets no Ctrl-C


_USUAL = Manner()


def download(url: str, target: Path, manner: Manner = _USUAL) -> None:
    """`target` appears only when whole. Until then its bytes are kept in a `.part` file."""
    part = _part_file(target)
    with connect() as client:
        client.headers.update({"Referer": manner.referer} if manner.referer else {})
        retried(url, lambda: _continue(client, url, part, manner), lambda: _size(part), manner)
    part.replace(target)


def connect() -> httpx.Client:
    headers = {"User-Agent": f"hgdata/{VERSION}", "Accept-Encoding": "identity"}
    return httpx.Client(
        headers=headers,
        follow_redirects=True,
        timeout=STALL_SECONDS,
        transport=ProxyRoutingTransport(),
    )


def retried[Result](
    url: str,
    attempt: Callable[[], Result],
    received: Callable[[], int],
    manner: Manner = _USUAL,
) -> Result:
    """Repeat an attempt while its failures may pass. `received` tells whether it gets anywhere.

    A rate-limit response uses up no retry: those are limited by the total time spent waiting.
    """
    try:
        urlsplit(url).port  # noqa: B018  # httpx would wrap a port above 65535 round to another
    except ValueError as error:
        raise MirrorError(f"is not a valid address ({error})") from None
    waits = BACK_OFF_SECONDS[:1] if manner.one_of_many else BACK_OFF_SECONDS
    schedule, furthest = _RetrySchedule(waits), received()
    while True:
        try:
            return attempt()
        except (httpx.UnsupportedProtocol, httpx.InvalidURL, httpx.TooManyRedirects) as error:
            raise MirrorError(str(error)) from None
        except (httpx.RequestError, PassingError) as error:
            cause = str(error) or type(error).__name__
            requested_wait = error.wait_seconds if isinstance(error, RateLimitedError) else None
        if received() > furthest:  # a server that stalls often but makes progress is worth it
            schedule, furthest = _RetrySchedule(waits), received()
        delay = schedule.take_delay(cause, requested_wait)
        if not manner.one_of_many or delay > _MAX_UNLOGGED_WAIT_SECONDS:
            log.warning("%s: %s; trying again in %g s", httpx.URL(url).host, cause, delay)
        if manner.cancel_event is None:
            time.sleep(delay)
        elif manner.cancel_event.wait(delay):
            raise MirrorError("the download was cancelled")


class _RetrySchedule:
    """The delays between consecutive failed attempts at one request."""

    def __init__(self, retry_delays: tuple[float, ...]) -> None:
        self._retry_delays = retry_delays
        self._failure_count = self._retry_count = 0
        self._rate_limit_seconds = 0.0

    def take_delay(self, reason: str, requested_wait: float | None) -> float:
        """Return the seconds before the next attempt, or raise MirrorError if there is none.

        `requested_wait` is None unless the failure was a rate-limit response.
        """
        back_off = self._retry_delays[0] * 2.0**self._failure_count
        self._failure_count += 1
        if requested_wait is None:
            if self._retry_count == len(self._retry_delays):
                raise UnreachableError(f"gave up after {self._retry_count} retries: {reason}")
            self._retry_count += 1
            return self._retry_delays[self._retry_count - 1]
        delay = max(requested_wait, min(back_off, rate_limits.MAX_BACK_OFF_SECONDS))
        self._rate_limit_seconds += delay
        if self._rate_limit_seconds > rate_limits.MAX_TOTAL_WAIT_SECONDS:
            raise RateLimitTimeoutError(
                f"{reason}: waiting {delay:,.0f} s more would exceed the limit of "
                f"{rate_limits.MAX_TOTAL_WAIT_SECONDS:g} s in total. Try again later."
            )
        return delay


def raise_for_rate_limit(status_code: int, reason: str, headers: Mapping[str, str]) -> None:
    """Raise RateLimitedError for a 429, and for a transient error that has a `Retry-After`."""
    if status_code in _WORTH_RETRYING:
        wait_seconds = rate_limits.get_requested_wait(status_code, headers)
        if wait_seconds is not None:
            raise RateLimitedError(f"HTTP {status_code} {reason}", wait_seconds)


def require_success(response: httpx.Response) -> None:
    if not response.is_success:
        raise_for_rate_limit(response.status_code, response.reason_phrase, response.headers)
        failure = PassingError if response.status_code in _WORTH_RETRYING else MirrorError
        raise failure(f"HTTP {response.status_code} {response.reason_phrase}")


def keep_as_partial(target: Path) -> None:
    """The next download of it then only asks whether the file is still the same."""
    target.replace(_part_file(target))


def bytes_so_far(target: Path) -> int:
    return _size(target) or _size(_part_file(target))


def _continue(client: httpx.Client, url: str, part: Path, manner: Manner) -> None:
    have = _size(part)
    version = (
        _version_file(part).read_text("utf-8") if have and _version_file(part).exists() else ""
    )
    headers = (
        {"Range": f"bytes={have}-", **({"If-Range": version} if version else {})} if have else {}
    )
    with client.stream("GET", url, headers=headers) as response:
        start, total = extent_of(response)
        if response.status_code == 416 and have and have == total:
            return
        resumed = response.status_code == 206
        # Ranges and lengths count compressed bytes, where a server compresses though asked not to.
        encoded = response.headers.get("Content-Encoding", "identity") != "identity"
        total = None if encoded else total
        changed = resumed and (encoded or (version and version_of(response) not in ("", version)))
        if (response.status_code == 416 and have) or (resumed and start > have) or changed:
            part.unlink(missing_ok=True)
            raise PassingError("the server cannot continue the partial file")
        require_success(response)
        if total:
            require_space(part.parent, total - have, "The download")
        _receive(response, part, start, total, manner)
    if total and _size(part) < total:
        raise PassingError(f"the transfer ended at {_size(part):,} of {total:,} bytes")


def _receive(
    response: httpx.Response, part: Path, start: int, total: int | None, manner: Manner
) -> None:
    chunks = response.iter_bytes()
    first = next(chunks, b"")
    # Checked before the partial file is touched: an error page must not cost what was downloaded.
    if not start and _WEB_PAGE.match(first):
        raise MirrorError("answered with an HTML page in place of the file")
    if not (start or manner.is_json) and first.lstrip()[:2] == b'{"':
        raise MirrorError(f"answered {first[:200].decode(errors='replace')} in place of the file")
    bar = progress("Downloading", total, done=start, in_bytes=True)
    with part.open("ab") as file, nullcontext(int) if manner.one_of_many else bar as advance:
        file.truncate(start)  # 0 where the server ignored the Range
        if not start:
            _version_file(part).write_text(version_of(response), "utf-8")
        for chunk in chain([first], chunks):
            advance(file.write(chunk))
            file.flush()  # a kill keeps what has arrived


def extent_of(response: httpx.Response) -> tuple[int, int | None]:
    """Where the body starts in the file, and the file's whole size if the server says."""
    match = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
    if match and response.status_code != 200:
        return int(match[1] or 0), int(match[2]) if match[2] != "*" else None
    if response.status_code == 206:
        raise MirrorError("sent part of the file without saying which")
    length = response.headers.get("Content-Length", "")
    return 0, int(length) if length.isdecimal() else None


def version_of(response: httpx.Response) -> str:
    """What tells whether the file changed between two tries. A weak ETag cannot."""
    etag: str = response.headers.get("ETag", "W/")
    version: str = response.headers.get("Last-Modified", "") if etag.startswith("W/") else etag
    return version if version.isascii() else ""


def _part_file(target: Path) -> Path:
    return target.with_name(f"{target.name}.part")


def _version_file(part: Path) -> Path:
    return part.with_suffix(".version")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
