"""Runs the emulator's or the stack's command line: `python THIS_FOLDER emulator|infra COMMAND ...`.

The `swflet` command hands `serve`, `deploy` and their like over to this program. Python puts this folder first on
the import path, so `app`, `chalicelib`, `emulator` and `infra` are ours, whatever the user's own modules are called.
"""

import sys
from importlib import import_module

import_module(f"{sys.argv[1]}.command_line").main(sys.argv[2:], prog_name="swflet")
