"""What the console and the command line share when they act on a run."""

import re
import uuid

from swflet.flow.client.client import Client
from swflet.swf.shapes import Json

_REPEATABLE = {"SignalWorkflowExecution": "SignalRun", "RequestCancelWorkflowExecution": "RequestCancelRun"}
_OPTION = re.compile(r"`(redo|cleanup|keep|allow_new|late_signals|latest_run_id|detach)`")


async def tell(client: Client, operation: str, execution: Json, members: Json) -> Json:
    """Calls an operation on exactly this run. A Handle would follow it on to one that the user has not seen.

    A swflet gets a signal or a cancel request with a request id, so that it can be asked again if its reply is lost.
    Only a swflet can keep a `reason` for those.
    """
    own = _REPEATABLE.get(operation)
    if own and ("reason" in members or await client.supports(own)):
        operation, members = own, members | {"requestId": uuid.uuid4().hex}
    return await client.call(operation, domain=client.domain, **execution, **members)


def with_command_options(refusal: str) -> str:
    """Returns the refusal of a rewind with the command line's options in place of Python's and the server's."""
    refusal = refusal.replace("`latestRunId`", "`latest_run_id`")
    return _OPTION.sub(lambda found: "--" + found[1].replace("_", "-"), refusal)
