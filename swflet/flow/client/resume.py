"""Reads from a closed run's history what a new run need not do again."""

from collections.abc import Sequence

from swflet.flow.markers import LOCAL_MARKER
from swflet.flow.options import RUN_SETTINGS
from swflet.flow.payloads import values
from swflet.flow.payloads.carried import Carried, call_key, place_of, unwrap
from swflet.flow.payloads.packing import Payloads
from swflet.swf.events import (
    callee_name,
    label_of,
    members_of,
    opener_id,
)
from swflet.swf.shapes import Event

RESUMABLE = {f"WorkflowExecution{how}" for how in ("Failed", "TimedOut", "Terminated", "Canceled")}
KEPT_SETTINGS = {"workflowType", *RUN_SETTINGS}
_SUCCESSES = ("ActivityTaskCompleted", "LambdaFunctionCompleted", "ChildWorkflowExecutionCompleted")
_NAME_DIGITS = 8  # a call's key begins with a digest of the name alone


async def salvage(events: list[Event], run_id: str, payloads: Payloads, redo: Sequence[str]) -> Carried:
    """Returns the input, signals and results that a new run inherits, less the results of the calls in `redo`."""

    async def text_of(event: Event, member: str) -> str | None:
        text: str | None = members_of(event).get(member)
        return text and await payloads.unpack(text)

    inherited = unwrap(await text_of(events[0], "input"))
    signals, succeeded = list(inherited.signals), dict[int, tuple[str, str | None]]()
    for event in events:
        if event.type == "WorkflowExecutionSignaled":
            signals.append((event.attributes["signalName"], await text_of(event, "input")))
        elif event.type in _SUCCESSES:
            issue = events[opener_id(event) - 1]
            place = place_of(members_of(issue), members_of(events[0])["taskList"]["name"], run_id)
            key = call_key(callee_name(members_of(issue)), await text_of(issue, "input"), place)
            succeeded[issue.id] = key, await text_of(event, "result")
        elif event.type == "MarkerRecorded" and label_of(event) == LOCAL_MARKER:
            outcome = values.decode(await text_of(event, "details"))
            if "reason" not in outcome:
                succeeded[event.id] = outcome.get("key") or outcome["id"].partition(".")[0], outcome.get("result")

    # The old run made a call only once it had used up the inherited results for it, so those come first.
    results = {key: list(texts) for key, texts in inherited.results.items()}
    for _, (key, text) in sorted(succeeded.items()):
        results.setdefault(key, []).append(text)
    redone = tuple(call_key(name, None)[:_NAME_DIGITS] for name in redo)
    kept = {key: texts for key, texts in results.items() if not key.startswith(redone)}
    return Carried(1, inherited.input, signals, inherited.seed or run_id, kept)
