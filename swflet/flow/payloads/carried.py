"""What one run hands to the next, in its input: on continue-as-new, and when a failed run is resumed."""

from hashlib import sha256

import msgspec

from swflet.flow.payloads import values
from swflet.swf.shapes import Json

_PREFIX = '{"$carried":'


class Carried(msgspec.Struct, omit_defaults=True):
    version: int = msgspec.field(name="$carried")
    input: str | None = None
    signals: list[tuple[str, str | None]] = []  # names and inputs
    seed: str = ""
    results: dict[str, list[str | None]] = {}  # of the calls that succeeded, by `call_key`


def call_key(name: str, text: str | None, place: str = "") -> str:
    """`name` is the activity's, child's or Lambda function's, `text` its unpacked input, and `place` its `place_of`."""
    # The name has a digest of its own, so that a resumption can leave out inherited results by name.
    return sha256(name.encode()).hexdigest()[:8] + sha256(f"{name}{place}\n{text or ''}".encode()).hexdigest()[:24]


def place_of(attributes: Json, own_task_list: str, run_id: str) -> str:
    """The same call on another host's task list, or under another chosen workflow id, is other work."""
    task_list, child = attributes.get("taskList", {}).get("name", own_task_list), attributes.get("workflowId", "")
    place = "" if task_list == own_task_list else f"|{task_list}"
    return f"{place}/{child}" if child and not child.startswith(child_id_prefix(run_id)) else place


def child_id_prefix(run_id: str) -> str:
    return sha256(run_id.encode()).hexdigest()[:20] + "-"


def wrap(carried: Carried) -> str | None:
    return values.encode(carried) if carried.signals or carried.seed or carried.results else carried.input


def unwrap(text: str | None) -> Carried:
    carried: Carried = values.decode(text, Carried) if text and text.startswith(_PREFIX) else Carried(1, text)
    return carried
