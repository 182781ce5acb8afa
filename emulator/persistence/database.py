"""Keeps records, each with a kind and a key, in one SQLite file. No record's form depends on moto or on Python."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from enum import StrEnum
from pathlib import Path
from zlib import crc32

FORMAT = 2
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE swflet (format INTEGER NOT NULL);
    INSERT INTO swflet VALUES ({FORMAT});
    CREATE TABLE records (
        kind TEXT NOT NULL, key TEXT NOT NULL, checksum INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (kind, key)
    );
"""
_SETTINGS = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; -- on macOS, a plain fsync leaves the data in the drive's cache
    PRAGMA secure_delete = FAST;
    PRAGMA journal_size_limit = 4194304;
"""
_PUT = """
    INSERT INTO records VALUES (?, ?, ?, ?)
    ON CONFLICT (kind, key) DO UPDATE SET checksum = excluded.checksum, value = excluded.value
"""


class Kind(StrEnum):
    """What a record holds. The values are stored, so they never change."""

    ITEM = "item"
    STREAM_RECORD = "stream-record"
    MESSAGE = "message"
    JOB = "job"
    SECRET = "secret"
    SPACE_PROBE = "ballast"  # written and deleted again, to find out whether the disk has room
    BUCKET = "bucket"
    OBJECT = "object"
    CONTENT = "content"
    POLICY = "policy"
    USER = "user"
    GROUP = "group"
    ROLE = "role"
    INSTANCE_PROFILE = "instance-profile"
    SESSION = "session"


Changes = dict[tuple[Kind, str], bytes | None]  # None deletes


class CannotStore(Exception):
    """A write failed, and nothing of it was kept. The message is meant for the client."""


class Database:
    """An open data file. Any thread may use it."""

    def __init__(self, file: Path) -> None:
        self._folder = file.parent
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False, timeout=0)
        self._connection.executescript(_SETTINGS)
        # Older records are read as they are. This keeps an older swflet away from those that will be written now.
        self._connection.execute("UPDATE swflet SET format = ?1 WHERE format < ?1", (FORMAT,))

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def get(self, kind: Kind, key: str) -> bytes | None:
        """Returns a record's value, or None if there is no such record."""
        with self._lock:
            rows = self._connection.execute("SELECT value FROM records WHERE kind = ? AND key = ?", (kind, key))
            return next((value for (value,) in rows.fetchall()), None)

    def read(self, kind: Kind) -> Iterator[tuple[str, bytes]]:
        """Yields the key and value of each record of a kind, oldest first."""
        query = (
            "SELECT key, value FROM records WHERE rowid IN (SELECT rowid FROM records WHERE kind = ?) ORDER BY rowid"
        )
        with self._lock:
            yield from self._connection.execute(query, (kind,))

    def without_unchanged(self, changes: Changes) -> Changes:
        """Returns only those changes that differ from what is stored."""
        return {place: value for place, value in changes.items() if value != self.get(*place)}

    def write(self, changes: Changes) -> None:
        """Applies all the changes, and returns once they are on the disk. Raises CannotStore if it applied none."""
        deletes = [place for place, value in changes.items() if value is None]
        puts = [
            (kind, key, _checksum(key, value), value) for (kind, key), value in changes.items() if value is not None
        ]
        try:
            with self._lock, self._connection:  # which commits, or else rolls back
                self._connection.execute("BEGIN")
                self._connection.executemany("DELETE FROM records WHERE kind = ? AND key = ?", deletes)
                self._connection.executemany(_PUT, puts)
        except (sqlite3.Error, OverflowError) as error:
            raise CannotStore(
                f"swflet cannot write to its data folder {self._folder}: {error}. "
                "If its disk is full, make room; then try again."
            ) from error

    def has_room_for(self, size: int) -> bool:
        """Returns whether this many bytes can be written, by trying it."""
        with self._lock:
            with suppress(sqlite3.Error):  # the write-ahead log holds room that can be had back
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            try:
                self.write({(Kind.SPACE_PROBE, ""): bytes(size)})
                self.write({(Kind.SPACE_PROBE, ""): None})
            except CannotStore:
                return False
            return True


def create(file: Path) -> None:
    """Creates the tables in an empty file."""
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.executescript(_SCHEMA)


def find_problem(file: Path) -> str | None:
    """Returns why the file must not be served, or None if it is sound. It does not change a byte of it."""
    # An ordinary connection would leave files of its own behind, and fold a crashed server's log into the file.
    options = "mode=ro&vfs=unix-none" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?{options}", uri=True)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'swflet'").fetchall():
                return f"is not swflet's, or is damaged: {file.name} has no format version. Choose another --data."
            (found,) = connection.execute("SELECT max(format) FROM swflet").fetchone()
            if found > FORMAT:
                return f"has format {found}, and this swflet reads up to {FORMAT}. Upgrade swflet."
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            rows = connection.execute("SELECT kind, key, checksum, value FROM records")
            damage = _first_altered_record(rows) if verdict == "ok" else verdict
    except (sqlite3.Error, TypeError, AttributeError) as error:
        damage = str(error)
    return damage and f"is damaged: {damage}. Restore it from a copy, or choose another --data."


def _first_altered_record(rows: Iterable[tuple[str, str, int, bytes]]) -> str | None:
    kinds = set(Kind)
    for kind, key, checksum, value in rows:
        if kind not in kinds or checksum != _checksum(key, value):
            return f"the {kind} record {key!r} is not as it was written"
    return None


def _checksum(key: str, value: bytes) -> int:
    """Returns a record's checksum. SQLite checks its own structure, but not what rows hold."""
    return crc32(value, crc32(key.encode()))
