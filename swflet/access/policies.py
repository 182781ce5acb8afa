"""Least-privilege IAM policies for the usual jobs in a domain. Amazon SWF ignores swflet's own actions in them."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple


class InvalidPolicyRequest(ValueError):
    """A name is malformed, or an option does not apply to the role."""


class _Role(NamedTuple):
    """What one job is allowed to do."""

    actions: tuple[str, ...]
    task_list_action: str | None = None  # calls that take a task token have no task list to test
    lists_domains: bool = False
    passes_lambda_roles: bool = False
    has_sticky_lists: bool = False


# IAM treats these decisions as actions. ScheduleLambdaFunction is not one: it is governed by iam:PassRole.
_DECISIONS = (
    "CancelTimer",
    "CancelWorkflowExecution",
    "CompleteWorkflowExecution",
    "ContinueAsNewWorkflowExecution",
    "FailWorkflowExecution",
    "RecordMarker",
    "RequestCancelActivityTask",
    "RequestCancelExternalWorkflowExecution",
    "ScheduleActivityTask",
    "SignalExternalWorkflowExecution",
    "StartChildWorkflowExecution",
    "StartTimer",
)
_READS = ("Count*", "Describe*", "GetWorkflowExecutionHistory", "List*")
_INTERVENTIONS = (
    "PauseRun",
    "PauseTaskList",
    "RequestCancelWorkflowExecution",
    "RewindRun",
    "SignalWorkflowExecution",
    "StartWorkflowExecution",
    "TerminateWorkflowExecution",
    "UnpauseRun",
    "UnpauseTaskList",
)
ROLES = {
    "decider": _Role(
        # A task from a sticky list has only the latest events. A decider that has forgotten the run reads the rest.
        ("GetWorkflowExecutionHistory", "RespondDecisionTaskCompleted", *_DECISIONS),
        "PollForDecisionTask",
        passes_lambda_roles=True,
        has_sticky_lists=True,
    ),
    "worker": _Role(
        (
            "RecordActivityTaskHeartbeat",
            "RespondActivityTaskCanceled",
            "RespondActivityTaskCompleted",
            "RespondActivityTaskFailed",
        ),
        "PollForActivityTask",
    ),
    "starter": _Role(
        (
            "DescribeWorkflowExecution",
            "GetWorkflowExecutionHistory",
            "ListClosedWorkflowExecutions",  # the lists lead from a workflow id to its run
            "ListOpenWorkflowExecutions",
            "RequestCancelWorkflowExecution",
            "RewindRun",  # of closed runs: an open one also takes TerminateWorkflowExecution
            "SignalWorkflowExecution",
        ),
        "StartWorkflowExecution",
        passes_lambda_roles=True,
    ),
    "viewer": _Role(_READS, lists_domains=True),
    "operator": _Role((*_READS, *_INTERVENTIONS), lists_domains=True, passes_lambda_roles=True),
    "admin": _Role(("*",), lists_domains=True, passes_lambda_roles=True),
}

_NAME = re.compile(r"(?!\s|arn\Z)[^:/|\x00-\x1f\x7f-\x9f]{1,256}(?<!\s)")
_NAME_RULE = "SWF names have 1 to 256 characters, without : / | or outer spaces"
_ROLE_ARN = re.compile(r"arn:[a-z-]+:iam::[0-9]{12}:role/[!-~]+")
_PARTITIONS = {"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc"}


def sticky_prefix(task_list: str) -> str:
    """Returns how the names of this list's sticky lists begin. A worker adds 16 characters of its own."""
    if len(task_list) > 220:
        task_list = task_list[:200] + sha256(task_list.encode()).hexdigest()[:20]
    return f"{task_list}.swflet-sticky."


def policy_for(
    role_name: str,
    domain: str,
    *,
    task_lists: Sequence[str] = (),
    lambda_roles: Sequence[str] = (),
    account: str = "*",
    region: str = "*",
) -> dict[str, Any]:
    """Returns the IAM policy for one of ROLES in a domain, limited to any task lists and Lambda roles given."""
    role = ROLES[role_name]
    if task_lists and not role.task_list_action:
        raise InvalidPolicyRequest(f"The {role_name} role covers a whole domain, so --task-list does not apply.")
    if lambda_roles and not role.passes_lambda_roles:
        raise InvalidPolicyRequest(f"The {role_name} role passes no Lambda role, so --lambda-role does not apply.")
    for task_list in task_lists:
        _require(_NAME, task_list, f"a task list: {_NAME_RULE}")
    for arn in lambda_roles:
        _require(_ROLE_ARN, arn, "the ARN of an IAM role")

    resource = _domain_arn(domain, account, region)
    statements = []
    if role.task_list_action:
        condition = {"swf:taskList.name": [_literal(name) for name in task_lists]} if task_lists else None
        statements.append(_allow([f"swf:{role.task_list_action}"], [resource], condition))
    if task_lists and role.has_sticky_lists:
        patterns = {"swf:taskList.name": [f"{_literal(sticky_prefix(name))}*" for name in task_lists]}
        statements.append(
            _allow([f"swf:{role.task_list_action}"], [resource]) | {"Condition": {"StringLike": patterns}}
        )
    statements.append(_allow([f"swf:{action}" for action in role.actions], [resource]))
    if role.lists_domains:  # the call has no resource, so it cannot be limited to one domain
        statements.append(_allow(["swf:ListDomains"], ["*"]))
    if lambda_roles:
        arns = [_literal(arn) for arn in lambda_roles]
        statements.append(_allow(["iam:PassRole"], arns, {"iam:PassedToService": ["swf.amazonaws.com"]}))
    return {"Version": "2012-10-17", "Statement": statements}


def _domain_arn(domain: str, account: str, region: str) -> str:
    _require(_NAME, domain, f"a domain: {_NAME_RULE}")
    _require(r"\*|[0-9]{12}", account, "an account id of 12 digits")
    _require(r"\*|[a-z]+(-[a-z]+)+-[0-9]+", region, "a region, such as us-east-1")
    partition = next((name for prefix, name in _PARTITIONS.items() if region.startswith(prefix)), "aws")
    return f"arn:{partition}:swf:{region}:{account}:/domain/{_literal(domain)}"


def _allow(actions: list[str], resources: list[str], equal: dict[str, list[str]] | None = None) -> dict[str, Any]:
    statement = {"Effect": "Allow", "Action": actions, "Resource": resources}
    return {**statement, "Condition": {"StringEquals": equal}} if equal else statement


def _literal(name: str) -> str:
    """Escapes a name, so that IAM reads no wildcard or variable into it."""
    return re.sub(r"[*?$]", r"${\g<0>}", name)


def _require(pattern: re.Pattern[str] | str, value: str, meaning: str) -> None:
    if not re.fullmatch(pattern, value):
        raise InvalidPolicyRequest(f"{value!r} is not {meaning}.")
