"""Shows a command's progress, and asks its questions."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import click

from infra.errors import DeploymentError


@dataclass(frozen=True, kw_only=True)
class Terminal:
    """The user's terminal. With `yes`, every question is answered with yes."""

    yes: bool = False

    def say(self, text: str) -> None:
        click.echo(text)

    def confirm(self, question: str, declined: str = "The stack was not changed.") -> None:
        """Asks whether to go on, and raises a DeploymentError with the message `declined` if the user says no."""
        if self.yes:
            click.echo(f"{question} yes")
        elif not click.confirm(question):
            raise DeploymentError(declined)

    @contextmanager
    def working(self, text: str) -> Iterator[Callable[[str], None]]:
        """Shows a status line while the block runs. Yields a function that replaces its text."""
        from tqdm import tqdm

        if not sys.stderr.isatty():  # a log gets one line in place of the changing one
            click.echo(f"{text}...", err=True)
        with tqdm(desc=text, bar_format="{desc}...", leave=False, disable=not sys.stderr.isatty()) as status:
            yield status.set_description_str
