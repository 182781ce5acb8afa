"""Keeps a worker that knows only format 1 away from a run that it would replay wrongly.

Such a worker reads no format, and pairs calls with events by their order. Where format 2 has changed that order, one
call would get another's result. The only thing that it refuses is a local activity which the code did not ask for. So
the first decision that departs from format 1 records one. The old worker then sticks, and a newer one takes over.
"""

from swflet.flow.markers import LOCAL_MARKER
from swflet.flow.runtime.continuation import HOLD_NOTE
from swflet.flow.runtime.run_state import RunState
from swflet.swf.events import label_of, members_of
from swflet.swf.shapes import Event

FENCE = '{"name":"swflet.upgrade","reason":"Only a worker that knows format 2 can replay this run"}'


def is_fence(event: Event) -> bool:
    """Returns whether this is the marker, which stands for no activity."""
    return label_of(event) == LOCAL_MARKER and members_of(event).get("details") == FENCE


def departs_from_format_1(state: RunState) -> bool:
    """Returns whether the run's code has done anything, or in any order, that it would not under format 1."""
    has_held = any(note.startswith(HOLD_NOTE) for note in state.notes)
    return has_held or state.has_new_calls or state.loop.has_reordered or state.timers.has_reordered
