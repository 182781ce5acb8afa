"""What the pages can ask for: one small handler each, found through a table."""

import uuid
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from swflet import inspection
from swflet.console import walkthrough
from swflet.console.backend import Connection
from swflet.flow.client.client import Client
from swflet.flow.client.starting import start_run
from swflet.flow.recovery.preview import RewindRefused
from swflet.inspection import diagnosis, search
from swflet.inspection.steering import tell, with_command_options
from swflet.swf.shapes import Json

_PAGE_ROWS = 50
# No polls and no responses: the console never takes a user's tasks.
_PASSED_ON = ("List", "Count", "Describe", "Get", "Register", "Deprecate", "Undeprecate")


class _Call(msgspec.Struct):
    """A request to pass on to SWF as it is."""

    operation: str
    request: Json


class _Text(msgspec.Struct, rename="camel"):
    """A payload to unpack."""

    text: str
    is_carried: bool = False


class _InDomain(msgspec.Struct):
    """A request about one domain."""

    domain: str


class _Search(_InDomain):
    """The filters of a search, and the token of the page that is wanted."""

    status: str | None = None
    id: str | None = None
    type: str | None = None
    version: str | None = None
    tag: str | None = None
    since: float = 0
    until: float | None = None
    cursor: str | None = None

    def filter(self) -> search.Filter:
        return search.Filter(
            statuses=(self.status,) if self.status else (),
            since=self.since,
            until=self.until,
            type_name=self.type,
            type_version=self.version,
            tag=self.tag,
            workflow_id=self.id,
        )


class _Counts(_Search, rename="camel"):
    """A search to count the matches of."""

    in_full: bool = False


class _Start(_InDomain, rename="camel"):
    """A run to start."""

    settings: Json
    workflow_id: str = ""
    input: str | None = None


class _Execution(msgspec.Struct, rename="camel"):
    workflow_id: str
    run_id: str


class _Run(_InDomain):
    """A request about one run."""

    execution: _Execution
    name: str = ""  # of a signal
    input: str | None = None
    reason: str = ""

    @property
    def wire(self) -> Json:
        return {"workflowId": self.execution.workflow_id, "runId": self.execution.run_id}


async def perform(connection: Connection, name: str, body: bytes) -> object:
    """Decodes the body as the named operation's request, and returns its handler's answer."""
    if name == "service":
        return _service(connection)
    if name == "walkthrough" and connection.walkthrough:
        return await connection.walkthrough.start()
    if name not in _HANDLERS:
        raise ValueError(f"The console has no operation {name!r}.")
    shape, handler = _HANDLERS[name]
    request = msgspec.json.decode(body, type=shape)
    client = connection.in_domain(request.domain) if isinstance(request, _InDomain) else connection.client
    answer = await handler(client, request)
    if connection.walkthrough and client.domain == walkthrough.DOMAIN and isinstance(request, _Run | _Start):
        connection.walkthrough.ensure_worker()
    return answer


def _service(connection: Connection) -> Json:
    """Returns what the pages need to know about the endpoint."""
    return {
        "endpoint": connection.client.endpoint,
        "region": connection.client.transport.caller.region,
        "canChangeRegion": connection.can_change_region,
        "walkthrough": connection.walkthrough and walkthrough.DOMAIN,
    }


async def _pass_on(client: Client, call: _Call) -> Json:
    """Makes an SWF call for the page, if it only reads or changes the registry."""
    if not (call.operation.startswith(_PASSED_ON) and call.operation.isalpha()):
        raise ValueError(f"The console does not call {call.operation!r}.")
    return await client.transport.call(call.operation, call.request)


async def _readable(client: Client, request: _Text) -> Json:
    return {"text": await inspection.readable(client, request.text, is_carried=request.is_carried)}


async def _search(client: Client, request: _Search) -> Json:
    page = await search.page(client, request.filter(), _PAGE_ROWS, request.cursor)
    return {"executions": page.executions, "next": page.next_token}


async def _counts(client: Client, request: _Counts) -> dict[str, search.Count]:
    return await search.tally(client, request.filter(), in_full=request.in_full)


async def _stuck(client: Client, request: _Search) -> Json:
    """Returns a page of open runs with their findings, the oldest first."""
    period = {"oldestDate": 0.0} | ({} if request.until is None else {"latestDate": request.until})
    listing: Json = {"startTimeFilter": period} | ({"nextPageToken": request.cursor} if request.cursor else {})
    page = await client.call(
        "ListOpenWorkflowExecutions", domain=client.domain, reverseOrder=True, maximumPageSize=_PAGE_ROWS, **listing
    )
    examined = diagnosis.diagnose_each(client, page["executionInfos"])
    runs = [{"info": info, "findings": findings} async for info, findings in examined if findings]
    return {"runs": runs, "next": page.get("nextPageToken")}


async def _start(client: Client, request: _Start) -> Json:
    workflow_id = request.workflow_id or str(uuid.uuid4())
    return {"workflowId": workflow_id, "runId": await start_run(client, workflow_id, request.settings, request.input)}


async def _signal(client: Client, run: _Run) -> Json:
    members = {} if run.input is None else {"input": await client.payloads.pack(run.input)}
    return await tell(client, "SignalWorkflowExecution", run.wire, members | {"signalName": run.name})


async def _cancel(client: Client, run: _Run) -> Json:
    return await tell(client, "RequestCancelWorkflowExecution", run.wire, {})


async def _terminate(client: Client, run: _Run) -> Json:
    members = {"reason": run.reason} if run.reason else {}
    return await client.call("TerminateWorkflowExecution", domain=run.domain, **run.wire, **members)


async def _resume(client: Client, run: _Run) -> Json:
    try:
        resumed = await client.handle(run.execution.workflow_id, run.execution.run_id).resume()
    except RewindRefused as refusal:
        text = with_command_options(str(refusal))
        raise ValueError(text if text == str(refusal) else f"{text} Use `swflet workflow resume` for that.") from None
    return {"workflowId": resumed.id, "runId": resumed.run_id}


_HANDLERS: dict[str, tuple[type[msgspec.Struct], Callable[[Client, Any], Awaitable[object]]]] = {
    "swf": (_Call, _pass_on),
    "readable": (_Text, _readable),
    "search": (_Search, _search),
    "counts": (_Counts, _counts),
    "stuck": (_Search, _stuck),
    "task-lists": (_InDomain, lambda client, _: inspection.task_lists(client)),
    "diagnose": (_Run, lambda client, run: diagnosis.diagnose_run(client, run.wire)),
    "start": (_Start, _start),
    "signal": (_Run, _signal),
    "cancel": (_Run, _cancel),
    "terminate": (_Run, _terminate),
    "run-again": (_Run, lambda client, run: inspection.run_again(client, run.wire)),
    "resume": (_Run, _resume),
}
