"""Reads a run's events by id. Events never change, so they are cached, already in wire form."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import msgspec
from cachetools import FIFOCache

from chalicelib.engine.run import Run
from chalicelib.engine.views import event_member, history_event
from chalicelib.protocol.faults import UnknownResourceFault
from chalicelib.protocol.shapes import Event
from chalicelib.protocol.wire import encode
from chalicelib.store.copies import Copies
from chalicelib.store.keys import FIRST_POSITION, Position, log_key
from chalicelib.store.log_items import LogEntry, LogItems
from chalicelib.store.table import Span

_CACHE_BYTES = 24 * 1024 * 1024
_BYTES_PER_CACHE_ENTRY = 350
_LOOK_BEHIND = 3  # events; few items hold more than four


class History:
    """Reads events from the cache, or else from the log and from a rewound run's copy."""

    def __init__(self, items: LogItems, copies: Copies) -> None:
        self._items, self._copies = items, copies
        self._cache: FIFOCache[tuple[str, int], bytes] = FIFOCache(
            _CACHE_BYTES, getsizeof=lambda event: len(event) + _BYTES_PER_CACHE_ENTRY
        )

    def remember(self, entry: LogEntry) -> dict[tuple[str, int], bytes]:
        """Caches a log item's events, and returns them by run id and event id."""
        events = {}
        for segment in entry.segments:
            run_id = entry.run_id_of(segment)
            for event_id, event in enumerate(segment.events, segment.first_event_id):
                key = (run_id, event_id)
                events[key] = self._cache[key] = encode(history_event(event_id, segment.at, *event))
        return events

    def event(self, run: Run, event_id: int) -> Event:
        event = self._decoded(run, event_id)
        return event["eventType"], event[event_member(event["eventType"])]

    def attributes(self, run: Run, event_id: int) -> Any:
        return self.event(run, event_id)[1]

    def timestamp(self, run: Run, event_id: int) -> float:
        return float(self._decoded(run, event_id)["eventTimestamp"])

    def events(self, run: Run, ids: range) -> Iterator[bytes]:
        """Yields the events with these ids, as JSON. `ids` counts up or down by one."""
        for done, event_id in enumerate(ids):
            event = self._cache.get((run.run_id, event_id))
            if event is None:
                yield from self._read(run, ids[done:])
                return
            yield event

    def _decoded(self, run: Run, event_id: int) -> Any:
        return msgspec.json.decode(next(self.events(run, range(event_id, event_id + 1))))

    def _read(self, run: Run, ids: range) -> Iterator[bytes]:
        logged = ids[max(run.copied + 1 - ids[0], 0) :] if ids.step > 0 else ids[: max(ids[0] - run.copied, 0)]
        entries = self._entries(run, logged) if logged else iter(())
        events: dict[tuple[str, int], bytes] = {}
        for event_id in ids:
            while (run.run_id, event_id) not in events:
                if event_id <= run.copied and (copied := self._copies.around(run.run_id, event_id)):
                    events = {(run.run_id, copied_id): event for copied_id, event in copied.items()}
                    self._cache.update(events)
                elif event_id > run.copied and (entry := next(entries, None)):
                    events = self.remember(entry)
                else:
                    raise UnknownResourceFault.execution(run.workflow_id, run.run_id)
            yield events[run.run_id, event_id]

    def _entries(self, run: Run, ids: range) -> Iterator[LogEntry]:
        """Returns the log items that hold these events, in the order of `ids`.

        The item that holds an event is the last one placed at or before its id.
        """
        key, ordinal, descending = log_key(run.domain, run.workflow_id), run.ordinal, ids.step < 0
        lowest, highest = (Position(ordinal, event_id) for event_id in sorted((ids[0], ids[-1])))
        up_to_lowest = Span(key, Position(ordinal - 1, 1).key, lowest.last_key)
        holder = islice(self._items.read(up_to_lowest, descending=True, expect=1), 1)
        if lowest == highest:
            return holder
        # As a rule this takes in the holder of the lowest too, whose own query is then never sent.
        start = (
            FIRST_POSITION if lowest == Position(1, 1) else Position(ordinal, max(lowest.event_id - _LOOK_BEHIND, 1))
        )
        span = Span(key, start.key, highest.last_key)
        entries = self._items.read(span, descending=descending, expect=len(ids) + _LOOK_BEHIND)
        if descending:
            return chain(entries, holder)
        first = list(islice(entries, 1))
        return chain(() if first and first[0].key <= lowest.last_key else holder, first, entries)
