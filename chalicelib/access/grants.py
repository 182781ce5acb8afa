"""Issues and checks the service's own short-lived keys.

Nothing is stored: the session token is the signed grant, and the secret key is derived from that token.
"""

import hmac
from base64 import b32encode, b64encode
from functools import lru_cache

from msgspec import Struct

from chalicelib.authority import Keyring
from chalicelib.protocol import tokens
from chalicelib.protocol.faults import ExpiredTokenException, UnrecognizedClientException, ValidationException

LIFETIME_SECONDS = 3_600


class Grant(Struct, array_like=True, frozen=True, tag="grant"):
    """Whom a set of keys was issued to, and when."""

    access_key_id: str
    kind: str  # "user" or "role"
    name: str
    caller_arn: str  # as STS gave it: for a role, the session's
    user_id: str
    issued_at: int

    @property
    def expires_at(self) -> int:
        return self.issued_at + LIFETIME_SECONDS


def new_access_key_id(entropy: bytes) -> str:
    """Returns an id unlike any that AWS issues, so that nobody takes one for the other."""
    return "SWFL" + b32encode(entropy).decode()


def issue(grant: Grant, keyring: Keyring) -> tuple[str, str]:
    """Returns the secret key and the session token for a grant."""
    secret = keyring.secrets(refresh=True)[0]
    session_token = tokens.issue(grant, secret)
    return _secret_key(secret, session_token), session_token


def redeem(access_key_id: str, session_token: str, keyring: Keyring, now: float) -> tuple[Grant, str]:
    """Returns a session token's grant and secret key, or raises if it is not ours or has expired."""
    try:
        grant = _parse(session_token).content
    except ValidationException:
        raise UnrecognizedClientException.foreign_keys() from None
    if grant.expires_at <= now:
        raise ExpiredTokenException("The security token included in the request is expired")
    # Another instance may have signed with a newer secret than this one has seen.
    for refresh in (False, True) if grant.access_key_id == access_key_id else ():
        for secret in keyring.secrets(refresh=refresh):
            if secret_key := _secret_key_if_signed(secret, session_token):
                return grant, secret_key
    raise UnrecognizedClientException.foreign_keys()


@lru_cache(1_024)
def _parse(session_token: str) -> tokens.Token[Grant]:
    return tokens.parse(session_token, Grant)


@lru_cache(1_024)
def _secret_key_if_signed(secret: bytes, session_token: str) -> str | None:
    try:
        _parse(session_token).verify(secret)
    except ValidationException:
        return None
    return _secret_key(secret, session_token)


def _secret_key(secret: bytes, session_token: str) -> str:
    return b64encode(hmac.digest(secret, session_token.encode(), "sha256")[:30]).decode()
