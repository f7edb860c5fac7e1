"""A proxy on loopback that speaks HTTP and SOCKS5, and forwards only to one test server."""

import select
import socket
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Self
from urllib.parse import urlsplit

_SOCKS_VERSION = b"\x05"
_SOCKS_DOMAIN_NAME = 3


class ProxyServer(ThreadingTCPServer):
    """Sends every connection to `upstream_port`, whichever host the client requests."""

    daemon_threads = True

    def __init__(self, upstream_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _ProxyHandler)
        self.upstream_port = upstream_port
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.requests: list[tuple[str, str]] = []  # the protocol and the requested host

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _ProxyHandler(StreamRequestHandler):
    rbufsize = 0  # bytes after the handshake must stay in the socket

    def handle(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.upstream_port)) as upstream:
            if self.request.recv(1, socket.MSG_PEEK) == _SOCKS_VERSION:
                self.server.requests.append(("socks5", self.accept_socks_request()))
            else:
                method, url, version = self.rfile.readline().decode().split()
                self.server.requests.append(("http", urlsplit(url).hostname))
                upstream.sendall(f"{method} {urlsplit(url).path} {version}\r\n".encode())
            self.relay_bytes(upstream)

    def accept_socks_request(self) -> str:
        """Complete the handshake of RFC 1928, and return the requested host."""
        _, method_count = self.rfile.read(2)
        self.rfile.read(method_count)
        self.wfile.write(_SOCKS_VERSION + b"\0")
        if self.rfile.read(4)[3] == _SOCKS_DOMAIN_NAME:
            host = self.rfile.read(self.rfile.read(1)[0]).decode()
        else:
            host = socket.inet_ntoa(self.rfile.read(4))
        self.rfile.read(2)  # the port
        self.wfile.write(_SOCKS_VERSION + b"\0\0\1" + bytes(6))
        return host

    def relay_bytes(self, upstream: socket.socket) -> None:
        peers = {self.request: upstream, upstream: self.request}
        while True:
            for source in select.select(list(peers), [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                peers[source].sendall(data)
