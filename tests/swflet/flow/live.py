"""For tests of clients and workers against a running emulator."""

import asyncio
import atexit
import functools
import json
import subprocess
import sys
import uuid
from collections import Counter, defaultdict, deque
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import aiohttp
import boto3
from aiohttp import web

import swflet
from swflet.emulator_process import running_emulator

HERE = Path(__file__).parent
ONCE = swflet.Retry(attempts=1)

_emulators = ExitStack()
atexit.register(_emulators.close)


@functools.cache
def emulator(*options):
    """Shared by all of these tests, each of which has a domain of its own."""
    function = "echo=tests.support.lambda_handlers:echo"
    return _emulators.enter_context(
        running_emulator("--in-memory", "--function", function, *options, cwd=HERE.parents[2])
    )


@functools.cache
def boto(service):
    return boto3.client(service, endpoint_url=emulator())


def asynchronous(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 90))

    return run


def new_client(endpoint=None, domain=None, **options):
    return swflet.Client(domain or uuid.uuid4().hex, endpoint=endpoint or emulator(), **options)


@asynccontextmanager
async def serving(*things, endpoint=None, **options):
    async with new_client(endpoint) as client, swflet.Worker(client, *things, **options):
        yield client


async def until(condition):
    """Returns the first true value of a function, sync or async."""
    while True:
        value = condition()
        if value := await value if asyncio.iscoroutine(value) else value:
            return value
        await asyncio.sleep(0.01)


async def events(handle, kind):
    member = f"{kind[0].lower()}{kind[1:]}EventAttributes"
    return [event[member] for event in await handle.history() if event["eventType"] == kind]


async def kinds(handle):
    return [event["eventType"] for event in await handle.history()]


async def pending_activities(client, task_list="default"):
    answer = await client.call("CountPendingActivityTasks", domain=client.domain, taskList={"name": task_list})
    return answer["count"]


async def advance(client, seconds):
    async with aiohttp.ClientSession() as http:
        await http.post(f"{client.endpoint}/_swflet/clock", json={"advance": seconds}, raise_for_status=True)


@contextmanager
def worker_process(client, *arguments, cwd=HERE, **options):
    command = [sys.executable, "-P", "-m", "swflet", "worker", *arguments]
    command += ["--endpoint", client.endpoint, "--domain", client.domain]
    with subprocess.Popen(command, cwd=cwd, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Network:
    """Stands before the emulator. `faults[operation]` says what becomes of that operation's next calls.

    "throttle" and "gateway" answer in the emulator's place, "drop" loses the request, and "lose" loses the answer.
    With `is_plain` it has none of swflet's own operations.
    """

    def __init__(self, *, is_plain=False):
        self._is_plain = is_plain
        self.faults, self.calls, self.open, self.most_open = defaultdict(deque), [], Counter(), Counter()

    def requests(self, operation):
        return [request for name, request in self.calls if name == operation]

    async def __aenter__(self):
        self._target, self._http = emulator(), aiohttp.ClientSession()
        self._runner = web.ServerRunner(web.Server(self._relay, handler_cancellation=True))
        await self._runner.setup()
        self._site = web.TCPSite(self._runner, "127.0.0.1", 0)
        await self._site.start()
        self._port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self._port}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        await self._http.close()

    async def go_down(self):
        await self._site.stop()
        for connection in self._runner.server.connections:
            connection.force_close()

    async def come_back(self):
        self._site = web.TCPSite(self._runner, "127.0.0.1", self._port)
        await self._site.start()

    async def _relay(self, request):
        operation, body = request.headers["X-Amz-Target"].rpartition(".")[2], await request.read()
        self.calls.append((operation, json.loads(body)))
        if self._is_plain and request.headers["X-Amz-Target"].startswith("Swflet."):
            return web.json_response({"__type": "com.amazon.coral.service#UnknownOperationException"}, status=400)
        fault = self.faults[operation].popleft() if self.faults[operation] else None
        if fault == "throttle":
            throttled = {"__type": "com.amazon.coral.availability#ThrottlingException", "message": "Rate exceeded"}
            return web.json_response(throttled, status=400)
        if fault == "gateway":
            return web.json_response({"message": "Too Many Requests"}, status=429)
        if fault != "drop":
            headers = {name: value for name, value in request.headers.items() if name != "Host"}
            self.open[operation] += 1
            self.most_open[operation] = max(self.most_open[operation], self.open[operation])
            try:
                async with self._http.post(self._target, data=body, headers=headers) as response:
                    answer = web.Response(status=response.status, body=await response.read())
            finally:
                self.open[operation] -= 1
        return web.Response(status=502, text="<h1>Bad Gateway</h1>") if fault else answer
