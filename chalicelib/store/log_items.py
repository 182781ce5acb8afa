"""How a change is written as one log item, however large it is."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from chalicelib.engine.notes import Note
from chalicelib.engine.run import Run
from chalicelib.protocol.shapes import Event
from chalicelib.store.keys import Position, run_key
from chalicelib.store.models import LogItem, OverflowPart
from chalicelib.store.table import ABSENT, Check, Put, Span, Table
from chalicelib.store.wakeups import Wakeups

_COMPRESS_ABOVE = 850  # with its keys, such an item would pass one write unit
_PART_BYTES = 350_000
_TRANSACTION_BYTES = 3_500_000  # of DynamoDB's 4 MB


class Segment(msgspec.Struct, array_like=True, frozen=True):
    """One run's share of a change. With a `checkpoint`, the run after it, no earlier item is needed."""

    first_event_id: int
    at: int
    events: list[Event]
    checkpoint: Run | None = None
    items_back: int = 0  # to the nearest checkpoint, so that a cold function can ask for just those
    notes: list[Note] = []


class LogEntry(NamedTuple):
    """A log item, decoded."""

    key: str
    owner: str
    attempt: str
    segments: list[Segment]
    size: int

    def run_id_of(self, segment: Segment) -> str:
        return segment.checkpoint.run_id if segment.checkpoint else self.owner


_decode = msgspec.msgpack.Decoder(list[Segment]).decode


class LogItems:
    """Encodes, writes and reads log items."""

    def __init__(self, table: Table, wakeups: Wakeups) -> None:
        self._table, self._wakeups = table, wakeups

    def prepare(self, log_key: str, item: LogItem, body: bytes, one_of: int) -> Put:
        """Returns the write of an item, which fails if its place is taken. It shares a transaction with `one_of` items.

        Overflow parts go first, under the attempt's own key, so the head item alone commits the change.
        """
        if len(body) > _COMPRESS_ABOVE:
            body, item.compressed = zlib.compress(body, 1), True
        head_bytes = min(_PART_BYTES, _TRANSACTION_BYTES // one_of)
        item.pk, item.body = log_key, body[:head_bytes]
        if len(body) > head_bytes:
            self._wakeups.cover_early_items(log_key, item.owner)
        for number, offset in enumerate(range(head_bytes, len(body), _PART_BYTES), 1):
            part = OverflowPart(run_key(item.owner), _part_key(item, number), body=body[offset : offset + _PART_BYTES])
            self._table.put(part)
            item.parts = number
        return Put(item, ABSENT)

    def write(self, heads: Sequence[Put], also: Sequence[Put | Check]) -> bool:
        """Writes the items together with `also` or, if a condition fails, nothing."""
        return self._table.transact([*heads, *also]) if also or len(heads) > 1 else self._table.put(*heads[0])

    def read(self, span: Span, *, descending: bool = False, expect: int) -> Iterator[LogEntry]:
        """Yields the span's items, joined with their overflow parts and decoded."""
        for item in self._table.query(LogItem, span, descending=descending, expect=expect):
            body = item.body
            if item.parts:
                part_keys = Span(run_key(item.owner), _part_key(item, 1), _part_key(item, item.parts))
                parts = [part.body for part in self._table.query(OverflowPart, part_keys)]
                if len(parts) < item.parts and self.attempt_at(item.pk, Position.parse(item.sk)) != item.attempt:
                    # Purged since it was read. Later runs may have come too, so the log must not pass for empty.
                    yield from self.read(span, descending=descending, expect=expect)
                    return
                body += b"".join(parts)
            if item.compressed:
                body = zlib.decompress(body)
            yield LogEntry(item.sk, item.owner, item.attempt, _decode(body), len(body))

    def attempt_at(self, log_key: str, position: Position) -> str | None:
        """Returns the id of the attempt that wrote the item at this place, if there is one."""
        item = self._table.get(LogItem, log_key, position.key)
        return item.attempt if item else None

    def oldest(self, log_key: str) -> Iterator[LogItem]:
        return self._table.query(LogItem, Span(log_key), expect=32)

    def delete(self, item: LogItem) -> None:
        # Once a log is purged its keys are used again, and a slow purge must not take the new items.
        self._table.delete(item.pk, item.sk, LogItem.owner == item.owner)


def _part_key(item: LogItem, number: int) -> str:
    return f"part#{item.attempt}#{number:03d}"
