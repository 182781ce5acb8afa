"""Runs the emulator until it is told to stop."""

import asyncio
import logging
import socket
from collections.abc import Callable
from contextlib import nullcontext
from ipaddress import ip_address

import uvicorn
import uvloop

from emulator.http.connections import HalfCloseProtocol, raise_open_file_limit
from emulator.http.front_door import FrontDoor
from emulator.persistence.database import CannotStore, Database
from emulator.persistence.folder import open_folder
from emulator.runtime.functions import LocalFunctions
from emulator.settings import CannotServe, Settings


class _Server(uvicorn.Server):
    """A uvicorn server that also starts and stops the user's functions and the emulated cloud."""

    def __init__(self, front_door: FrontDoor, functions: LocalFunctions, on_ready: Callable[[], None]) -> None:
        config = uvicorn.Config(
            front_door,
            http=HalfCloseProtocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            # SDKs reuse idle connections, and a call fails if the server has just closed its connection.
            timeout_keep_alive=3_600,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self._front_door, self._functions, self._on_ready = front_door, functions, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """Starts listening, loads the user's functions, and then reports that the server is ready."""
        await super().startup(sockets)
        # The functions load once we are listening, because a module may call AWS as it is imported. An import may
        # also never finish, so keep checking for a stop signal.
        loading = asyncio.create_task(self._functions.load_all())
        while not loading.done() and not self.should_exit:
            await asyncio.wait([loading], timeout=0.1)
        if loading.cancel() or loading.exception():
            await self._functions.stop()
        if not self.should_exit:
            loading.result()
            self._front_door.deployment.cloud.resume_jobs()
            self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Ends the parked polls and the user's functions, finishes the open requests, and saves the data."""
        await self._front_door.console.close()
        self._front_door.deployment.cloud.stop()
        await self._functions.stop()
        await super().shutdown(sockets)
        # This cannot wait for a `finally`, because after SIGTERM uvicorn ends the process without unwinding.
        self._front_door.deployment.close()


def serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serves until a stop signal arrives, and calls `on_ready` with the endpoint. Raises CannotServe."""
    logging.basicConfig(level=logging.WARNING)
    raise_open_file_limit()
    with open_folder(settings.data) if settings.data else nullcontext() as database, _listen(settings) as listener:
        try:
            uvloop.run(_serve(settings, database, listener, on_ready))
        except CannotStore as error:
            raise CannotServe(str(error)) from None


async def _serve(
    settings: Settings, database: Database | None, listener: socket.socket, on_ready: Callable[[str], None]
) -> None:
    """Builds the application and runs the server, inside the event loop."""
    endpoint = _endpoint(listener)
    functions = LocalFunctions(settings.functions, endpoint, settings.region)
    front_door = FrontDoor(settings, functions, database, endpoint)
    await _Server(front_door, functions, lambda: on_ready(endpoint)).serve([listener])


def _listen(settings: Settings) -> socket.socket:
    """Returns a socket that listens on the chosen host and port."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2_048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]  # Python's addition repeats the address
        raise CannotServe(
            f"Cannot listen on {settings.host}:{settings.port}: {cause}. Choose another --host or --port."
        ) from None


def _endpoint(listener: socket.socket) -> str:
    """Returns the URL at which a client on this machine reaches the socket."""
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
