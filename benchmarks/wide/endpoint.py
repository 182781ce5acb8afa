"""A host's API on a loopback port, for the command line and the console."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from benchmarks.wide.host import Host


@contextmanager
def serving(host: Host) -> Iterator[str]:
    """Serves the host from another thread, and yields its URL."""

    async def answer(request: web.BaseRequest) -> web.Response:
        reply = host.answer(request.headers.get("x-amz-target", ""), await request.text())
        host.settle()
        return web.Response(status=reply["statusCode"], headers=reply["headers"], body=reply["body"].encode())

    async def serve() -> None:
        runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await asyncio.to_thread(finished.wait)
        await runner.cleanup()

    finished = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=lambda: asyncio.run(serve()))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            finished.set()
            thread.join()
