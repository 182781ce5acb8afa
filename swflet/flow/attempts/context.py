"""What an activity knows of the call that it is running for."""

import asyncio
from contextvars import ContextVar
from typing import Any, Never

from swflet.flow.activity_ids import key_from
from swflet.flow.failures import storable
from swflet.flow.payloads import values

_MAX_DETAILS = 2_048


class CompletesLater(BaseException):
    """Leaves an activity with its task open. It is no Exception, so that the activity's own handlers let it pass."""


class ActivityContext:
    """The task that an activity is running for. Any thread may use it.

    Attributes:
        workflow_id: The id of the workflow that called it.
        run_id: The id of that workflow's run.
        attempt: Counts from 1.
        token: The task's token, for `Client.complete` and `Client.fail`. A local activity has none.
        cancel_requested: Whether the task was cancelled or has timed out, or its run has closed.
    """

    def __init__(self, execution: dict[str, Any], key_text: str, attempt: int, token: str, client: Any) -> None:
        self.workflow_id: str = execution["workflowId"]
        self.run_id: str = execution["runId"]
        self.attempt, self.token, self.cancel_requested = attempt, token, False
        self._key_text, self._client = key_text, client
        self._details: str | None = None
        self._wants_beat = False

    @property
    def key(self) -> str:
        """An idempotency key. It is the same for every attempt of this call, also after a resume, and for no other."""
        return key_from(self._key_text)

    def heartbeat(self, details: object = None) -> None:
        """Reports progress, with `details`, and returns at once. Raises `CancelledError` if the task is cancelled."""
        if self.cancel_requested:
            raise asyncio.CancelledError
        if details is not None:
            self._details = storable(details if isinstance(details, str) else _as_text(details))[:_MAX_DETAILS]
        self._wants_beat = True

    def complete_later(self) -> Never:
        """Leaves the task open, for whoever has `token` to end with `Client.complete` or `Client.fail`."""
        if not self.token:
            raise RuntimeError("A local activity cannot be completed later.")
        raise CompletesLater


def _as_text(details: object) -> str:
    try:
        return values.encode(details)
    except ValueError:  # a progress report is for people, and must not fail the work
        return repr(details)


running_context: ContextVar[ActivityContext] = ContextVar("activity")


def current_activity() -> ActivityContext:
    """Returns the context of the activity that calls it."""
    try:
        return running_context.get()
    except LookupError:
        raise RuntimeError("This works only in an activity that a worker runs.") from None
