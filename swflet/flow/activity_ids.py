"""The ids of the framework's activity tasks. They tell a worker what SWF's task does not: timeouts and the attempt.

In `7.1@600~30#2`, the part before `#` is shared by all attempts of one call, and gives the idempotency key. It is the
first command of the decision task at event 7, with a timeout of 600 s and a heartbeat timeout of 30 s. A `!` before the
`~` means that the activity sends its own heartbeats. In a rewound run, `=` and a key may come before the `@`.
"""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, NamedTuple

from swflet.swf.shapes import Json

_ID = re.compile(
    r"(?P<shared>.*?(=(?P<key>[0-9a-f]{32}))?(@(?P<timeout>[0-9]{1,9}))?(?P<own>!)?(~(?P<heartbeat>[0-9]{1,9}))?)#(?P<attempt>[0-9]{1,9})",
    re.DOTALL,
)


class ActivityId(NamedTuple):
    """An id's parts. One that another decider chose is all `shared`."""

    shared: str
    attempt: int = 1
    timeout: int = 0
    heartbeat_timeout: int = 0
    has_own_heartbeats: bool = False
    key: str = ""


def read_activity_id(text: str) -> ActivityId:
    """Returns the parts of an id."""
    if not (parts := _ID.fullmatch(text)):
        return ActivityId(text)
    numbers = (int(parts[name] or 0) for name in ("attempt", "timeout", "heartbeat"))
    return ActivityId(parts["shared"], *numbers, bool(parts["own"]), parts["key"] or "")  # type: ignore[call-arg,arg-type]


def call_id(shared: str) -> str:
    """Returns what identifies a call in its run, even if a later attempt has got another key."""
    return re.split("[=@!~]", shared)[0]


def timeout_hints(settings: Json, *, has_own_heartbeats: bool) -> str:
    """Returns the end of an id's shared part, for an activity that is scheduled with these members."""
    timeout, heartbeat = settings["startToCloseTimeout"], settings["heartbeatTimeout"]
    hints = "" if timeout == "NONE" else f"@{timeout}"
    return hints if heartbeat == "NONE" else f"{hints}{'!' * has_own_heartbeats}~{heartbeat}"


def key_text(run_id: str, id: ActivityId) -> str:
    """Returns what gives the idempotency key of a call that this run first scheduled."""
    return id.key or f"{run_id}\n{id.shared}"


def redone_key(text: str, rewinds: Iterable[Any], scheduled_ids: Iterable[int]) -> str:
    """Returns what gives a call's key after these rewinds. Each that redoes one of its attempts changes it."""
    for rewind in rewinds:
        if not set(rewind.redone).isdisjoint(scheduled_ids):
            text = f"{text}\n{rewind.run_id}\n{rewind.timestamp}"
    return text


def key_from(text: str) -> str:
    """Returns the idempotency key that this text gives. A key gives itself."""
    return sha256(text.encode()).hexdigest()[:32] if "\n" in text else text
