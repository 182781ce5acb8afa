"""A workflow that has started, as seen from outside."""

import asyncio
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, Generic, TypeVar, Unpack, overload

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.authoring.messages import Query, Signal
from swflet.flow.client.connection import Connection
from swflet.flow.client.starting import WorkflowNotFound, find_run
from swflet.flow.failures import BadPayload, QueryFailed, WorkflowFailed, storable
from swflet.flow.markers import REWIND_MARKER
from swflet.flow.payloads import values
from swflet.flow.recovery.options import RewindOptions, read_options
from swflet.flow.recovery.preview import Preview
from swflet.flow.recovery.rewinding import Rewinder
from swflet.flow.replay.published import Published, read_published
from swflet.swf.events import CLOSE_STATUSES, cause_of, members_of, read_events
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Event, Json

logger = logging.getLogger("swflet")

R = TypeVar("R")
T = TypeVar("T")

_PATIENCE_SECONDS = 2  # of a query, for the decision that may answer it


def _pause(began: float, shortest: float) -> float:
    """Returns how long to wait before asking again: a quarter of the time that has passed, within bounds."""
    return min(max((time.monotonic() - began) / 4, shortest), 5)


def reason_member(reason: str) -> Json:
    """Returns the member in which swflet's own operations take a reason, if one is given."""
    return {"reason": storable(reason)[:1_024]} if reason else {}


@contextmanager
def naming_workflow(workflow_id: str) -> Iterator[None]:
    """Gives an error from the block the workflow's id, so that the caller can find the run again."""
    try:
        yield
    except BaseException as error:
        vars(error)["workflow_id"] = workflow_id
        if workflow_id not in str(error):
            error.add_note(f"The workflow's id is {workflow_id!r}.")
        raise


