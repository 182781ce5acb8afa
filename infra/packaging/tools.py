"""Runs the Python programs that packaging needs."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from infra import DeploymentError

_LINES_SHOWN = 15


def run_python(purpose: str, *arguments: str | Path, environment: Mapping[str, str] | None = None) -> None:
    # -P: the working directory may hold an app.py or a chalicelib of the user's.
    command = [sys.executable, "-P", *map(str, arguments)]
    result = subprocess.run(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        raise DeploymentError("\n".join([f"Could not {purpose}:", *result.stdout.splitlines()[-_LINES_SHOWN:]]))
