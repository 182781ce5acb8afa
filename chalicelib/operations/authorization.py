"""Puts each call to IAM before its handler runs. Decisions are checked one by one, as they are applied."""

from functools import partial

from chalicelib.access import condition_keys
from chalicelib.access.permissions import Permissions
from chalicelib.engine.run import Domain
from chalicelib.operations import domains
from chalicelib.operations.call import Call


def authorize(call: Call, permissions: Permissions) -> None:
    """Raises unless the caller may make this call, and pass any role that it names."""
    domain = _resource(call)
    keys = condition_keys.of_action(call.operation, call.request, partial(call.find_type, domain))
    permissions.require(call.operation, domain, keys)
    if role_arn := call.request.get("lambdaRole") or call.request.get("defaultLambdaRole"):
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
