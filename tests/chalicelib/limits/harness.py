"""An emulator under caps, and clients for it that cost far less than boto3. `Driver` takes either client."""

import json
import os
import re
import socket
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from botocore.exceptions import ClientError

from chalicelib.protocol import extension
from tests.emulator.harness import serve_process
from tests.support.endpoints import advance_clock
from tests.support.rig import api_event

LAMBDA_REPLY_BYTES = 6 * 1024 * 1024
_PIPELINE_DEPTH = 100


@contextmanager
def capped_emulator(*options, megabytes, cpu_seconds):
    """Yields a connection. Caps are several times what was measured: they are there to catch a worse complexity."""
    with serve_process("--poll-seconds", "0", *options) as (process, endpoint):
        with closing(Connection(endpoint)) as connection:
            yield connection
        # On Linux, rusage's peak starts from that of the process that forked, which is pytest.
        status = Path(f"/proc/{process.pid}/status")
        peak = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) * 1024 if status.exists() else None
        process.kill()
        usage = os.wait4(process.pid, 0)[2]
    used_megabytes, used_seconds = (peak or usage.ru_maxrss) / 2**20, usage.ru_utime + usage.ru_stime
    print(f"server: {used_megabytes:.0f} MB, {used_seconds:.1f} CPU s, largest reply {connection.largest_reply:,}")
    assert used_megabytes < megabytes
    assert used_seconds < cpu_seconds


def as_json(members):
    """Without escapes, so that a request holds as much as it can."""
    return json.dumps(members, ensure_ascii=False, separators=(",", ":")).encode()


def http_request(operation, body, headers=b""):
    prefix = extension.TARGET_PREFIX if operation in extension.OPERATIONS else "SimpleWorkflowService."
    return (
        b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-amz-json-1.0\r\n"
        b"X-Amz-Target: %s\r\n%sContent-Length: %d\r\n\r\n%s"
    ) % ((prefix + operation).encode(), headers, len(body), body)


class _Client:
    """Has boto3's method names, and fails on any reply that Lambda could not return."""

    largest_reply = 0

    def __getattr__(self, method):
        return lambda **members: self.call(method.title().replace("_", ""), members)

    def _result(self, reply):
        self.largest_reply = max(self.largest_reply, len(json.dumps(reply)))
        assert self.largest_reply <= LAMBDA_REPLY_BYTES
        result = json.loads(reply["body"] or "{}")
        if reply["statusCode"] == 200:
            return result
        error = {"Code": result.get("__type", "").partition("#")[2], "Message": result["message"]}
        raise ClientError({"Error": error, "ResponseMetadata": {"HTTPStatusCode": reply["statusCode"]}}, "call")


class Connection(_Client):
    def __init__(self, endpoint):
        self.endpoint, address = endpoint, urlsplit(endpoint)
        self.socket = socket.create_connection((address.hostname, address.port), timeout=120)
        self._reader = self.socket.makefile("rb")

    def close(self):
        self._reader.close()
        self.socket.close()

    def advance(self, seconds):
        advance_clock(self.endpoint, seconds)

    def call(self, operation, members):
        self.send(operation, members)
        return self.receive()

    def send(self, operation, members):
        """Bytes go as they are."""
        self.socket.sendall(http_request(operation, members if isinstance(members, bytes) else as_json(members)))

    def receive(self):
        status = int(self._reader.readline().split()[1])
        lines = iter(lambda: self._reader.readline().rstrip(), b"")
        headers = dict(line.decode().lower().split(": ", 1) for line in lines)
        body = self._reader.read(int(headers["content-length"])).decode()
        return self._result({"statusCode": status, "headers": headers, "body": body})

    def each(self, operation, requests):
        """Pipelines many small requests, and returns their results."""
        requests, results = iter(requests), []
        while batch := [http_request(operation, as_json(members)) for members in islice(requests, _PIPELINE_DEPTH)]:
            self.socket.sendall(b"".join(batch))
            results += [self.receive() for _ in batch]
        return results


class RigClient(_Client):
    """While `cold`, each call and the scheduling that follows it are done by functions that have just started."""

    def __init__(self, rig, cold=True, **ports):
        self.rig, self.cold, self._ports = rig, cold, ports
        self.function = rig.function(**ports)

    def advance(self, seconds):
        self.rig.wait(seconds)

    def call(self, operation, members):
        if self.cold:
            self.function, self.rig.background = self.rig.function(**self._ports), self.rig.function()
        self.function.tap.requests.clear()
        reply = self.function.service.answer(api_event(operation, as_json(members).decode()))
        self.rig.settle()
        return self._result(reply)

    def each(self, operation, requests):
        return [self.call(operation, members) for members in requests]

    @property
    def table_requests(self):
        """How many the latest call made."""
        return len(self.function.tap.requests)
