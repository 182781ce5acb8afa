"""The user's Lambda functions, each in child processes that stay warm between invocations."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from chalicelib.platform import FUNCTION_ERROR, Invocation, Invoke
from emulator import suspension
from emulator.settings import ACCOUNT, CannotServe

_MAX_REPLY_BYTES = 64 * 1024 * 1024


class LocalFunctions:
    """Plays Lambda for the --function options. `handlers` maps each function's name to its "module:handler"."""

    def __init__(self, handlers: Mapping[str, str], endpoint: str, region: str) -> None:
        self._handlers, self._region = handlers, region
        # A handler's own AWS calls come back here, and never reach the user's real account.
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": region,
            "AWS_DEFAULT_REGION": region,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self._idle: dict[str, list[Process]] = defaultdict(list)
        self._processes: set[Process] = set()

    async def load_all(self) -> None:
        """Starts one process for each function. Raises CannotServe if a handler cannot be imported."""
        for name, target in self._handlers.items():
            process = await self._start(name)
            payload, error = await self._read(process)
            if error:
                raise CannotServe(f"--function {name}={target} cannot be loaded: {json.loads(payload)['errorMessage']}")
            self._idle[name].append(process)

    async def stop(self) -> None:
        """Kills every function's processes."""
        for process in list(self._processes):
            await self._kill(process)

    @contextmanager
    def acting_as(self, role_arn: str) -> Iterator[Invoke]:
        """Yields a blocking callable that invokes a function. The emulator ignores the role."""
        yield lambda name, payload, seconds: suspension.wait(self._invoke(name, payload, seconds))

    async def _invoke(self, name: str, payload: str, seconds: int) -> Invocation | None:
        """Runs the function in an idle process or a new one. Returns None if it takes longer than `seconds`."""
        name = name.rpartition("function:")[2].partition(":")[0]  # an ARN or an alias names the function too
        if name not in self._handlers:
            advice = f"Function not found: {self._arn(name)}. Start the emulator with --function {name}=module:handler."
            return Invocation(advice, "ResourceNotFoundException")
        try:
            request = msgspec.json.encode([msgspec.json.decode(payload), seconds]) + b"\n"
        except (ValueError, RecursionError) as error:
            return Invocation(f"Could not parse request body into json: {error}", "InvalidRequestContentException")
        idle = self._idle[name]
        idle[:] = [process for process in idle if process.returncode is None]
        warm = bool(idle)
        process = idle.pop() if warm else await self._start(name)
        reusable = False
        try:
            async with asyncio.timeout(seconds):
                if not warm and (loading := await self._read(process)).error:
                    return loading
                assert process.stdin
                process.stdin.write(request)
                invocation = await self._read(process)
                reusable = process.returncode is None
                return invocation
        except TimeoutError:
            return None
        finally:
            if reusable:
                idle.append(process)
            else:
                await self._kill(process)

    async def _start(self, name: str) -> Process:
        """Starts a process for the function. Its first reply says whether the handler has loaded."""
        script = Path(__file__).with_name("function_process.py")
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-u", script, self._handlers[name], self._arn(name)),
            stdin=PIPE,
            stdout=PIPE,
            env=self._environment | {"AWS_LAMBDA_FUNCTION_NAME": name, "PYTHONUTF8": "1"},
            limit=_MAX_REPLY_BYTES,
            start_new_session=True,
        )
        self._processes.add(process)
        return process

    async def _read(self, process: Process) -> Invocation:
        """Returns the process's next reply, or Lambda's error for a process that has ended without one."""
        assert process.stdout
        try:
            payload, failed = json.loads(await process.stdout.readline())
        except ValueError:  # The process has exited, or its reply is too large.
            await self._kill(process)
            message = f"The function's process ended with status {process.returncode} before it had answered"
            payload, failed = json.dumps({"errorMessage": message, "errorType": "Runtime.ExitError"}), True
        return Invocation(payload, FUNCTION_ERROR if failed else None)

    async def _kill(self, process: Process) -> None:
        if process in self._processes:
            self._processes.remove(process)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # the whole group, in case the handler started others
        await process.wait()

    def _arn(self, name: str) -> str:
        return f"arn:aws:lambda:{self._region}:{ACCOUNT}:function:{name}"
