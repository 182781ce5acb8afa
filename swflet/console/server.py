"""Serves the console on loopback, for whoever has the link."""

import secrets
import socket
from collections.abc import Callable

import uvicorn

from swflet.console.app import Console
from swflet.console.backend import Backend
from swflet.flow.client.client import Client


async def serve(client: Client, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Serves the console until a stop signal arrives, opening and closing `client` itself.

    `on_ready` is called with the link to open, whose fragment holds a secret that is new at each start.
    """
    backend, secret, port = Backend(lambda _: client), secrets.token_urlsafe(32), listener.getsockname()[1]
    console = Console(backend, hosts=(f"127.0.0.1:{port}", f"localhost:{port}"), secret=secret)
    config = uvicorn.Config(
        console, ws="none", lifespan="off", log_config=None, access_log=False, timeout_graceful_shutdown=1
    )
    try:
        await backend.connection()  # so that missing credentials are reported in the terminal
        on_ready(f"http://127.0.0.1:{port}/console#secret={secret}")
        await uvicorn.Server(config).serve([listener])
    finally:
        await backend.close()
