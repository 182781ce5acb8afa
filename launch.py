"""Runs the emulator's or the stack's command line: `python launch.py emulator|infra COMMAND ...`.

The `swflet` command hands `serve`, `deploy` and their like over to this program. This folder is first on its import
path, so `app`, `chalicelib`, `emulator` and `infra` are ours, whatever the user's own modules are called.
"""

import sys
from importlib import import_module
from pathlib import Path

if sys.flags.safe_path:  # PYTHONSAFEPATH keeps Python from putting it there
    sys.path.insert(0, str(Path(__file__).parent))

import_module(f"{sys.argv[1]}.command_line").main(sys.argv[2:], prog_name="swflet")
