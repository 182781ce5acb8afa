"""Shows a command's progress, and asks its questions."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from infra.errors import DeploymentError


def confirm(question: str, *, yes: bool, declined: str = "The stack was not changed.") -> None:
    """Asks whether to go on, unless --yes has answered. If the user says no, raises with the message `declined`."""
    if yes:
        click.echo(f"{question} yes")
    elif not click.confirm(question):
        raise DeploymentError(declined)


@contextmanager
def working(text: str) -> Iterator[Callable[[str], None]]:
    """Shows a status line while the block runs. Yields a function that replaces its text."""
    from tqdm import tqdm

    if not sys.stderr.isatty():  # a log gets one line in place of the changing one
        click.echo(f"{text}...", err=True)
    with tqdm(desc=text, bar_format="{desc}...", leave=False, disable=not sys.stderr.isatty()) as status:
        yield status.set_description_str
