"""Replaces the secret that signs callers' keys. The service's keyring does the hand-over."""

import secrets

from infra.account.stacks import Stack
from infra.account.stage import Stage


def rotate_secret(stage: Stage, stack: Stack) -> None:
    stage.client("secretsmanager").put_secret_value(
        SecretId=stack.outputs["SigningSecretArn"], SecretString=secrets.token_urlsafe(48)
    )
