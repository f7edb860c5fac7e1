"""The FiftyOne App, on this machine's loopback address only."""

import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hgdata.errors import UsageError
from hgdata.report import Note

HOST = "127.0.0.1"
USUAL_PORT = 5151
_PORTS_TRIED = 100


@dataclass
class App:
    """`dataset` and `session` are FiftyOne's own. `loaded` is False if nothing had changed."""

    url: str
    dataset: Any
    session: Any
    loaded: bool
    notes: list[Note]

    def wait(self) -> None:
        """Until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            self.session.wait(-1)

    def close(self) -> None:
        self.session.close()


def launch(fiftyone: Any, dataset: Any, port: int, **options: Any) -> Any:
    """Returns the session. Its client gives up on a slow server, so the server starts first."""
    from fiftyone.core.service import ServerService
    from fiftyone.core.session.session import _server_services

    from hgdata.browsing import app_server

    class Server(ServerService):  # type: ignore[misc]
        @property
        def command(self) -> list[str]:
            python, *arguments = super().command
            return [python, "-P", app_server.__file__, *arguments]

    _server_services[port] = Server(port, HOST, do_not_track=True)
    session = fiftyone.launch_app(dataset, address=HOST, port=port, **options)
    session._disable_wait_warning = True  # it would name a method that `App` has of its own
    return session


def choose_port(asked: int | None) -> int:
    """A taken one is refused, since FiftyOne would take over whatever App runs there."""
    if asked is not None and not 0 < asked < 2**16:
        raise UsageError(f"--port takes a number from 1 to 65535, not {asked}.")
    for port in [asked] if asked else range(USUAL_PORT, USUAL_PORT + _PORTS_TRIED):
        with suppress(OSError), socket.socket() as trial:
            if sys.platform == "linux":  # elsewhere, this would let two programs share it
                trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind((HOST, port))
            return port
    raise UsageError(f"The port {asked or USUAL_PORT} is taken, or not yours to use. Pass --port.")


def address_of(port: int) -> str:
    return f"http://{HOST}:{port}"
