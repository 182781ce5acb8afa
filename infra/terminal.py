"""Shows a command's progress, and asks its questions."""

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
        """Shows a spinner while the block runs. Yields a function that replaces its text."""
        from rich.console import Console

        console = Console(stderr=True)
        if not console.is_terminal:  # a log gets one line in place of the spinner
            click.echo(f"{text}...", err=True)
        with console.status(text) as status:
            yield status.update
