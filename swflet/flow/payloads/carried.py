"""What one run hands to the next in its input, on continue-as-new.

Only a decider can continue a run, so in any other run an input of this form is an ordinary value. The exception is a
run whose first decision has format 1, which was resumed with such an input, and with results in it.
"""

from contextlib import suppress
from hashlib import sha256

import msgspec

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
    """Returns the next run's input. It is the plain one, unless there is more to carry or that could be mistaken."""
    is_plain = not (carried.signals or carried.seed or carried.results or (carried.input or "").startswith(_PREFIX))
    return carried.input if is_plain else msgspec.json.encode(carried).decode()


def unwrap(text: str | None) -> Carried:
    """Returns what a continued run's input carries."""
    if text and text.startswith(_PREFIX):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(text, type=Carried)
    return Carried(1, text)
