"""Runs the installed `swflet` command, as a user's shell would."""

import os
import subprocess
import sysconfig
from pathlib import Path

SWFLET = Path(sysconfig.get_path("scripts"), "swflet")


def run_swflet(*arguments, **variables):
    return subprocess.run([SWFLET, *arguments], env=os.environ | variables, capture_output=True, text=True)
