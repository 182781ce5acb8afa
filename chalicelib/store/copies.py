"""The events that a rewound run begins with, and the links from runs to their rewinds.

Both are written before the log item that starts the run, so that item alone commits the rewind, however long it is.
"""

import zlib
from collections.abc import Iterator, Sequence

from chalicelib.engine.rewind.steps import PastEvent
from chalicelib.engine.run import Run
from chalicelib.engine.views import history_event
from chalicelib.protocol.wire import encode
from chalicelib.store.keys import HIGHEST, log_key, run_key
from chalicelib.store.models import CopiedEvents, Item
from chalicelib.store.table import Span, Table
from chalicelib.store.wakeups import Wakeups

_COPY_PREFIX, _LINK_PREFIX = "copy#", "rewound#"
_ITEM_BYTES = 128_000  # before compression


class Copies:
    """Reads and writes copied events. An item's key holds the id of its last event."""

    def __init__(self, table: Table, wakeups: Wakeups) -> None:
        self._table, self._wakeups = table, wakeups

    def write(self, run: Run, events: Sequence[PastEvent]) -> None:
        """Stores the first events of a rewound run that is about to start, and links its source to it."""
        assert run.rewound_from
        self._wakeups.cover_early_items(log_key(run.domain, run.workflow_id), run.run_id)
        for last_id, lines in _in_shares(events):
            self._table.put(CopiedEvents(run_key(run.run_id), _key(last_id), body=zlib.compress(b"\n".join(lines), 1)))
        self._table.put(Item(run_key(run.rewound_from), _LINK_PREFIX + run.run_id))

    def around(self, run_id: str, event_id: int) -> dict[int, bytes]:
        """Returns this event and its neighbours as JSON, by id. Returns nothing if it has been purged."""
        item = self._table.first(CopiedEvents, Span(run_key(run_id), _key(event_id), _COPY_PREFIX + HIGHEST))
        if item is None:
            return {}
        lines = zlib.decompress(item.body).split(b"\n")
        first_id = int(item.sk.removeprefix(_COPY_PREFIX)) - len(lines) + 1
        return dict(enumerate(lines, first_id)) if first_id <= event_id else {}

    def attempted_rewinds(self, run_id: str) -> list[str]:
        """Returns the run ids that rewinds of this run have had, whether or not they were committed."""
        links = self._table.query(Item, Span(run_key(run_id), _LINK_PREFIX, _LINK_PREFIX + HIGHEST))
        return [link.sk.removeprefix(_LINK_PREFIX) for link in links]


def _key(event_id: int) -> str:
    return f"{_COPY_PREFIX}{event_id:05d}"


def _in_shares(events: Sequence[PastEvent]) -> Iterator[tuple[int, list[bytes]]]:
    """Yields the encoded events that go into each item, after the id of the last."""
    lines, size = list[bytes](), 0
    for event in events:
        line = encode(history_event(*event))
        if lines and size + len(line) > _ITEM_BYTES:
            yield event.id - 1, lines
            lines, size = [], 0
        lines.append(line)
        size += len(line)
    yield events[-1].id, lines
