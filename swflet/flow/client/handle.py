"""A workflow that has started, as seen from outside."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar, overload

from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.authoring.messages import Query, Signal
from swflet.flow.client.connection import Connection
from swflet.flow.client.resume import KEPT_SETTINGS, RESUMABLE, salvage
from swflet.flow.client.starting import LISTING_PAUSES, WorkflowNotFound, listed_runs, start_run
from swflet.flow.failures import BadPayload, QueryFailed, WorkflowFailed, storable
from swflet.flow.payloads import carried, values
from swflet.flow.replay.published import Published, read_published
from swflet.swf.events import CLOSE_STATUSES, cause_of, members_of, read_events
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Event, Json

R = TypeVar("R")
T = TypeVar("T")

_PATIENCE_SECONDS = 2  # of a query, for the decision that may answer it


def _pause(began: float, shortest: float) -> float:
    """Returns how long to wait before asking again: a quarter of the time that has passed, within bounds."""
    return min(max((time.monotonic() - began) / 4, shortest), 5)


class Handle(Generic[R]):
    """A workflow that has started. `Client.start` and `Client.handle` return one.

    `describe` and `history` are about the run `run_id`. The other methods follow that run through continue-as-new.

    Attributes:
        id: The workflow id.
        run_id: The run's id. Where no run was named, it is None until it is first needed.
    """

    def __init__(self, client: Connection, id: str, run_id: str | None, workflow: Workflow[..., R] | None) -> None:
        self.id, self.run_id = id, run_id
        self._client, self._workflow = client, workflow
        self._continued_as: str | None = None
        self._signalled_at = float("-inf")

    def __repr__(self) -> str:
        return f"Handle(id={self.id!r}, run_id={self.run_id!r})"

    async def result(self) -> R:
        """Waits for the end, and returns the result. Raises `WorkflowFailed` if the workflow did not complete."""
        return await self._result(check_first=True)

    @overload
    async def signal(self, signal: Signal[None]) -> None: ...
    @overload
    async def signal(self, signal: Signal[T], value: T) -> None: ...
    async def signal(self, signal: Signal[Any], value: Any = None) -> None:
        """Sends the signal, with `value` if it carries one.

        An unanswered signal is not sent again, since it might arrive twice. The error's code is then "OutcomeUnknown".
        """
        text = signal.encode(value)
        members = {} if text is None else {"input": await self._client.payloads.pack(text)}
        await self._tell("SignalWorkflowExecution", signalName=signal.name, **members)
        self._signalled_at = time.monotonic()

    async def query(self, query: Query[T]) -> T:
        """Returns the answer as of the last decision. Waits for the first, and briefly for this handle's signal.

        Raises:
            QueryFailed: The workflow has no such query, or its function raised.
        """
        began = time.monotonic()
        while time.monotonic() - self._signalled_at < _PATIENCE_SECONDS and await self._has_unseen_signal():
            await asyncio.sleep(_pause(began, 0.02))
        while True:
            description, published = await self._published()
            subject = f"The workflow {self.id!r}"
            if query.name in published.queries:
                answer: T = values.decode(published.queries[query.name], query.returns)
                return answer
            if query.name in published.errors:
                raise QueryFailed(
                    f"{subject} could not answer the query {query.name!r}: {published.errors[query.name]}"
                )
            known = ", ".join(map(repr, sorted({*published.queries, *published.errors, *published.later}))) or "none"
            if description["executionInfo"]["executionStatus"] != "OPEN":
                raise QueryFailed(f"{subject} closed without an answer to the query {query.name!r}. It has {known}.")
            if time.monotonic() - began > _PATIENCE_SECONDS:
                if published.stuck:
                    raise QueryFailed(
                        f"{subject} is stuck, with no answer to {query.name!r}: {published.stuck['error']}"
                    )
                if query.name not in published.later and await self._has_decided():
                    raise QueryFailed(f"{subject} has no query {query.name!r}. It has {known}.")
            await asyncio.sleep(_pause(began, 0.02))

    async def stuck(self) -> Json | None:
        """Returns the `error`, `event` and `line` of the bug that holds the run up, or None if none does."""
        description, published = await self._published()
        return published.stuck if description["executionInfo"]["executionStatus"] == "OPEN" else None

    async def cancel(self) -> None:
        """Asks the workflow to stop. It may clean up first."""
        await self._tell("RequestCancelWorkflowExecution")

    async def terminate(self, reason: str = "") -> None:
        """Ends the run at once, and records `reason`. None of its code runs."""
        await self._tell("TerminateWorkflowExecution", **({"reason": storable(reason)[:256]} if reason else {}))
        self._client.announce_close(self._continued_as or self.run_id or "")

    async def describe(self) -> Json:
        """Returns SWF's DescribeWorkflowExecution reply."""
        return await self._describe(await self._first_run())

    async def history(self) -> list[Json]:
        """Returns all of the run's events, as they are on the wire."""
        with self._naming_a_missing_run():
            return await self._client.history(self._execution(await self._first_run()))

    async def resume(self, *, redo: Iterable[Activity[..., Any] | Workflow[..., Any] | str] = ()) -> "Handle[R]":
        """Runs a workflow that did not complete again, and reuses what succeeded, but for the calls to `redo`.

        A result is reused for a call with the same name, input, task list and chosen id. Timers run again.
        """
        while (
            last := await self._last_event(run_id := await self._latest_run())
        ).type == "WorkflowExecutionContinuedAsNew":
            pass
        if last.type not in RESUMABLE:
            state = "has completed" if last.type in CLOSE_STATUSES else "is still open"
            raise ValueError(f"The workflow {self.id!r} {state}, so it cannot be resumed.")
        events = read_events(await self._client.history(self._execution(run_id)))
        names = [redo] if isinstance(redo, str) else [item if isinstance(item, str) else item.name for item in redo]
        text = carried.wrap(await salvage(events, run_id, self._client.payloads, names))
        settings = {member: value for member, value in events[0].attributes.items() if member in KEPT_SETTINGS}
        return Handle(self._client, self.id, await start_run(self._client, self.id, settings, text), self._workflow)

    async def _result(self, *, check_first: bool) -> R:
        began = time.monotonic()
        while (
            last := await self._ending(await self._latest_run(), began, check_first)
        ).type == "WorkflowExecutionContinuedAsNew":
            check_first = True
        if last.type != "WorkflowExecutionCompleted":
            raise self._failure(last)
        text = last.attributes.get("result")
        text = text and await self._client.payloads.unpack(text)
        result: Any = text  # another language's workflow need not return JSON
        if self._workflow:
            result = self._workflow.parameters.decode_result(text)
        else:
            with suppress(BadPayload):
                result = values.decode(text)
        typed: R = result
        return typed

    async def _ending(self, run_id: str, began: float, check_first: bool) -> Event:
        """Waits for the run's closing event."""
        with self._client.watching(run_id) as closed:
            while True:
                if check_first and (last := await self._last_event(run_id)).type in CLOSE_STATUSES:
                    return last
                with suppress(TimeoutError):
                    async with asyncio.timeout(_pause(began, 0.5 if self._client.local_deciders else 0.02)):
                        await closed.wait()
                closed.clear()
                check_first = True

    def _failure(self, last: Event) -> WorkflowFailed:
        match last.type:
            case "WorkflowExecutionFailed":
                return WorkflowFailed.from_event(members_of(last))
            case "WorkflowExecutionTimedOut":
                return WorkflowFailed(f"{self.id} timed out", reason=last.attributes["timeoutType"], retryable=True)
            case "WorkflowExecutionCanceled":
                return WorkflowFailed(f"{self.id} was canceled", reason="CANCELED")
        why = members_of(last).get("reason") or cause_of(last)
        return WorkflowFailed(f"{self.id} was terminated" + (f": {why}" if why else ""), reason="TERMINATED")

    async def _tell(self, operation: str, **members: Any) -> None:
        """Calls an operation on the open run, following continue-as-new."""
        while True:
            run_id = self._continued_as or self.run_id
            request = members | {"domain": self._client.domain, "workflowId": self.id}
            try:
                await self._client.call(operation, **request, **({"runId": run_id} if run_id else {}))
            except SwfError as error:
                if error.code != UNKNOWN_RESOURCE:
                    raise
                if run_id and (await self._last_event(run_id)).type == "WorkflowExecutionContinuedAsNew":
                    continue
                if not error.maybe_applied:  # or else it was the first attempt that closed the run
                    raise WorkflowNotFound(
                        self.id, f"The workflow {self.id!r} has no open run: {error.message}"
                    ) from None
            return

    async def _has_unseen_signal(self) -> bool:
        """Whether a signal awaits its decision. The open counts cannot tell: they omit a started decision task."""
        execution, seen_to = self._execution(await self._latest_run()), 0
        async for page in self._client.history_pages(execution, reverseOrder=True, maximumPageSize=50):
            for event in read_events(page):
                if event.id <= seen_to or event.type in CLOSE_STATUSES:
                    return False
                if event.type == "WorkflowExecutionSignaled":
                    return True
                if event.type == "DecisionTaskCompleted":
                    seen_to = max(seen_to, event.attributes["startedEventId"])
        return False

    async def _published(self) -> tuple[Json, Published]:
        """Returns the latest run's description, and what its decider last published."""
        while True:
            run_id = await self._latest_run()
            description = await self._describe(run_id)
            if description["executionInfo"].get("closeStatus") != "CONTINUED_AS_NEW":
                break
            await self._last_event(run_id)
        return description, await read_published(description.get("latestExecutionContext"), self._client.payloads)

    async def _has_decided(self) -> bool:
        async for page in self._client.history_pages(self._execution(await self._latest_run()), maximumPageSize=50):
            if any(event["eventType"] == "DecisionTaskCompleted" for event in page):
                return True
        return False

    async def _last_event(self, run_id: str) -> Event:
        """Returns a run's latest event, and notes the next run if that event names one."""
        with self._naming_a_missing_run():
            last = await self._client.edge_event(self._execution(run_id), last=True)
        if last.type == "WorkflowExecutionContinuedAsNew":
            self._continued_as = last.attributes["newExecutionRunId"]
        return last

    async def _latest_run(self) -> str:
        return self._continued_as or await self._first_run()

    async def _first_run(self) -> str:
        if self.run_id:
            return self.run_id
        for pause in LISTING_PAUSES:
            await asyncio.sleep(pause)
            async for execution in listed_runs(self._client, self.id):
                self.run_id = self.run_id or str(execution["runId"])
                return self.run_id
        raise WorkflowNotFound(self.id, f"There is no workflow {self.id!r} in the domain {self._client.domain!r}.")

    async def _describe(self, run_id: str) -> Json:
        with self._naming_a_missing_run():
            address = {"domain": self._client.domain, "execution": self._execution(run_id)}
            return await self._client.call("DescribeWorkflowExecution", **address)

    @contextmanager
    def _naming_a_missing_run(self) -> Iterator[None]:
        try:
            yield
        except SwfError as error:
            raise WorkflowNotFound(self.id, error.message) if error.code == UNKNOWN_RESOURCE else error from None

    def _execution(self, run_id: str) -> Json:
        return {"workflowId": self.id, "runId": run_id}
