"""Asks before an action that reaches far, and takes the reason for it."""

import signal
import sys

import click

from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.output import printable

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first. Required without a terminal.")
reason_option = click.option("--reason", default="", help="Why. It is kept with your identity.")


def confirm(question: str, yes: bool) -> None:
    """Returns if --yes was given or the user agrees, and otherwise fails the command."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):  # what is piped in is never an answer
        raise CommandFailed(
            Exit.USAGE, f"There is no terminal to ask on: {question}", "Nothing was done. Add --yes to go on."
        )
    # asyncio's handler would leave Ctrl-C unheard until the prompt had returned.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if not click.confirm(printable(question), err=True):
            raise CommandFailed(Exit.FAILED, "Nothing was done.")
    finally:
        signal.signal(signal.SIGINT, handler)
