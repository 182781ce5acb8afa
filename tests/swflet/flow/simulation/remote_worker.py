"""A worker in a process of its own, with its own hash seed and perhaps another version of swflet."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[4]


class RemoteWorker(ExitStack):
    """Has the methods of `worker.Worker`. `checkout` holds the `swflet` that it runs."""

    def __init__(self, hash_seed, checkout=ROOT):
        super().__init__()
        folder = Path(self.enter_context(TemporaryDirectory()))
        (folder / "swflet").symlink_to(checkout.resolve() / "swflet")
        (folder / "tests").symlink_to(ROOT / "tests")
        command = [sys.executable, "-m", "tests.swflet.flow.simulation.worker"]
        environment, pipe = os.environ | {"PYTHONHASHSEED": str(hash_seed)}, subprocess.PIPE
        process = subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True)
        self._process, self._is_ready = self.enter_context(process), False

    def set_limits(self, *, are_small):
        self._request("limits", are_small=are_small)

    def restart(self, **settings):
        self._request("restart", **settings)

    def stop(self):
        self._request("stop")

    def work(self, ask, task, task_number):
        return self._request("work", ask, task=task, task_number=task_number)

    def input_to_resume(self, events, run_id):
        return self._request("input_to_resume", events=events, run_id=run_id)

    def _request(self, method, ask=None, **members):
        self._is_ready = self._is_ready or bool(self._read())
        message = [method, members]
        while True:
            print(json.dumps(message), file=self._process.stdin, flush=True)
            kind, *content = self._read()
            if kind == "done":
                return content[0]
            message = ask(*content)

    def _read(self):
        if not (line := self._process.stdout.readline()):
            raise RuntimeError("The worker's process has ended. Its error is above.")
        return json.loads(line)
