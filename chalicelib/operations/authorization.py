"""Puts each call to IAM before its handler runs. Decisions are checked one by one, as they are applied."""

from functools import partial

from chalicelib.access import condition_keys
from chalicelib.engine.run import Domain
from chalicelib.operations import domains
from chalicelib.operations.call import Call
from chalicelib.protocol import Json

# The SWF actions that swflet's own operations stand for. Any other operation is an action itself.
_ACTIONS = {
    "DescribeEndpoint": (),
    "StartRun": ("StartWorkflowExecution",),
    "SignalRun": ("SignalWorkflowExecution",),
    "SignalWithStartRun": ("SignalWorkflowExecution", "StartWorkflowExecution"),
    "RequestCancelRun": ("RequestCancelWorkflowExecution",),
    "DescribeRun": ("DescribeWorkflowExecution",),
    **dict.fromkeys(("DescribeTaskOrigin", "RenewLeases", "ReleaseLease"), ("RecordActivityTaskHeartbeat",)),
}


def authorize(call: Call) -> None:
    """Raises unless the caller may make this call, and pass any role that it names."""
    if call.permissions is None:
        return
    domain = _resource(call)
    if call.operation == "PollForTasks":
        for polled in call.request["taskLists"]:
            require_action(call, f"PollFor{polled['taskKind'].capitalize()}Task", domain, polled)
        return
    for action in _ACTIONS.get(call.operation, (call.operation,)):
        # A signal has none of the condition keys of the start that comes with it.
        require_action(call, action, domain, {} if action == "SignalWorkflowExecution" else call.request)


def require_action(call: Call, action: str, domain: Domain, members: Json) -> None:
    """Raises unless the caller may make a request for this action with these members."""
    if permissions := call.permissions:
        permissions.require(action, domain, condition_keys.of_action(action, members, partial(call.find_type, domain)))
        if role_arn := members.get("lambdaRole") or members.get("defaultLambdaRole"):
            permissions.require_role(role_arn, domain)


def _resource(call: Call) -> Domain:
    """Returns the domain that the call acts on."""
    request = call.request
    if "taskToken" in request:
        return call.task[1].domain
    if "domain" in request:
        return call.domain
    if "resourceArn" in request:
        return domains.of_resource_arn(call)
    return Domain(call.region, request.get("name", ""))  # no domain has an empty name: ListDomains is about them all
