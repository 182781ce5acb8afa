"""The append-only log that all runs of one workflow id share.

A change is one conditional put of the next item. That put is the only thing that makes a task's claim exclusive or
an open workflow id unique. A warm function decides from its cached tail without reading; if the put loses, it reads
what it missed and decides again.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple, TypeVar

import msgspec
from cachetools import LRUCache

from chalicelib.engine.change import Change
from chalicelib.engine.fold import begin_change, fold, fold_note
from chalicelib.engine.notes import Action
from chalicelib.engine.run import MINUTE, Run, ordinal_of
from chalicelib.platform import Clock
from chalicelib.protocol.faults import Fault
from chalicelib.store.history import History
from chalicelib.store.keys import FIRST_POSITION, Position
from chalicelib.store.log_items import LogEntry, LogItems, Segment
from chalicelib.store.models import LogItem
from chalicelib.store.retries import Retries
from chalicelib.store.table import Check, Put, Span

T = TypeVar("T")

CACHE_LIFETIME = 5 * MINUTE
_FIRST_READ_ITEMS = 8
_CHECKPOINT_EVERY_BYTES = 16_384
_CHECKPOINT_BYTES_PER_STATE_ENTRY = 100
_watched: ContextVar[dict[str, Run]] = ContextVar("watched")


class Tail(NamedTuple):
    """What is known of a log's end: its latest run, its last item, and how far back the last checkpoint is."""

    run: Run | None = None
    last_key: str = ""
    bytes_since_checkpoint: int = 0
    seen_at: int = 0
    items_since_checkpoint: int = 0

    @property
    def next_position(self) -> Position:
        run = self.run
        return Position(run.ordinal, run.last_event_id + 1, run.revision) if run else FIRST_POSITION


class Draft(NamedTuple):
    """A change to a log that is not stored yet, and the tail that it rests on."""

    key: str
    tail: Tail
    change: Change

    @property
    def needs_check(self) -> bool:
        """Whether the tail has expired. A purge may then empty the log, and another start win the first position."""
        return self.tail.run is not None and self.tail.run.has_expired(self.change.now)


