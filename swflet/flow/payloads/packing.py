"""Makes text fit SWF's 32,768 characters: it is compressed, and if that is not enough, kept in S3."""

import re
import zlib
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import Any

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from swflet.flow.failures import BadPayload
from swflet.threads import in_thread

MAX_CHARACTERS = 32_768
MAX_BYTES = 64 * 1024 * 1024
MAX_SIGNAL_BYTES = 4 * 1024 * 1024  # anyone may send many, and each is unpacked in the workflow's own time
PACKED = '{"$packed":'
_OUR_URL = re.compile(r"s3://.+/[0-9a-f]{64}", re.DOTALL)


class DamagedPayload(BadPayload):
    """No setting would make the payload readable, so every worker finds the same."""


class Packed(msgspec.Struct, omit_defaults=True):
    """What SWF stores in place of long text: the compressed `data`, or its `url`, which ends in the text's hash."""

    how: str = msgspec.field(name="$packed")
    data: str = ""
    url: str = ""


def read_packed(text: str | None) -> Packed | None:
    """Returns what stands for the text if it is packed, and None if it is plain."""
    if not (text and text.startswith(PACKED)):
        return None
    try:
        packed = msgspec.json.decode(text, type=Packed)
    except (ValueError, RecursionError):
        return None
    return packed if packed.how in ("zlib", "s3") else None


def inflate(packed: Packed, fetched: bytes | None, most_bytes: int = MAX_BYTES) -> str:
    """Returns the text of a packed payload. `fetched` is its S3 object, if it has one."""
    try:
        inflater = zlib.decompressobj()
        raw = inflater.decompress(b64decode(packed.data) if fetched is None else fetched, most_bytes + 1)
        if len(raw) > most_bytes:
            raise ValueError(f"it is past the limit of {most_bytes:,} bytes")
        if not inflater.eof or (packed.url and not packed.url.endswith(sha256(raw).hexdigest())):
            raise ValueError("it is cut short or altered")
        return raw.decode()
    except (ValueError, zlib.error) as error:
        raise DamagedPayload(f"A packed payload cannot be read: {error}") from None


def check_size(text: str, most_bytes: int) -> bytes:
    """Returns the text's bytes, or raises BadPayload if they are too many."""
    if len(raw := text.encode()) > most_bytes:
        raise BadPayload(f"A payload of {len(raw):,} bytes is past the limit of {most_bytes:,}. Pass a reference.")
    return raw


class Payloads:
    """Packs and unpacks text. `url` is `s3://BUCKET/PREFIX`, and `s3` a boto3 client. No other place is read."""

    def __init__(self, url: str | None = None, s3: Any = None) -> None:
        if url is not None and not (url.startswith("s3://") and url[5:].partition("/")[0]):
            raise ValueError(f"The place for payloads must be s3://BUCKET or s3://BUCKET/PREFIX, not {url!r}")
        self._url, self._s3 = url and url.rstrip("/") + "/", s3

    @staticmethod
    def fits(text: str, most: int = MAX_CHARACTERS) -> bool:
        """Returns whether the text can be stored as it is. Text that only looks packed cannot."""
        return len(text) <= most and not text.startswith(PACKED)

    @staticmethod
    def is_packed(text: str) -> bool:
        """Returns whether the text stands for another."""
        return read_packed(text) is not None

    async def pack(self, text: str, most: int = MAX_CHARACTERS) -> str:
        """Returns text of at most `most` characters that stands for this text."""
        return text if self.fits(text, most) else await in_thread(self.pack_now, text, most)

    async def unpack(self, text: str) -> str:
        """Returns the text that this one stands for. An error of S3 that may pass is raised as botocore's own."""
        return await in_thread(self.unpack_now, text) if self.is_packed(text) else text

    def unpack_now(self, text: str) -> str:
        """Does what `unpack` does, in this thread."""
        packed = read_packed(text)
        return inflate(packed, self._fetch(packed.url, MAX_BYTES) if packed.url else None) if packed else text

    async def fetch(self, url: str, most_bytes: int) -> bytes:
        """Returns a payload's S3 object, still compressed. Any error is a BadPayload."""
        try:
            return await in_thread(self._fetch, url, most_bytes)
        except (BotoCoreError, ClientError) as error:
            raise BadPayload(f"The payload at {url} could not be fetched: {error}") from None

    def pack_now(self, text: str, most: int = MAX_CHARACTERS) -> str:
        """Does what `pack` does, in this thread."""
        if self.fits(text, most):
            return text
        raw = check_size(text, MAX_BYTES)
        compressed = zlib.compress(raw)
        inline = msgspec.json.encode(Packed("zlib", data=b64encode(compressed[:most]).decode())).decode()
        if len(inline) <= most:
            return inline
        if not self._url:
            raise BadPayload(
                f"A payload of {len(text):,} characters does not fit SWF's {MAX_CHARACTERS:,}, even compressed. "
                "Give clients and workers a place for it: payloads='s3://BUCKET/PREFIX'."
            )
        url = self._url + sha256(raw).hexdigest()  # named by content, so that a repeat is harmless
        self._s3.put_object(**_location(url), Body=compressed)
        return msgspec.json.encode(Packed("s3", url=url)).decode()

    def _fetch(self, url: str, most_bytes: int) -> bytes:
        place = url.rpartition("/")[0]
        if not _OUR_URL.fullmatch(url):
            raise DamagedPayload(f"A payload points to {url:.300}, which is no place of swflet's.")
        if place + "/" != self._url:
            raise BadPayload(f"A payload lies at {url}. Set payloads={place!r} if you trust that place.")
        try:
            body: bytes = self._s3.get_object(**_location(url))["Body"].read(2 * most_bytes)
        except self._s3.exceptions.NoSuchKey:
            raise DamagedPayload(f"The payload at {url} does not exist.") from None
        return body


def _location(url: str) -> dict[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}
