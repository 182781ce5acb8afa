"""Servers on a data folder, and ways to end them."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.emulator.harness import PATIENCE_SECONDS, client

SWFLET = [sys.executable, "-P", "-m", "swflet"]
HERE = Path(__file__).parent


def swflet_after(preparation):
    """Returns the emulator's command line, in a process that first runs these statements."""
    start = f"import sys; sys.path.insert(0, {str(HERE.parents[2])!r})"
    return [sys.executable, "-P", "-c", f"{start}\n{preparation}\nfrom emulator.command_line import main; main()"]


class Server:
    def __init__(self, process):
        self.process = process
        self.endpoint = None

    def wait_until_ready(self):
        endpoint = re.search(r"http://\S+", self.process.stdout.readline())
        assert endpoint, f"the server exited with status {self.process.wait()}"
        self.endpoint = endpoint[0]
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)


@contextmanager
def starting(folder, *options, command=SWFLET, cwd=HERE):
    """Leaving the block is a kill -9."""
    arguments = [*command, "serve", "--port", "0", *(["--data", folder] if folder else []), *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


@contextmanager
def serving(folder, *options, **how):
    with starting(folder, *options, **how) as server:
        yield server.wait_until_ready()


def reconnect(application, server):
    application.endpoint, application.swf = server.endpoint, client("swf", server.endpoint)


def swflet_at(seconds):
    """The command, with SWF's clock starting from this time."""
    offset = round((seconds - time.time()) * 1_000_000)
    return swflet_after(
        "from emulator.runtime.clock import AdvancingClock\n"
        f"AdvancingClock.__init__ = lambda clock: setattr(clock, 'offset', {offset})"
    )
