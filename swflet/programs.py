"""Locates the emulator and the stack's commands, which ship beside this library and run in processes of their own."""

import sys
from pathlib import Path
from typing import Literal

Program = Literal["emulator", "infra"]

_PACKAGE = Path(__file__).resolve().parent
# The Chalice project is inside the package once that is installed, and around it in a checkout.
_PROJECT = _PACKAGE / "_project" if (_PACKAGE / "_project").is_dir() else _PACKAGE.parent


def program_command(program: Program, *arguments: str) -> list[str]:
    """Returns the command line that runs the program with these arguments."""
    return [sys.executable, str(_PROJECT / "launch.py"), program, *arguments]
