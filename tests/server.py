"""A web server on loopback that can misbehave in the ways that mirrors do."""

import hashlib
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Served:
    body: bytes
    honours_range: bool = True
    honours_if_range: bool = True
    claimed_length: int | None = None
    # One entry is used per request: a status code, ("cut", n), ("hold", n), ("page", body)
    # or ("error", (status code, headers)).
    mishaps: list = field(default_factory=list)
    headers: dict = field(default_factory=dict)  # sent with each answer; Location redirects
    needs_referer: str | None = None
    ranges: list = field(default_factory=list)  # the Range header of each request
    bytes_sent: int = 0


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {}
        self.release = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()

    def add(self, name, body, **behaviour):
        self.files[name] = Served(body, **behaviour)
        return self.url(name)

    def url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        files, name = self.server.files, self.path[1:]
        served = files.get(name) or files.get(name.partition("?")[0])
        if served is None:
            return self.send_error(404)
        served.ranges.append(self.headers["Range"])
        mishap = served.mishaps.pop(0) if served.mishaps else (None, None)
        if served.needs_referer not in (None, self.headers["Referer"]):
            mishap = 403
        if isinstance(mishap, int):
            return self.send_error(mishap)
        kind, detail = mishap
        if kind == "error":
            return self.send_empty_response(*detail)
        body = detail if kind == "page" else served.body
        etag = f'"{hashlib.sha256(body).hexdigest()[:8]}"'
        unchanged = not served.honours_if_range or self.headers.get("If-Range", etag) == etag
        partial = self.headers["Range"] and served.honours_range and unchanged and kind != "page"
        first, last = (self.headers["Range"][len("bytes=") :] if partial else "0-").split("-")
        start, end = int(first), min(int(last or len(body)) + 1, len(body))
        status = 416 if start >= len(body) > 0 else 206 if partial else 200
        self.send_response(302 if "Location" in served.headers else status)
        for header in served.headers.items():
            self.send_header(*header)
        if partial:
            span = f"{start}-{end - 1}" if start < len(body) else "*"
            self.send_header("Content-Range", f"bytes {span}/{len(body)}")
        self.send_header("Content-Length", str(served.claimed_length or len(body[start:end])))
        self.send_header("ETag", etag)
        self.end_headers()
        sent = body[start:end][: detail if kind in ("cut", "hold") else None]
        served.bytes_sent += len(sent)
        self.wfile.write(sent)
        if kind == "hold":
            self.server.release.wait(30)
            self.wfile.write(body[start + len(sent) : end])
        return None

    def send_empty_response(self, status_code: int, headers: dict[str, str]) -> None:
        """Send only these headers, so that a test can choose the `Date`."""
        self.send_response_only(status_code)
        for header in {**headers, "Content-Length": "0"}.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass
