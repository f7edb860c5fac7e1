"""A file on a web server, read by Range requests."""

import threading

import httpx

from hgdata.download import transfer
from hgdata.download.seekable import Seekable
from hgdata.download.transfer import Manner, MirrorError, PassingError

MOST_PER_REQUEST = 8 << 20


class RemoteFile(Seekable):
    """Reads come from `window` where it holds them. `fetch` may be called from any thread."""

    def __init__(self, client: httpx.Client, url: str) -> None:
        self._client, self._url = client, url
        self._redirected_to: httpx.URL | None = None
        self._version: str | None = None
        self.window = 0, b""  # where it starts, and its bytes
        self.read_ahead_to = 0
        self.fetch(0, 1)

    def read_at(self, position: int, most: int) -> bytes:
        start, data = self.window
        if not start <= position < start + len(data):
            start, data = position, self.fetch(position, max(position + most, self.read_ahead_to))
            self.window = start, data
        return data[position - start : position - start + most]

    def fetch(self, start: int, end: int, cancel_event: threading.Event | None = None) -> bytes:
        """The bytes from `start`, up to `end` or to as many as one request takes."""
        end = min(end, start + MOST_PER_REQUEST)
        data = bytearray()
        options = Manner(cancel_event=cancel_event)
        transfer.retried(self._url, lambda: self._continue(data, start, end), data.__len__, options)
        return bytes(data)

    def _continue(self, data: bytearray, start: int, end: int) -> None:
        if len(data) == end - start:
            return
        span, direct = f"bytes={start + len(data)}-{end - 1}", self._redirected_to
        with self._client.stream("GET", direct or self._url, headers={"Range": span}) as response:
            is_rate_limited = response.status_code == httpx.codes.TOO_MANY_REQUESTS
            if direct and response.is_client_error and not is_rate_limited:
                self._redirected_to = None
                raise PassingError("the address that it redirects to has expired")
            transfer.require_success(response)
            self._check(response, start + len(data))
            # Hosts ration requests to the first address far more tightly.
            self._redirected_to = response.url if response.history else direct
            for chunk in response.iter_raw():
                data += chunk[: end - start - len(data)]
                if len(data) == end - start and response.num_bytes_downloaded > end - start:
                    break  # it sends more than was asked for
        if len(data) < end - start:
            raise PassingError(f"the transfer ended at {len(data):,} of {end - start:,} bytes")

    def _check(self, response: httpx.Response, start: int) -> None:
        given_start, size = transfer.extent_of(response)
        if response.status_code != 206 or given_start != start or not size:
            raise MirrorError("does not serve parts of the file (HTTP Range)")
        version = transfer.version_of(response)
        if self._version is None:
            self._version, self.size = version, size
        elif size != self.size or version != self._version:
            raise MirrorError("the file changed while it was being read")
