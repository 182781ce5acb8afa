"""Gathers what changes in the table, its stream and its queues, and commits it for many calls at once.

A commit runs on the event loop, between calls. So the file always holds a state that memory once had.
"""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from emulator.persistence.database import CannotStore, Changes, Database, Kind

T = TypeVar("T")
Key = str | tuple[str, str]  # a pair is stored as its JSON

# A parked poll needs this many turns of the loop to claim a new task, and then shares the commit that made the task.
_TURNS_BEFORE_COMMIT = 3


class Journal:
    """The journal's interface, and the journal of --in-memory, which keeps nothing."""

    has_pending = False
    failure: str | None = None

    def read(self, kind: Kind, form: type[T]) -> Iterator[T]:
        """Yields each stored value of a kind, decoded as the given type."""
        return iter(())

    def note(self, kind: Kind, key: Key, value: object | None) -> None:
        """Adds a value to the next commit. None deletes the record."""

    async def committed(self) -> None:
        """Returns when all that was noted is on the disk. Raises CannotStore if it never will be."""

    def commit(self) -> None:
        """Writes what was noted now, without waiting for other calls to join."""


class DiskJournal(Journal):
    """Commits to the database. After one failure it takes no more, because memory is then ahead of the disk."""

    def __init__(self, database: Database, on_failure: Callable[[str, int], None]) -> None:
        """Starts a journal that tells `on_failure` a failure's cause, and how many bytes were to be written."""
        self._database, self._on_failure = database, on_failure
        self._pending: dict[tuple[Kind, Key], Any] = {}
        self._waiters: list[asyncio.Future[str | None]] = []

    def read(self, kind: Kind, form: type[T]) -> Iterator[T]:
        decode = msgspec.json.Decoder(form).decode
        return (decode(value) for _, value in self._database.read(kind))

    def note(self, kind: Kind, key: Key, value: object | None) -> None:
        if self.failure:
            return
        self._pending[kind, key] = value
        if not self.has_pending:
            self.has_pending = True
            self._commit_after(_TURNS_BEFORE_COMMIT)

    async def committed(self) -> None:
        failure = self.failure
        if self.has_pending:
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            failure = await waiter  # its own commit's, whatever has happened since
        if failure:
            raise CannotStore(failure)

    def commit(self) -> None:
        if not self.has_pending:
            return
        encode = msgspec.json.encode
        changes: Changes = {
            (kind, key if isinstance(key, str) else encode(key).decode()): None if value is None else encode(value)
            for (kind, key), value in self._pending.items()
        }
        waiters, self._waiters, self._pending, self.has_pending = self._waiters, [], {}, False
        try:
            self._database.write(changes)
        except CannotStore as error:
            self.failure = str(error)
            self._on_failure(self.failure, sum(len(value or b"") for value in changes.values()))
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(self.failure)

    def _commit_after(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._commit_after, turns - 1)
        else:
            self.commit()
