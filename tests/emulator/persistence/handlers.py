"""Lambda handlers that leave a trace of each invocation."""

import os
import signal
from pathlib import Path


def note(event, context):
    with Path(event["file"]).open("a") as file:
        file.write(f"{event['name']}\n")


def note_and_kill_the_server(event, context):
    note(event, context)
    os.kill(event["server"], signal.SIGKILL)
