"""Lambda functions: pools of processes, each of which takes one call at a time."""

import json
import os
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from dataclasses import asdict, dataclass
from pathlib import Path

from tests.support.iam import ACCOUNT, REGION

BOOTSTRAP = Path(__file__).with_name("bootstrap.py")
OWN_KEY_ID = "test"
MAX_PAYLOAD_BYTES = 6 * 1024 * 1024
MAX_PROCESSES = 18


@dataclass
class Hurry:
    """All that differs inside a function's process, so that tests wait neither for hours nor for idle polls."""

    clock_shift: int = 0
    poll_seconds: int = 1


class Process:
    def __init__(self, code, environment, log):
        self.log, self.usage = log, []
        answers, writable = os.pipe()
        command = [sys.executable, "-I", "-S", "-B", BOOTSTRAP, str(writable)]  # -B: Lambda's folder is read-only
        with log.open("w") as output:
            streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output, "pass_fds": [writable]}
            self._child = subprocess.Popen(command, cwd=code, env=environment, text=True, **streams)
        os.close(writable)
        self._answers = os.fdopen(answers)

    def call(self, request):
        print(json.dumps(request), file=self._child.stdin, flush=True)
        line = self._answers.readline()
        assert line, f"The process ended:\n{self.log.read_text()[-3000:]}"
        assert len(line) < MAX_PAYLOAD_BYTES
        answer = json.loads(line)
        self.usage.append(answer["usage"])
        return answer

    def stop(self):
        self._child.kill()
        self._child.communicate()
        self._answers.close()


class Function:
    """`rotation` processes take turns. More start only when all of those are busy."""

    def __init__(self, properties, code, logs, endpoints, hurry, audit, rotation=1):
        self.properties, self.audit, self.name = properties, audit, properties["FunctionName"]
        self.arn = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{self.name}"
        self.log_group = properties.get("LoggingConfig", {}).get("LogGroup", f"/aws/lambda/{self.name}")
        self._code, self._logs, self._hurry = code, logs, hurry
        self._environment = properties["Environment"]["Variables"] | self._lambda_variables() | endpoints
        self._lock, self._room = threading.Lock(), threading.Semaphore(MAX_PROCESSES)
        self.processes = []
        self._regulars = [self._start() for _ in range(rotation)]
        self._idle = deque(self._regulars)

    def invoke(self, event):
        context = {"aws_request_id": str(uuid.uuid4()), "function_name": self.name, "invoked_function_arn": self.arn}
        with self._room:
            process, began = self._take(), time.monotonic()
            answer = process.call({"event": event, "context": context, "hurry": asdict(self._hurry)})
            with self._lock:
                self._idle.append(process)
        for call in answer["calls"]:
            key_id, *request = json.loads(call)
            self.audit.record_request(self.properties["Role"] if key_id == OWN_KEY_ID else None, *request)
        assert "error" not in answer, answer["error"]
        assert time.monotonic() - began < self.properties["Timeout"], "Lambda would have ended this call"
        return answer["result"]

    def acts(self, action, resource):
        """Notes a call that Lambda itself makes under this function's role."""
        self.audit.record(self.properties["Role"], action, resource)

    def peak_megabytes(self):
        return max(usage["megabytes"] for process in self.processes for usage in process.usage)

    def log_lines(self):
        return [line for process in self.processes for line in process.log.read_text().splitlines()]

    def stop(self):
        for process in self.processes:
            process.stop()

    def _take(self):
        with self._lock:
            if not self._idle:
                return self._start()
            process = min(self._idle, key=lambda idle: idle not in self._regulars)
            self._idle.remove(process)
            return process

    def _start(self):
        stream = f"{self.name}-{len(self.processes)}"
        for action in ("logs:CreateLogStream", "logs:PutLogEvents"):
            self.acts(action, f"arn:aws:logs:{REGION}:{ACCOUNT}:log-group:{self.log_group}:log-stream:{stream}")
        self.processes.append(Process(self._code, self._environment, self._logs / stream))
        return self.processes[-1]

    def _lambda_variables(self):
        return {
            "_HANDLER": self.properties["Handler"],
            "LAMBDA_TASK_ROOT": str(self._code),
            "AWS_LAMBDA_FUNCTION_NAME": self.name,
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(self.properties["MemorySize"]),
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ACCESS_KEY_ID": OWN_KEY_ID,
            "AWS_SECRET_ACCESS_KEY": "dummy-secret-of-the-role",
            "AWS_SESSION_TOKEN": "dummy-token-of-the-role",
            "AWS_EC2_METADATA_DISABLED": "true",
            "HOME": str(self._logs),  # so that no profile of the developer's is read
            "LANG": "C.UTF-8",
            "TZ": ":UTC",
        }
