"""The ids of the framework's activity tasks. They tell a worker what SWF's task does not: timeouts and the attempt.

In `7.1@600~30#2`, the part before `#` is shared by all attempts of one call, and gives the idempotency key. It is the
first command of the decision task at event 7, with a timeout of 600 s and a heartbeat timeout of 30 s. A `!` before the
`~` means that the activity sends its own heartbeats.
"""

import re
from typing import NamedTuple

from swflet.swf.shapes import Json

_ID = re.compile(
    r"(?P<shared>.*?(@(?P<timeout>[0-9]{1,9}))?(?P<own>!)?(~(?P<heartbeat>[0-9]{1,9}))?)#(?P<attempt>[0-9]{1,9})",
    re.DOTALL,
)


class ActivityId(NamedTuple):
    """An id's parts. One that another decider chose is all `shared`."""

    shared: str
    attempt: int = 1
    timeout: int = 0
    heartbeat_timeout: int = 0
    has_own_heartbeats: bool = False


def read_activity_id(text: str) -> ActivityId:
    """Returns the parts of an id."""
    if not (parts := _ID.fullmatch(text)):
        return ActivityId(text)
    numbers = (int(parts[name] or 0) for name in ("attempt", "timeout", "heartbeat"))
    return ActivityId(parts["shared"], *numbers, bool(parts["own"]))  # type: ignore[call-arg,arg-type]


def timeout_hints(settings: Json, *, has_own_heartbeats: bool) -> str:
    """Returns the end of an id's shared part, for an activity that is scheduled with these members."""
    timeout, heartbeat = settings["startToCloseTimeout"], settings["heartbeatTimeout"]
    hints = "" if timeout == "NONE" else f"@{timeout}"
    return hints if heartbeat == "NONE" else f"{hints}{'!' * has_own_heartbeats}~{heartbeat}"
