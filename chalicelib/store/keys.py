"""Keys. Names run to 256 characters of any script, more than a key can hold, so keys carry digests of them."""

from binascii import b2a_base64
from hashlib import blake2b
from typing import NamedTuple, Self

import msgspec

from chalicelib.engine.run import Domain

LOWEST, HIGHEST = "\x00", "\U0010ffff" * 2
LOG_PREFIX = "log#"


def digest(*parts: object) -> str:
    """Returns a short hash of the parts, for use in a key."""
    hashed = blake2b(msgspec.msgpack.encode(parts), digest_size=18).digest()
    return b2a_base64(hashed, newline=False).decode()


def sortable(number: int) -> str:
    """Returns the number as text that sorts in numerical order."""
    return f"{number:017d}"


def log_key(domain: Domain, workflow_id: str) -> str:
    """Returns the partition of a workflow id's log."""
    return LOG_PREFIX + digest(domain, workflow_id)


def run_key(run_id: str) -> str:
    """Returns the partition of a run's wake-up, heartbeats, receipts, overflow parts and copied events."""
    return f"run#{run_id}"


class Position(NamedTuple):
    """A log item's place: the run that was latest before it, and the id of that run's next event.

    The place follows from the state alone, so writers that saw the same state compete for one key. It also orders
    items by event id. An item that starts a run is the last one placed under the run before. An item without events
    leaves the next event's id as it was, so `revision` counts those.
    """

    ordinal: int
    event_id: int
    revision: int = 0

    @classmethod
    def parse(cls, key: str) -> Self:
        return cls(*map(int, key.split(".")))

    @classmethod
    def end_of(cls, ordinal: int) -> Self:
        """Returns a place after every item that is placed under this run."""
        return cls(ordinal, 99_999)

    @property
    def key(self) -> str:
        key = f"{self.ordinal:013d}.{self.event_id:05d}"
        return f"{key}.{self.revision:09d}" if self.revision else key

    @property
    def last_key(self) -> str:
        """A key after those of all the revisions at this event id."""
        return f"{self.ordinal:013d}.{self.event_id:05d}~"

    @property
    def key_before(self) -> str:
        """A key that no earlier place's is above."""
        ordinal, event_id, revision = self
        return Position(ordinal, event_id, revision - 1).key if revision else Position(ordinal, event_id - 1).last_key


FIRST_POSITION = Position(0, 1)
