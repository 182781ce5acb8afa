"""Recognises a call that the workflow had already made after the cut, before its run was rewound."""

from collections.abc import Callable

from swflet.flow.authoring.issuing import step
from swflet.flow.payloads.carried import call_key
from swflet.flow.runtime.commands import Meaning
from swflet.flow.runtime.rewinds import PAST_CALL_NOTE, PastCall
from swflet.flow.runtime.run_state import current


async def past_call(
    name: str, place: str, text: str | None, meaning: Meaning, line: str, fingerprint: Callable[[], str] = str
) -> PastCall | None:
    """Returns the same call from before the rewind, if there is one.

    A call with an unknown input may be one that succeeded, with its input changed, as by `now()`. It is known to be
    another only when all those of its name have been made again, so it waits for that.
    """
    state = current()
    while state.past.count:
        if call := state.past.take(name, place, text, meaning, lambda: (call_key(name, text), fingerprint())):
            return _noted(call)
        if not state.past.has_results(name, place):
            break
        state.past.waiting[waiter := state.loop.create_future()] = (
            f"{name} succeeded before this run was resumed, and is now called with another input: {text!s:.200}. "
            f"To let it run, terminate the run and resume it with {name!r} in `cleanup`",
            line,
        )
        try:
            await step(waiter)
        finally:
            del state.past.waiting[waiter]
    return None


def past_retry(call_id: str) -> PastCall | None:
    """Returns what became of the later attempts of a call that began before the cut, if there were any."""
    call = current().past.take_retry(call_id)
    return call and _noted(call)


def _noted(call: PastCall) -> PastCall:
    current().notes.add(PAST_CALL_NOTE + call.id)  # so that the next rewind knows which are left
    return call
