"""The IAM condition keys that SWF documents for each action."""

from collections.abc import Callable

from chalicelib.access.permissions import Keys
from chalicelib.engine.decisions import continued_type
from chalicelib.engine.run import Run
from chalicelib.protocol import Json
from chalicelib.protocol.shapes import DecisionType
from chalicelib.store.models import TypeItem

FindType = Callable[[str, Json], TypeItem | None]

_TASK_LIST = ("taskList.name",)
_WORKFLOW_TYPE = ("workflowType.name", "workflowType.version")
_ACTIVITY_TYPE = ("activityType.name", "activityType.version")
_TYPE_VERBS = ("Describe", "Deprecate", "Undeprecate", "Delete")

# Each key is the path of a request's member.
_MEMBERS: dict[str, tuple[str, ...]] = {
    **{
        f"{verb}{state}WorkflowExecutions": ("tagFilter.tag", "typeFilter.name", "typeFilter.version")
        for verb in ("List", "Count")
        for state in ("Open", "Closed")
    },
    **{f"PollFor{kind}Task": _TASK_LIST for kind in ("Activity", "Decision")},
    **{f"CountPending{kind}Tasks": _TASK_LIST for kind in ("Activity", "Decision")},
    **{f"{verb}TaskList": _TASK_LIST for verb in ("Bind", "Unbind", "Pause", "Unpause")},
    **{f"{verb}ActivityType": _ACTIVITY_TYPE for verb in _TYPE_VERBS},
    **{f"{verb}WorkflowType": _WORKFLOW_TYPE for verb in _TYPE_VERBS},
    **{f"Register{kind}Type": ("name", "version", "defaultTaskList.name") for kind in ("Activity", "Workflow")},
    "StartWorkflowExecution": (*_WORKFLOW_TYPE, *_TASK_LIST),
    "StartChildWorkflowExecution": (*_WORKFLOW_TYPE, *_TASK_LIST),
    "ContinueAsNewWorkflowExecution": ("workflowTypeVersion", *_TASK_LIST),
    "ScheduleActivityTask": (*_ACTIVITY_TYPE, *_TASK_LIST),
}


def of_action(action: str, request: Json, find_type: FindType) -> Keys:
    """Returns the condition keys of a request for this action."""
    paths = _MEMBERS.get(action, ())
    if "taskList.name" in paths and "taskList" not in request:  # documented: the type's default stands in
        kind = "activity" if "activityType" in request else "workflow"
        registered = find_type(kind, request[f"{kind}Type"])
        request = request | {"taskList": registered.defaults.get("defaultTaskList") if registered else None}
    keys: dict[str, str | tuple[str, ...]] = {}
    for path in paths:
        member, _, inner = path.partition(".")
        value = request.get(member)
        if (value := value.get(inner) if inner and value else value) is not None:
            keys[f"swf:{path}"] = value
    for number, tag in enumerate(request.get("tagList", ())):
        keys[f"swf:tagList.member.{number}"] = tag
        if action == "StartChildWorkflowExecution":  # the API reference spells these keys differently
            keys[f"swf:tagList.{number}"] = tag
    return keys | _domain_tag_keys(request)


def of_decision(decision_type: DecisionType, given: Json, run: Run, find_type: FindType) -> Keys:
    """Returns the condition keys of a decision, which IAM treats as an action."""
    if decision_type == "ContinueAsNewWorkflowExecution":
        workflow_type = continued_type(run, given)
        given = given | {"workflowType": workflow_type, "workflowTypeVersion": workflow_type["version"]}
    return of_action(decision_type, given, find_type)


def _domain_tag_keys(request: Json) -> dict[str, str | tuple[str, ...]]:
    tags = {tag["key"]: tag.get("value", "") for tag in request.get("tags", ())}
    names = tuple(tags or request.get("tagKeys", ()))
    return {f"aws:RequestTag/{key}": value for key, value in tags.items()} | ({"aws:TagKeys": names} if names else {})