class Log:
    """Reads runs from their logs and appends changes, with a cache of each log's tail."""

    def __init__(self, items: LogItems, history: History, clock: Clock, retries: Retries) -> None:
        self._items, self._history, self._clock, self._retries = items, history, clock, retries
        self._tails: LRUCache[str, Tail] = LRUCache(50_000, getsizeof=lambda tail: 10 + _state_size(tail.run))

    def latest(self, key: str) -> Run | None:
        """Returns the workflow id's latest run, up to date."""
        return self._catch_up(key, self._cached(key)).run

    def run(self, key: str, run_id: str) -> Run | None:
        """Returns the run with this id, expired or not, unless it has been purged."""
        latest, ordinal = self.latest(key), ordinal_of(run_id)
        run = self.earlier(key, ordinal) if latest and ordinal < latest.ordinal else latest
        return run if run and run.run_id == run_id else None

    def recall(self, key: str, run_id: str) -> Run | None:
        """Like `run`, but the result may be out of date. Use it for what never changes, such as the secret."""
        cached = self.last_seen(key)
        return cached if cached and cached.run_id == run_id else self.run(key, run_id)

    def last_seen(self, key: str) -> Run | None:
        """Returns the latest run as it is cached, without reading the table."""
        return self._cached(key).run

    def earlier(self, key: str, ordinal: int) -> Run | None:
        """Returns the run with this ordinal, which must be one that another has followed."""
        if ordinal < 1:
            return None
        span = Span(key, Position(ordinal, 1).key, Position.end_of(ordinal).key)
        # Its closing item is the last one placed under it, or the one before a new start.
        closes = (
            entry.segments[0].checkpoint for entry in islice(self._items.read(span, descending=True, expect=2), 2)
        )
        return next((run for run in closes if run and run.ordinal == ordinal), None)

    def last_of_chain(self, key: str, latest: Run | None, first_run_id: str) -> Run | None:
        """Returns the last run that continues this first run or is a rewind of it, unless that has been purged."""
        run, wanted = latest, ordinal_of(first_run_id)
        while run and run.first_run_id != first_run_id:
            began = ordinal_of(run.first_run_id)
            run = self.earlier(key, (began if wanted < began <= run.ordinal else run.ordinal) - 1)
        return run

    def change(self, key: str, decide: Callable[[Change], T], also: Callable[[T], Put] | None = None) -> T:
        """Stores what `decide` records, together with `also`'s item. `decide` may be called more than once."""
        tail = self._cached(key)
        confirmed = tail.run is None
        if confirmed:
            tail = self._catch_up(key, tail)
        tried: dict[str, T] = {}
        contested: Position | None = None
        for attempt in self._retries.attempts():
            if contested:
                tail, confirmed = self._catch_up(key, tail), True
                # A put that the SDK retried can lose to its own success.
                if (winner := self._items.attempt_at(key, contested)) in tried:
                    return tried[winner]
            change, result, tail = self._decide(key, tail, confirmed, decide)
            if not change.steps:
                return result
            tried[attempt], contested = result, tail.next_position
            if self.commit([Draft(key, tail, change)], attempt, [also(result)] if also else []):
                return result
        raise AssertionError("attempts() ends by raising")

    def draft(self, key: str) -> Draft:
        """Begins a change to the log as it is now, for `commit`."""
        tail = self._catch_up(key, self._cached(key))
        return Draft(key, tail, Change(tail.run, self._clock.now()))

    def commit(self, drafts: Sequence[Draft], attempt: str, also: Sequence[Put]) -> bool:
        """Writes each change as its log's next item, all or none. Returns False if another writer got there first."""
        now = self._clock.now()
        prepared = [self._prepare(draft, attempt, len(drafts)) for draft in drafts]
        checks = [
            Check(draft.key, draft.tail.last_key, LogItem.owner == draft.tail.run.run_id)
            for draft in drafts
            if draft.tail.run and draft.needs_check
        ]
        if not self._items.write([put for put, _ in prepared], [*also, *checks]):
            return False
        for (key, tail, change), (_, entry) in zip(drafts, prepared, strict=True):
            last = entry.segments[-1]
            self._history.remember(entry)
            unsaved = 0 if last.checkpoint else tail.bytes_since_checkpoint + entry.size
            self._tails[key] = Tail(change.run, entry.key, unsaved, now, last.items_back)
            _watched.get({})[key] = change.run
        return True

    @contextmanager
    def watching(self) -> Iterator[dict[str, Run]]:
        """Gathers the logs that are changed inside, each with its run afterwards."""
        changed: dict[str, Run] = {}
        outer = _watched.set(changed)
        try:
            yield changed
        finally:
            _watched.reset(outer)

    def _decide(self, key: str, tail: Tail, confirmed: bool, decide: Callable[[Change], T]) -> tuple[Change, T, Tail]:
        """Calls `decide` on the tail, and returns the change, the result and the tail that they rest on.

        Only an append proves a cached tail fresh, so a refusal or a no-op is checked against the table.
        """
        change = Change(tail.run, self._clock.now())
        try:
            result = decide(change)
        except Fault:
            if confirmed or (fresh := self._catch_up(key, tail)).run is tail.run:
                raise
        else:
            if change.steps or confirmed or (fresh := self._catch_up(key, tail)).run is tail.run:
                return change, result, tail
        return self._decide(key, fresh, True, decide)

    def _prepare(self, draft: Draft, attempt: str, one_of: int) -> tuple[Put, LogEntry]:
        """Returns the write of a change's item, and that item as it will be read."""
        (key, tail, change), run = draft, draft.change.run
        is_new = tail.run is None or tail.run.run_id != run.run_id
        # In proportion to the state, so that checkpoints never outweigh the events between them.
        checkpoint_every = _CHECKPOINT_EVERY_BYTES + _state_size(run) * _CHECKPOINT_BYTES_PER_STATE_ENTRY
        checkpoint = is_new or not run.is_open or tail.bytes_since_checkpoint >= checkpoint_every
        items_back = 0 if checkpoint else tail.items_since_checkpoint + 1
        segments = [
            Segment(step.run.changed, change.now, step.events, step.run if checkpoint else None, items_back, step.notes)
            for step in change.steps
        ]
        item = LogItem(sk=tail.next_position.key, owner=run.run_id, attempt=attempt)
        if any(isinstance(note, Action) for step in change.steps for note in step.notes):
            item.has_action = True
        body = msgspec.msgpack.encode(segments)
        return self._items.prepare(key, item, body, one_of), LogEntry(item.sk, item.owner, attempt, segments, len(body))

    def _cached(self, key: str) -> Tail:
        tail = self._tails.get(key)
        return tail if tail and self._can_build_on(tail) else Tail()

    def _can_build_on(self, tail: Tail) -> bool:
        """Whether a cached tail is safe from the purge.

        Purging leaves holes. It waits far longer than a cache lives, and touches only expired runs.
        """
        now = self._clock.now()
        return tail.run is not None and now - tail.seen_at < CACHE_LIFETIME and not tail.run.has_expired(now)

    def _catch_up(self, key: str, known: Tail) -> Tail:
        """Reads back from the newest item, as far as what is known or the nearest checkpoint."""
        known, seen_at = known if self._can_build_on(known) else Tail(), self._clock.now()
        missed: list[LogEntry] = []
        for entry in self._newest_first(Span(key, known.next_position.key)):
            missed.append(entry)
            if entry.segments[-1].checkpoint:
                break
        run, last_key, unsaved = known.run, known.last_key, known.bytes_since_checkpoint
        if run and missed:
            run = run.copy()
        for entry in reversed(missed):
            segment, last_key = entry.segments[-1], entry.key
            self._history.remember(entry)
            if segment.checkpoint:
                run, unsaved = segment.checkpoint, 0
            else:
                assert run
                _fold_segment(run, segment)
                unsaved += entry.size
        items_back = missed[0].segments[-1].items_back if missed else known.items_since_checkpoint
        tail = self._tails[key] = Tail(run, last_key, unsaved, seen_at, items_back)
        return tail

    def _newest_first(self, span: Span) -> Iterator[LogEntry]:
        """Yields items from the end: a few, and then as many as the last of those says there are to the checkpoint."""
        entries = self._items.read(span, descending=True, expect=_FIRST_READ_ITEMS)
        for number, entry in enumerate(entries, 1):
            yield entry
            if number == _FIRST_READ_ITEMS and (items_back := entry.segments[-1].items_back):
                earlier = span._replace(high=Position.parse(entry.key).key_before)
                yield from self._items.read(earlier, descending=True, expect=items_back)
                return


def _fold_segment(run: Run, segment: Segment) -> None:
    assert segment.first_event_id == run.last_event_id + 1
    begin_change(run, segment.at)
    for event in segment.events:
        fold(run, *event)
    for note in segment.notes:
        fold_note(run, note)


def _state_size(run: Run | None) -> int:
    if run is None:
        return 0
    tasks = len(run.activities) + len(run.lambdas) + len(run.withdrawn)
    return tasks + len(run.timers) + len(run.children) + len(run.outbox)
