"""Run FiftyOne's server, whose script is the first argument, so that it stops when told.

Hypercorn waits for every client to leave, which an open App never does.
"""

import asyncio
import runpy
import sys

_close = asyncio.Server.close


def _close_with_clients(server: asyncio.Server) -> None:
    _close(server)
    server.abort_clients()


if __name__ == "__main__":
    asyncio.Server.close = _close_with_clients  # type: ignore[method-assign,assignment]
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
