"""Starts workflows, and reaches those that have started."""

import asyncio
import logging
import os
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, overload

from swflet.flow.authoring.definitions import DEFAULT_TASK_LIST, Activity, Workflow
from swflet.flow.client.handle import LISTING_PAUSES, Handle, listed_runs
from swflet.flow.client.registration import Definition, register
from swflet.flow.failures import describe
from swflet.flow.options import Json, checked_name, workflow_settings
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.steps import Event
from swflet.swf.caller import Caller
from swflet.swf.transport import OUTCOME_UNKNOWN, UNKNOWN_RESOURCE, SwfError, Transport

if TYPE_CHECKING:
    from boto3 import Session

logger = logging.getLogger("swflet")

P = ParamSpec("P")
R = TypeVar("R")

_ALREADY_STARTED = "WorkflowExecutionAlreadyStartedFault"
_CLOCK_SKEW_SECONDS = 5
_MAX_UNANSWERED_STARTS = 3


class AlreadyStarted(SwfError):
    """A run with this workflow id is open."""

    def __init__(self, workflow_id: str) -> None:
        super().__init__(_ALREADY_STARTED, f"The workflow {workflow_id!r} is already running.")
        self.workflow_id, self.args = workflow_id, (workflow_id,)


class Client:
    """A connection to one domain. Use it in `async with`.

    The endpoint, region and credentials are found as boto3 finds them. A deployment takes only keys that it has
    issued: `exchange_keys` is True to get them first, False never to, and None to get them if the endpoint asks.
    `payloads` is an `s3://BUCKET/PREFIX` for values that are too large for SWF, by default SWFLET_PAYLOADS.
    """

    def __init__(
        self,
        domain: str = "default",
        *,
        endpoint: str | None = None,
        session: "Session | None" = None,
        task_list: str = DEFAULT_TASK_LIST,
        payloads: str | None = None,
        exchange_keys: bool | None = None,
    ) -> None:
        self.domain = checked_name(domain, "a domain's name")
        self.task_list = checked_name(task_list, "a task list's name")
        self._endpoint, self._session, self._exchange_keys = endpoint, session, exchange_keys
        self._payloads_url = payloads or os.environ.get("SWFLET_PAYLOADS") or None
        self.payloads = Payloads(self._payloads_url)
        self.local_deciders = 0  # workers on this client, which tell of the runs that they close
        self._transport: Transport | None = None
        self._watchers: dict[str, set[asyncio.Event]] = {}
        self._started_here: deque[str] = deque(maxlen=1_000)

    async def __aenter__(self) -> Self:
        if self._transport:
            raise RuntimeError("This client is already open.")
        caller = await asyncio.to_thread(Caller, self._endpoint, self._session, self._exchange_keys)
        keys = await asyncio.to_thread(caller.keys)
        if self._payloads_url:
            self.payloads = Payloads(self._payloads_url, await asyncio.to_thread(caller.s3))
        self._transport = Transport(caller, keys)
        return self

    async def __aexit__(self, *_: object) -> None:
        transport, self._transport = self.transport, None
        await transport.close()

    @property
    def transport(self) -> Transport:
        if not self._transport:
            raise RuntimeError("This client is not open. Use it inside `async with swflet.Client(...) as client`.")
        return self._transport

    @property
    def endpoint(self) -> str:
        return self.transport.caller.url

    async def call(self, operation: str, /, **members: Any) -> Json:
        """Any SWF operation, with members as on the wire: `domain` is not filled in, and times are epoch seconds."""
        return await self.transport.call(operation, members)

    async def pages(self, operation: str, member: str, /, **members: Any) -> list[Json]:
        """The rows of every page."""
        page = await self.call(operation, **members)
        rows: list[Json] = page[member]
        while token := page.get("nextPageToken"):
            page = await self.call(operation, **members | {"nextPageToken": token})
            rows += page[member]
        return rows

    async def register(self, *definitions: Definition) -> None:
        """Workers register what they serve. This is for an activity that is called before any worker has run."""
        await register(self, definitions, self.task_list)

    async def start(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Handle[R]:
        text = workflow.signature.encode_input(*args, **kwargs)
        workflow_id = workflow.chosen.get("id") or str(uuid.uuid4())
        settings = workflow_settings(workflow.chosen, self.task_list) | {"workflowType": workflow.type}
        try:
            run_id = await self.start_run(workflow_id, settings, text)
        except SwfError as error:
            if error.code != UNKNOWN_RESOURCE:
                raise
            await self.register(workflow)
            run_id = await self.start_run(workflow_id, settings, text)
        return Handle(self, workflow_id, run_id, workflow)

    async def run(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        handle = await self.start(workflow, *args, **kwargs)
        return await handle._result(look_first=False)

    @overload
    def handle(self, workflow_id: str, run_id: str | None = None, *, workflow: Workflow[..., R]) -> Handle[R]: ...
    @overload
    def handle(self, workflow_id: str, run_id: str | None = None, *, workflow: None = None) -> Handle[Any]: ...
    def handle(self, workflow_id: str, run_id: str | None = None, *, workflow: Any = None) -> Handle[Any]:
        """Without `run_id`: the open run, or else the latest closed. `workflow` gives the result its type."""
        return Handle(self, checked_name(workflow_id, "a workflow id"), run_id, workflow)

    async def complete(self, token: str, activity: Activity[..., R], result: R) -> None:
        """Ends an activity that called `complete_later`."""
        text = activity.signature.encode_result(result)
        members = {} if text is None else {"result": await self.payloads.pack(text)}
        await self.call("RespondActivityTaskCompleted", taskToken=token, **members)

    async def fail(self, token: str, error: BaseException) -> None:
        """As if the activity had raised `error`: a `Failure` is final, and anything else may be retried."""
        await self.call("RespondActivityTaskFailed", taskToken=token, **describe(error))

    async def start_run(self, workflow_id: str, settings: Json, text: str | None) -> str:
        """Returns the run id. SWF cannot tell a repeated start from a new one, so an unanswered one is looked for."""
        request = settings | {"domain": self.domain, "workflowId": workflow_id}
        if text is not None:
            request["input"] = await self.payloads.pack(text)
        began, unanswered, run_id = time.time(), 0, None
        while not run_id:
            try:
                run_id = (await self.call("StartWorkflowExecution", **request))["runId"]
            except SwfError as error:
                unanswered += error.code == OUTCOME_UNKNOWN
                if unanswered and error.code in (OUTCOME_UNKNOWN, _ALREADY_STARTED):
                    run_id = await self._find_started(request, began)
                if run_id:
                    break
                if error.code == _ALREADY_STARTED:
                    raise AlreadyStarted(workflow_id) from None
                if error.code != OUTCOME_UNKNOWN or unanswered == _MAX_UNANSWERED_STARTS:
                    error.maybe_applied = unanswered > 0
                    raise
                logger.warning("The start of %r went unanswered and left no run, so it is sent again.", workflow_id)
        self._started_here.append(run_id)
        return run_id

    async def _find_started(self, request: Json, began: float) -> str | None:
        """A run of the same type and input that began since the first attempt is the one that was asked for."""
        try:
            for pause in LISTING_PAUSES:
                await asyncio.sleep(pause)
                async for execution in listed_runs(self, request["workflowId"], began - _CLOCK_SKEW_SECONDS):
                    page = await self.call(
                        "GetWorkflowExecutionHistory", domain=self.domain, execution=execution, maximumPageSize=1
                    )
                    started = Event.from_wire(page["events"][0]).attributes
                    is_same = all(started.get(member) == request.get(member) for member in ("workflowType", "input"))
                    if is_same and execution["runId"] not in self._started_here:
                        return str(execution["runId"])
        except SwfError as error:
            if error.code != UNKNOWN_RESOURCE:  # without a domain, nothing can have started
                message = f"The workflow {request['workflowId']!r} may have started, and cannot be looked for: {error}"
                raise SwfError(OUTCOME_UNKNOWN, message) from error
        return None

    @contextmanager
    def watching(self, run_id: str) -> Iterator[asyncio.Event]:
        """The event is set when this client may have closed the run."""
        event, watchers = asyncio.Event(), self._watchers.setdefault(run_id, set())
        watchers.add(event)
        try:
            yield event
        finally:
            watchers.remove(event)
            if not watchers:
                del self._watchers[run_id]

    def announce_close(self, run_id: str) -> None:
        for event in self._watchers.get(run_id, ()):
            event.set()
