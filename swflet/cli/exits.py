"""How a command that reads or drives a domain ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from swflet.cli.output import printable


class Exit(IntEnum):
    """The exit statuses, on which scripts can rely."""

    FAILED = 1
    USAGE = 2
    NOT_FOUND = 3
    CONFLICT = 4
    NOT_COMPLETED = 5
    UNREACHABLE = 6
    DENIED = 7
    PARTLY_DONE = 8
    UNSUPPORTED = 9
    INTERRUPTED = 130  # these two as a shell reports the signals
    PIPE_CLOSED = 141


class CommandFailed(click.ClickException):
    """Ends a command with a status. The lines say what happened, and then what to do."""

    def __init__(self, status: Exit, *lines: str) -> None:
        super().__init__("\n".join(printable(line) for line in lines if line))
        self.exit_code = int(status)  # type: ignore[misc]


@contextmanager
def exiting_quietly() -> Iterator[None]:
    """Ends the command without a traceback on Ctrl-C, or when its reader closes the pipe."""
    try:
        yield
    except (KeyboardInterrupt, click.Abort):
        sys.exit(Exit.INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would complain
        sys.exit(Exit.PIPE_CLOSED)
