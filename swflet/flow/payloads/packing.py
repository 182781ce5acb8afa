"""Text past SWF's 32,768 characters: compressed, and if that is not enough, kept in S3."""

import asyncio
import zlib
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import Any

import msgspec

from swflet.flow.failures import BadPayload

MAX_CHARACTERS = 32_768
MAX_BYTES = 64 * 1024 * 1024
PACKED = '{"$packed":'


class DamagedPayload(BadPayload):
    """No setting would make it readable, so every worker finds the same."""


class _Packed(msgspec.Struct, omit_defaults=True):
    how: str = msgspec.field(name="$packed")
    data: str = ""
    url: str = ""


class Payloads:
    def __init__(self, url: str | None = None, s3: Any = None) -> None:
        """`url` is `s3://BUCKET/PREFIX`, and `s3` a boto3 client. Nothing outside that place is ever read."""
        if url is not None and not (url.startswith("s3://") and url[5:].partition("/")[0]):
            raise ValueError(f"The place for payloads must be s3://BUCKET or s3://BUCKET/PREFIX, not {url!r}")
        self._url, self._s3 = url and url.rstrip("/") + "/", s3

    async def pack(self, text: str, most: int = MAX_CHARACTERS) -> str:
        if len(text) <= most and not text.startswith(PACKED):
            return text
        return await asyncio.to_thread(self._pack, text, most)

    async def unpack(self, text: str) -> str:
        return await asyncio.to_thread(self._unpack, text) if text.startswith(PACKED) else text

    def _pack(self, text: str, most: int) -> str:
        raw = text.encode()
        if len(raw) > MAX_BYTES:
            raise BadPayload(f"A payload of {len(raw):,} bytes is past the limit of {MAX_BYTES:,}. Pass a reference.")
        compressed = zlib.compress(raw)
        inline = msgspec.json.encode(_Packed("zlib", data=b64encode(compressed[:most]).decode())).decode()
        if len(inline) <= most:
            return inline
        if not self._url:
            raise BadPayload(
                f"A payload of {len(text):,} characters does not fit SWF's {MAX_CHARACTERS:,}, even compressed. "
                "Give clients and workers a place for it: payloads='s3://BUCKET/PREFIX'."
            )
        url = self._url + sha256(raw).hexdigest()  # named by content, so that a repeat is harmless
        self._s3.put_object(**_location(url), Body=compressed)
        return msgspec.json.encode(_Packed("s3", url=url)).decode()

    def _unpack(self, text: str) -> str:
        try:
            packed = msgspec.json.decode(text, type=_Packed)
            inflater = zlib.decompressobj()
            raw = inflater.decompress(self._fetch(packed.url) if packed.url else b64decode(packed.data), MAX_BYTES + 1)
            if not inflater.eof:
                raise ValueError("it is cut short or too large")
            return raw.decode()
        except BadPayload:
            raise
        except (ValueError, zlib.error) as error:
            raise DamagedPayload(f"A packed payload cannot be read: {error}") from None

    def _fetch(self, url: str) -> bytes:
        if not self._url or url.rpartition("/")[0] + "/" != self._url:
            place = url.rpartition("/")[0]
            raise BadPayload(f"A payload lies at {url}. Set payloads={place!r} if you trust that place.")
        body: bytes = self._s3.get_object(**_location(url))["Body"].read(2 * MAX_BYTES)
        return body


def _location(url: str) -> dict[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}
