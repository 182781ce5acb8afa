"""Keeps issued keys on disk between runs of `swflet credentials`. Any trouble with the disk is only a miss."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from swflet.access.endpoint import Endpoint
from swflet.access.files import write_atomically
from swflet.access.keys import Keys

# From 15 minutes before expiry botocore asks for new keys at every request, until it gets some.
RENEWAL_MARGIN_SECONDS = 20 * 60
_KEY_LIFETIME_SECONDS = 3_600


class KeyCache:
    """One endpoint's cached keys. `source` is any text that differs between identities, and only its hash is stored."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._prefix = _digest(endpoint.url)

    def get(self, source: str) -> Keys | None:
        """Returns the identity's keys, unless they are missing or near their expiry."""
        with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
            keys = msgspec.json.decode(self._file(source).read_bytes(), type=Keys)
            if keys.expiration - time.time() > RENEWAL_MARGIN_SECONDS:
                return keys
        return None

    def put(self, source: str, keys: Keys) -> None:
        """Stores the identity's keys, and deletes any that have expired."""
        with suppress(OSError):
            file = self._file(source)
            write_atomically(file, msgspec.json.encode(keys))
            for other in file.parent.iterdir():
                if time.time() - other.stat().st_mtime > _KEY_LIFETIME_SECONDS:
                    other.unlink()

    def clear(self) -> None:
        """Forgets this endpoint's keys, of every identity."""
        with suppress(OSError):
            for file in _private_folder().glob(f"{self._prefix}-*"):
                file.unlink(missing_ok=True)

    def _file(self, source: str) -> Path:
        return _private_folder() / f"{self._prefix}-{_digest(source)}.json"


def _private_folder() -> Path:
    """Returns the cache's folder, which only this user can read. Raises OSError if there can be none."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "swflet" / "credentials"
    except RuntimeError as error:
        raise FileNotFoundError("no home folder") from error
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    if status.st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
