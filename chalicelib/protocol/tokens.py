"""Task and page tokens.

A token is its content, a signature and a checksum. The checksum tells a damaged token from a stale one without
reading anything. The signature uses a secret that each run keeps in its own log, so a task token cannot be forged,
lasts exactly as long as the data, and is untouched when any other secret is rotated.
"""

import hmac
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import blake2b
from typing import Generic, TypeVar

import msgspec

from chalicelib.protocol.faults import ValidationException

Content = TypeVar("Content")
_SIGNATURE_BYTES = 16
_CHECKSUM_BYTES = 4


@dataclass(frozen=True, slots=True)
class Token(Generic[Content]):
    """A parsed token. Its content cannot be trusted until it is verified."""

    content: Content
    _packed: bytes
    _signature: bytes

    def verify(self, secret: bytes) -> Content:
        """Returns the content, or raises unless this secret signed it."""
        if not hmac.compare_digest(self._signature, _sign(self._packed, secret)):
            raise ValidationException.invalid_token()
        return self.content


def issue(content: msgspec.Struct, secret: bytes) -> str:
    """Returns a token for the content, signed with the secret."""
    packed = msgspec.msgpack.encode(content)
    signed = packed + _sign(packed, secret)
    return b64encode(signed + _checksum(signed)).decode()


def parse(text: str, content_type: type[Content]) -> Token[Content]:
    """Reads a token without checking its signature. Raises if it is damaged or of another type."""
    try:
        raw = b64decode(text, validate=True)
        signed = raw[:-_CHECKSUM_BYTES]
        packed, signature = signed[:-_SIGNATURE_BYTES], signed[-_SIGNATURE_BYTES:]
        if b64encode(signed + _checksum(signed)).decode() == text:
            return Token(msgspec.msgpack.decode(packed, type=content_type), packed, signature)
    except (ValueError, RecursionError):
        pass
    raise ValidationException.invalid_token()


def _sign(packed: bytes, secret: bytes) -> bytes:
    return blake2b(packed, key=secret, digest_size=_SIGNATURE_BYTES).digest()


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
