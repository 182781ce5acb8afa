"""The child process that runs one of the user's Lambda handlers.

It writes one JSON line when the handler has loaded. Then it reads one line for each invocation, and writes one in
reply. It is started by its path and imports nothing from swflet, so that none of our modules hides one of the user's.
"""

import importlib
import json
import os
import sys
import time
import traceback
import uuid
from pathlib import Path
from typing import Any


class Context:
    """The `context` argument of a handler, with the attributes that Lambda's has."""

    function_version = "$LATEST"
    memory_limit_in_mb = "128"
    log_stream_name = "swflet"
    identity = client_context = None

    def __init__(self, arn: str, seconds: int) -> None:
        self.invoked_function_arn = arn
        self.function_name = arn.rpartition(":")[2]
        self.log_group_name = f"/aws/lambda/{self.function_name}"
        self.aws_request_id = str(uuid.uuid4())
        self._deadline = time.monotonic() + seconds

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int((self._deadline - time.monotonic()) * 1000))


def error_payload(error: BaseException) -> dict[str, Any]:
    """Returns the payload with which Lambda reports an exception."""
    stack = traceback.format_tb(error.__traceback__)[1:]
    return {"errorMessage": str(error), "errorType": type(error).__name__, "stackTrace": stack}


def main(target: str, arn: str) -> None:
    """Imports the handler that `target` names as "module:handler", and answers invocations until stdin closes."""
    # The handler may use stdin and stdout, so move the emulator's pipes to other file descriptors.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def reply(result: Any, *, failed: bool) -> None:
        print(json.dumps([json.dumps(result), failed]), file=replies, flush=True)

    sys.path.insert(0, str(Path.cwd()))
    module, _, name = target.partition(":")
    try:
        handler = getattr(importlib.import_module(module), name)
        if not callable(handler):
            raise TypeError(f"{name} is not a function")
    except Exception as error:
        return reply(error_payload(error), failed=True)
    reply(None, failed=False)
    for line in requests:
        event, seconds = json.loads(line)
        try:
            reply(handler(event, Context(arn, seconds)), failed=False)
        except Exception as error:
            reply(error_payload(error), failed=True)
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
