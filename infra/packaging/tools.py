"""Runs the Python programs that packaging needs."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from infra.errors import DeploymentError

_LINES_SHOWN = 15


def run_python(purpose: str, *arguments: str | Path, environment: Mapping[str, str] | None = None) -> None:
    """Runs Python with these arguments. If it fails, raises "Could not `purpose`" with the end of its output."""
    result = subprocess.run(
        [sys.executable, "-P", *arguments],  # -P, because the current folder may hold the user's app.py or chalicelib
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
