"""What a log holds besides events: facts about a run for which SWF's histories have no place.

These records are stored by position. Add fields at the end, with a default.
"""

from typing import Literal

from msgspec import Struct

ActionName = Literal["START", "SIGNAL", "CANCEL", "TERMINATE", "PAUSE", "UNPAUSE", "REWIND"]


class Action(Struct, frozen=True, array_like=True, tag=1):
    """Something that a caller did to the run. `event_id` is 0 if it recorded no event."""

    name: ActionName
    caller: str | None
    reason: str | None
    event_id: int = 0


class Leased(Struct, frozen=True, array_like=True, tag=2):
    """A started activity times out unless its worker renews it this often."""

    scheduled_id: int
    seconds: int


class Reclaimed(Struct, frozen=True, array_like=True, tag=3):
    """A task that a rewind opened again has been handed out. Its `...Started` event is in the copied history."""

    scheduled_id: int


Note = Action | Leased | Reclaimed
