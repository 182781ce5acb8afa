"""Replaces the secret that signs callers' keys."""

import secrets

import click

from infra.account.stacks import Stacks
from infra.account.stage import Stage


def replace_secret(stage: Stage) -> None:
    """Stores a new secret. The service still accepts the previous one, so keys in use stay valid."""
    arn = Stacks(stage).deployed().outputs["SigningSecretArn"]
    stage.client("secretsmanager").put_secret_value(SecretId=arn, SecretString=secrets.token_urlsafe(48))
    click.echo(
        "The signing secret is new. Keys in use stay valid until they expire, and task tokens are not affected.\n"
        "If the old secret leaked, run this once more: that revokes all earlier keys within 5 minutes."
    )