class Handle(Generic[R]):
    """A workflow that has started. `Client.start` and `Client.handle` return one.

    `describe` and `history` are about the run `run_id`. The other methods follow that run through continue-as-new,
    and through a rewind that ends it.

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
    async def signal(self, signal: Signal[None], *, reason: str = "") -> None: ...
    @overload
    async def signal(self, signal: Signal[T], value: T, *, reason: str = "") -> None: ...
    async def signal(self, signal: Signal[Any], value: Any = None, *, reason: str = "") -> None:
        """Sends the signal, with `value` if it carries one.

        A swflet is asked again if its reply is lost, and records the signal once. On Amazon SWF the error's code is
        then "OutcomeUnknown".
        """
        text = signal.encode(value)
        members = {"signalName": signal.name} | (
            {} if text is None else {"input": await self._client.payloads.pack(text)}
        )
        await self._tell_once("SignalRun", "SignalWorkflowExecution", members, reason)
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

    async def cancel(self, reason: str = "") -> None:
        """Asks the workflow to stop. It may clean up first. A swflet keeps `reason` with the caller's identity."""
        await self._tell_once("RequestCancelRun", "RequestCancelWorkflowExecution", {}, reason)

    async def pause(self, reason: str = "") -> None:
        """Has the run hand out no tasks. Tasks in progress may finish; signals, timers and the run's timeout go on."""
        await self._tell("PauseRun", **reason_member(reason))

    async def unpause(self, reason: str = "") -> None:
        """Has the run hand out its tasks again."""
        await self._tell("UnpauseRun", **reason_member(reason))

    async def terminate(self, reason: str = "") -> None:
        """Ends the run at once, and records `reason`. None of its code runs."""
        await self._tell("TerminateWorkflowExecution", **({"reason": storable(reason)[:256]} if reason else {}))
        self._client.announce_close(self._continued_as or self.run_id or "")

    async def describe(self) -> Json:
        """Returns SWF's description. A swflet adds `pause`, `rewoundFrom`, `rewoundTo` and `actions`: who did what."""
        run_id = await self._first_run()
        if not await self._client.supports("DescribeRun"):
            return await self._describe(run_id)
        with self._naming_a_missing_run():
            address = {"domain": self._client.domain, "execution": self._execution(run_id)}
            pages = [page async for page in self._client.each_page("DescribeRun", **address)]
        return pages[-1] | {"actions": [action for page in pages for action in page["actions"]]}

    async def history(self) -> list[Json]:
        """Returns all of the run's events, as they are on the wire."""
        with self._naming_a_missing_run():
            return await self._client.history(self._execution(await self._first_run()))

    async def resume(self, **options: Unpack[RewindOptions]) -> "Handle[R]":
        """Has a workflow that did not complete go on from before its setback, in a new run, and returns that.

        A step that succeeded does not run again. One that failed or was unfinished does, under the same idempotency
        key. That holds inside children too. Name a step by its activity or workflow, by that one's name, or by an
        event's id.

        Args:
            redo: Steps that run again although they succeeded, under new keys.
            cleanup: Steps after the setback that undid others. They are forgotten.
            keep: Steps after the setback whose work still stands. They get their results again.
            allow_new: Steps that the code may now call with new inputs before it repeats the calls that are kept.
            late_signals: Whether to "deliver" or "drop" signals that came after a timer which will start afresh.
            reason: Why. It is kept with the caller's identity.
            latest_run_id: The workflow's latest run, if this is an earlier one. If it is open, it is terminated.
            detach: Go on although this is a child whose parent no longer waits for it.

        Raises:
            RewindRefused: Something stands in the way, such as a step after the setback that is not named.
            Unsupported: The endpoint is Amazon SWF.
        """
        return Handle(self._client, self.id, await (await self._rewinder(None, options)).rewind(), self._workflow)

    async def rewind(self, to: int, **options: Unpack[RewindOptions]) -> "Handle[R]":
        """Takes an open or closed workflow back to before the event `to`, in a new run, and returns that.

        Steps that began from that event's decision on run again, unless they are in `keep`. So does the step whose
        outcome the event is. The options are those of `resume`.
        """
        return Handle(self._client, self.id, await (await self._rewinder(to, options)).rewind(), self._workflow)

    async def preview(self, to: int | None = None, **options: Unpack[RewindOptions]) -> Preview:
        """Returns what `resume`, or `rewind` to that event, would do with these options. It changes nothing."""
        return await (await self._rewinder(to, options)).preview()

    async def _rewinder(self, to: int | None, options: RewindOptions) -> Rewinder:
        await self._client.require("RewindRun")
        # An event's id is one of this handle's own run.
        run_id = await self._first_run() if to is not None else await self._latest_run()
        while (await self._last_event(run_id)).type == "WorkflowExecutionContinuedAsNew" and to is None:
            run_id = await self._latest_run()
        return Rewinder(self._client, self._execution(run_id), *read_options(to, options))

    async def _result(self, *, check_first: bool) -> R:
        with naming_workflow(self.id):
            began = time.monotonic()
            for failures in count():
                try:
                    last = await self._ending(await self._latest_run(), began, check_first)
                    while await self._has_successor(last):
                        last = await self._ending(await self._latest_run(), began, True)
                    break
                except SwfError as error:
                    if not error.is_transient:
                        raise
                    if failures.bit_count() <= 1:  # ever more rarely
                        logger.warning("The result of %r is still being waited for: %s", self.id, error)
                    check_first = True
            return await self._result_in(last)

    async def _has_successor(self, last: Event) -> bool:
        """Returns whether the run that this event closed has handed over to another, which is then the latest."""
        if last.type == "WorkflowExecutionTerminated" and last.attributes.get("reason") == REWIND_MARKER:
            address = {"domain": self._client.domain, "execution": self._execution(await self._latest_run())}
            if await self._client.supports("DescribeRun"):
                successors = (await self._client.call("DescribeRun", **address, maximumPageSize=1))["rewoundTo"]
                self._continued_as = successors[-1] if successors else self._continued_as
                return bool(successors)
        return last.type == "WorkflowExecutionContinuedAsNew"

    async def _result_in(self, last: Event) -> R:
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

    async def _tell_once(self, own_operation: str, plain_operation: str, members: Json, reason: str) -> None:
        if await self._client.supports(own_operation):
            await self._tell(own_operation, True, **members, **reason_member(reason))
        else:
            await self._tell(plain_operation, **members)

    async def _tell(self, operation: str, is_repeatable: bool = False, /, **members: Any) -> None:
        """Calls an operation on the open run, following continue-as-new. A repeatable call gets a request id."""
        while True:
            run_id = self._continued_as or self.run_id
            request = members | {"domain": self._client.domain, "workflowId": self.id}
            request |= ({"runId": run_id} if run_id else {}) | (
                {"requestId": uuid.uuid4().hex} if is_repeatable else {}
            )
            try:
                await self._client.call(operation, **request)
            except SwfError as error:
                if error.code != UNKNOWN_RESOURCE:
                    raise
                if run_id and await self._has_successor(await self._last_event(run_id)):
                    continue
                if is_repeatable or not error.maybe_applied:  # or else it was the first attempt that closed the run
                    message = f"The workflow {self.id!r} has no open run: {error.message}"
                    raise WorkflowNotFound(self.id, message) from None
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
        self.run_id = await find_run(self._client, self.id) or self.run_id
        if not self.run_id:
            raise WorkflowNotFound(self.id, f"There is no workflow {self.id!r} in the domain {self._client.domain!r}.")
        return self.run_id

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
