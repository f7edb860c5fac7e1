"""Route each request by the proxy settings of the environment.

httpx's own handling rejects every request if any variable is unusable, even one that does not
apply, and fails on IPv6 networks in `no_proxy`. Here a setting is read when a request needs it.
"""

import ipaddress
import threading
import urllib.request
from fnmatch import fnmatchcase
from functools import partial
from typing import Any
from urllib.parse import SplitResult, urlsplit

import httpx
from socksio import SOCKSError

from hgdata.errors import UsageError

# GNOME exports socks:// for SOCKS5. With socks5h, the proxy resolves host names.
_SCHEME_ALIASES = {"socks": "socks5h", "socks5": "socks5h"}
_SUPPORTED_SCHEMES = ("http", "https", "socks5h")


def select_proxy(url: str) -> str | None:
    """Return the URL of the proxy for `url`, or None for a direct connection.

    Raises UsageError if the setting that applies to `url` is not a supported proxy URL.
    """
    settings, target = urllib.request.getproxies(), urlsplit(url)
    key = target.scheme if settings.get(target.scheme) else "all"
    value = settings.get(key, "").strip()
    if not value or _is_excluded(target, settings.get("no", "")):
        return None
    scheme, _, address = value.rpartition("://")
    scheme = scheme.lower() or "http"
    proxy_url = f"{_SCHEME_ALIASES.get(scheme, scheme)}://{address}"
    if not _is_supported(proxy_url):
        # The value is not printed, since it may contain a password.
        raise UsageError(
            f"{key.upper()}_PROXY (or {key}_proxy) is not a supported proxy URL. Expected "
            "SCHEME://[USER:PASSWORD@]HOST[:PORT], where SCHEME is http, https, socks5 or "
            f"socks5h. Correct or unset it, or add {target.hostname} to NO_PROXY."
        )
    return proxy_url


class ProxyRoutingTransport(httpx.BaseTransport):
    """Send each request, including each redirect, through the proxy that `select_proxy` gives."""

    def __init__(self) -> None:
        self._transports: dict[str | None, httpx.HTTPTransport] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        """Send `request`. An error in connecting through a proxy names that proxy."""
        proxy_url = select_proxy(str(request.url))
        with self._lock:
            if proxy_url not in self._transports:
                self._transports[proxy_url] = httpx.HTTPTransport(proxy=proxy_url)
            transport = self._transports[proxy_url]
        if proxy_url is None:
            return transport.handle_request(request)
        timeout = request.extensions["timeout"]["connect"]
        request.extensions = {**request.extensions, "trace": partial(_set_socks_timeout, timeout)}
        try:
            return transport.handle_request(request)
        except (httpx.TransportError, SOCKSError) as error:
            address = httpx.URL(proxy_url).netloc.decode()
            reason = str(error) or type(error).__name__
            raise httpx.ProxyError(f"{reason} (via the proxy {address})") from None

    def close(self) -> None:
        """Close the connections of every route."""
        for transport in self._transports.values():
            transport.close()


def _set_socks_timeout(timeout: float, event: str, details: dict[str, Any]) -> None:
    """Give the SOCKS handshake a read timeout. Without one, httpcore blocks on a silent proxy."""
    if event == "socks.connect_tcp.complete":
        stream = details["return_value"]
        stream.read = partial(stream.read, timeout=timeout)


def _is_supported(proxy_url: str) -> bool:
    try:
        parts = urlsplit(proxy_url)
        has_address = bool(httpx.URL(proxy_url).host) and parts.port != 0
    except ValueError, httpx.InvalidURL:
        return False
    return has_address and parts.scheme in _SUPPORTED_SCHEMES


def _is_excluded(target: SplitResult, no_proxy: str) -> bool:
    """urllib matches domains, ports and the system's exclusions, but no wildcard or network."""
    host = target.hostname or ""
    entries = [entry.rpartition("://")[2] for entry in no_proxy.lower().replace(",", " ").split()]
    return bool(urllib.request.proxy_bypass(target.netloc.rpartition("@")[2])) or any(
        entry == host or ("*" in entry and fnmatchcase(host, entry)) or _is_in_network(host, entry)
        for entry in entries
    )


def _is_in_network(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network.strip("[]"), strict=False)
    except ValueError:  # a host name on either side
        return False
