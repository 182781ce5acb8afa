"""Recognises a call that the workflow had already made after the cut, before its run was rewound."""

from collections.abc import Callable

from swflet.flow.authoring.issuing import step
from swflet.flow.payloads.carried import call_key
from swflet.flow.runtime.commands import Meaning
from swflet.flow.runtime.rewinds import PAST_CALL_NOTE, PastCall
from swflet.flow.runtime.run_state import current


async def past_call(
    name: str,
    place: str,
    text: str | None,
    meaning: Meaning,
    line: str,
    fingerprint: Callable[[], str] = str,
    *,
    may_differ: bool = False,
) -> PastCall | None:
    """Returns the same call from before the rewind, if there is one.

    A call with an unknown input may be one that has had its effect, with its input changed by `now()` or by mended
    code. It is known to be another only when all those of its name have been made again, so it waits for that.
    """
    state, call = current(), None
    if not (past := state.past).count:
        return None
    while not (
        call := past.take(name, place, text, meaning, lambda: (call_key(name, text), fingerprint()), may_differ)
    ):
        if name in past.allow_new or not past.owes(name, place):
            break
        past.waiting[waiter := state.loop.create_future()] = (
            f"{name} is called with the input {text!s:.200}, while a call of it from before the resume, with "
            "another input, has not come up again. If this is a new call, terminate the run and resume it with "
            f"{name!r} in `allow_new`; what succeeded stays kept. If it is the same call, give it compare_input=False",
            line,
        )
        try:
            await step(waiter)
        finally:
            del past.waiting[waiter]
    if call:
        _note(call, past.begun[name, place])
    past.begun[name, place] += not (call and call.has_result)
    return call


def past_retry(call_id: str) -> PastCall | None:
    """Returns what became of the later attempts of a call that began before the cut, if there were any."""
    if call := current().past.take_retry(call_id):
        _note(call, 0)
    return call


def _note(call: PastCall, begun_before: int) -> None:
    """Records that the call was made again, so that the next rewind knows which are left, and in which order."""
    current().notes.add(f"{PAST_CALL_NOTE}{call.id}@{begun_before}")
