"""Starts each server on the loopback address, in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

from benchmarks.transports import headers_for, read_answer
from benchmarks.workload import WorkloadFailed

_HOST = "127.0.0.1"
_TIMEOUT_SECONDS = 60
_TEMPORAL_SETTINGS = (
    "history.transferProcessorMaxPollRPS=10000",  # by default it throttles itself to 350 ms a workflow
    "frontend.enableServerVersionCheck=false",
)
_ENVIRONMENT = {
    "TEMPORAL_VERSION_CHECK_DISABLED": "1",
    "PYTHONDONTWRITEBYTECODE": "",  # pip compiles what it installs, so a checkout must not compile at each start
}
# moto finds the service in the signature's scope.
_SCOPE = "AWS4-HMAC-SHA256 Credential=demo/20260101/us-east-1/swf/aws4_request, SignedHeaders=host, Signature=0"


class Server(NamedTuple):
    """A running server."""

    port: int
    process: psutil.Process
    seconds_to_first_answer: float

    @property
    def endpoint(self) -> str:
        return f"http://{_HOST}:{self.port}"

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def reset(self) -> float:
        """Empties the server. Returns the seconds until it answers a call again, so that work put off counts too."""
        began = time.perf_counter()
        _post(self.port, "/moto-api/reset", b"", {})
        _list_domains(self.port)
        return time.perf_counter() - began


def emulator(*options: str) -> AbstractContextManager[Server]:
    probe = _connect if "--enforce-iam" in options else _list_domains
    return _running([sys.executable, "-P", "-m", "swflet", "serve", *options], probe)


def moto() -> AbstractContextManager[Server]:
    return _running([sys.executable, "-m", "moto.server", "--host", _HOST], _list_domains)


def no_storage() -> AbstractContextManager[Server]:
    return _running([sys.executable, "-m", "benchmarks.null_server"], _connect)


def temporal(program: Path, file: Path | None = None, *, eager: bool = False) -> AbstractContextManager[Server]:
    command = [str(program), "server", "start-dev", "--headless", "--ip", _HOST]
    command += ["--disable-config-file", "--disable-config-env"]
    settings = [*_TEMPORAL_SETTINGS, "system.enableActivityEagerExecution=true"] if eager else _TEMPORAL_SETTINGS
    command += [f"--dynamic-config-value={setting}" for setting in settings]
    return _running([*command, f"--db-filename={file}"] if file else command, _connect)


@contextmanager
def _running(command: list[str], probe: Callable[[int], None]) -> Iterator[Server]:
    with socket.create_server((_HOST, 0)) as spare:
        port = spare.getsockname()[1]
    began = time.perf_counter()
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen(
            [*command, "--port", str(port)],
            stdout=log,
            stderr=log,
            cwd=Path(__file__).parents[2],
            env=os.environ | _ENVIRONMENT,
        ) as process,
    ):
        try:
            while not _answers(probe, port):
                if process.poll() is not None or time.perf_counter() - began > _TIMEOUT_SECONDS:
                    log.seek(0)
                    raise WorkloadFailed(f"`{' '.join(command)}` did not start:\n{log.read()[-2_000:]}")
                time.sleep(0.005)
            yield Server(port, psutil.Process(process.pid), time.perf_counter() - began)
        finally:
            process.kill()


def _answers(probe: Callable[[int], None], port: int) -> bool:
    with suppress(ConnectionError):
        probe(port)
        return True
    return False


def _connect(port: int) -> None:
    socket.create_connection((_HOST, port)).close()


def _list_domains(port: int) -> None:
    _post(port, "/", b'{"registrationStatus":"REGISTERED"}', headers_for("ListDomains") | {"Authorization": _SCOPE})


def _post(port: int, path: str, body: bytes, headers: dict[str, str]) -> None:
    with closing(HTTPConnection(_HOST, port, timeout=_TIMEOUT_SECONDS)) as connection:
        connection.request("POST", path, body, headers)
        response = connection.getresponse()
        read_answer(path, response.status, response.read())
