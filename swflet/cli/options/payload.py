"""A payload from an argument, a file or standard input."""

import json
import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

import click

from swflet.cli.exits import CommandFailed, Exit, exiting_quietly
from swflet.cli.options.connection import combine_options


def payload_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --input, --input-file and --raw. The command gets `payload`, which is None if none was given."""

    @wraps(command)
    def run(*, given: str | None, file: str | None, raw: bool, **options: Any) -> None:
        with exiting_quietly():
            payload = read_payload(given, file, raw)
        command(payload=payload, **options)

    return combine_options(
        click.option("--input", "given", metavar="JSON", help="The input; or file://PATH, or - for standard input."),
        click.option("--input-file", "file", type=click.Path(allow_dash=True), help="A file that holds the input."),
        click.option("--raw", is_flag=True, help="The input is not JSON. Send it as it is."),
    )(run)


def read_payload(given: str | None, file: str | None, raw: bool) -> str | None:
    """Returns the payload's text, which must be JSON unless `raw`."""
    if given is not None and file is not None:
        raise click.UsageError("Give either --input or --input-file.")
    if given and (given == "-" or given.startswith("file://")):
        file = given.removeprefix("file://")
    try:
        if file is not None:
            data = sys.stdin.buffer.read() if file == "-" else Path(file).expanduser().read_bytes()
        elif given is not None:
            data = os.fsencode(given)
        else:
            return None
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise CommandFailed(Exit.USAGE, f"The input cannot be read: {error}") from None
    except UnicodeError as error:
        raise CommandFailed(Exit.USAGE, f"The input is not UTF-8: {error}", "Save it as UTF-8.") from None
    if raw:
        return text
    try:
        json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        quotes = "A string needs its quotes, as in --input '\"text\"'." if file is None else ""
        raise CommandFailed(
            Exit.USAGE, f"The input is not JSON: {error}", quotes, "To send it as it is, add --raw."
        ) from None
    return text.strip()


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")
