"""The secret that signs callers' keys, in Secrets Manager. To rotate it, put a new value."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from chalicelib.access.grants import LIFETIME_SECONDS
from chalicelib.protocol.faults import ServiceUnavailable

_KEEP_SECONDS = 300
_MIN_REFRESH_SECONDS = 2  # forged tokens must not turn into a bill
_HANDOVER_SECONDS = 10  # a new secret signs nothing until every instance is free to read it


class SecretsManagerKeyring:
    """The authority's `Keyring`, cached for a few minutes."""

    def __init__(self, client: Callable[[], Any], secret_id: str, wall_time: Callable[[], float]) -> None:
        self._client, self._secret_id, self._wall_time = client, secret_id, wall_time
        self._secrets: list[bytes] = []
        self._read_at = float("-inf")

    def secrets(self, *, refresh: bool = False) -> Sequence[bytes]:
        now = self._wall_time()
        if now - self._read_at >= (_MIN_REFRESH_SECONDS if refresh else _KEEP_SECONDS):
            try:
                self._secrets, self._read_at = self._read(now), now
            except (BotoCoreError, ClientError) as error:
                raise ServiceUnavailable(f"The signing secret could not be read: {type(error).__name__}") from error
        return self._secrets

    def _read(self, now: float) -> list[bytes]:
        client = self._client()
        versions = [client.get_secret_value(SecretId=self._secret_id)]
        age = now - versions[0]["CreatedDate"].timestamp()
        # The previous secret counts only while keys that it signed can be in use.
        if age < LIFETIME_SECONDS + 2 * _HANDOVER_SECONDS:
            with suppress(client.exceptions.ResourceNotFoundException):
                versions.append(client.get_secret_value(SecretId=self._secret_id, VersionStage="AWSPREVIOUS"))
        if age < _HANDOVER_SECONDS:
            versions.reverse()
        return [sha256(version["SecretString"].encode()).digest() for version in versions]
