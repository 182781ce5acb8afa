"""An emulator in a process of its own, where it meets neither the caller's modules nor their mocks."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from swflet.programs import program_command


class EmulatorFailed(Exception):
    """The emulator did not start, or refused one of its controls."""


@contextmanager
def running_emulator(*options: str, cwd: Path | None = None) -> Iterator[str]:
    """Runs `swflet serve` with these options on a free port, and yields its endpoint."""
    command = program_command("emulator", "serve", "--port", "0", *options)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            assert process.stdout
            endpoint = re.search(r"http://\S+", process.stdout.readline())
            if not endpoint:
                raise EmulatorFailed(f"The emulator exited with status {process.wait()} before it listened.")
            yield endpoint[0]
        finally:
            process.terminate()
