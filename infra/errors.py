"""The error that ends a stack command."""

import click


class DeploymentError(click.ClickException):
    """A command cannot go on. click prints the message, which is written for the user, and exits with 1."""
