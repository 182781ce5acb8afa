"""The template's parameters, conditions and rules. Stages differ only in these, so all share one template."""

from chalicelib.platform import Quotas
from chalicelib.store.task_lists import MAX_LANES
from infra.template.intrinsics import ref
from infra.template.throughput import MAX_STREAM_PARALLELISM
from swflet.swf.shapes import Json

STAGE_PATTERN = "[a-z][a-z0-9-]{0,19}"
LOG_RETENTION_DAYS = (
    *(1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180),
    *(365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653),
)


def _text(description: str, **constraints: object) -> Json:
    return {"Type": "String", "Description": description, **constraints}


def _number(description: str, default: int, **constraints: object) -> Json:
    return {"Type": "Number", "Description": description, "Default": default, **constraints}


def _switch(description: str, default: str) -> Json:
    return _text(description, Default=default, AllowedValues=["true", "false"])


def _is_empty(parameter: str) -> Json:
    return {"Fn::Equals": [ref(parameter), ""]}


def _is_set(parameter: str) -> Json:
    return {"Fn::Not": [_is_empty(parameter)]}


_SWF_QUOTAS = Quotas()

PARAMETERS = {
    "Stage": _text(
        "Tells this deployment from others in the account and region",
        AllowedPattern=STAGE_PATTERN,
        ConstraintDescription="must be a lower-case letter, then up to 19 lower-case letters, digits or hyphens",
    ),
    "CodeBucket": _text("The S3 bucket, in this region, that holds deployment.zip", MinLength=3),
    "CodeKey": _text("The key of deployment.zip. New code needs a new key", MinLength=1),
    # Lambda allows 4 KB for the whole environment.
    "AllowedPrincipals": _text("The IAM users and roles that may call, comma-separated", Default="", MaxLength=3_000),
    "RequestsPerSecond": _number("The endpoint's throttle, which caps the bill", 25, MinValue=1),
    "TaskListLanes": _number(
        "How many partitions each task list has. After a change, run swflet repair", 1, MinValue=1, MaxValue=MAX_LANES
    ),
    "StreamParallelism": _number(
        "How many batches of each stream shard are handled at once", 1, MinValue=1, MaxValue=MAX_STREAM_PARALLELISM
    ),
    "ParkedPolls": _number(
        "How many long polls may wait at once. Each holds a unit of Lambda concurrency", 3, MinValue=0, MaxValue=1_000
    ),
    # Lambda takes no limit outside this range for a queue.
    "RunnerConcurrency": _number("How many Lambda tasks run at once", 2, MinValue=2, MaxValue=1_000),
    "TimersConcurrency": _number("How many batches of deadlines are handled at once", 2, MinValue=2, MaxValue=1_000),
    "Metrics": _switch("Publish SWF's CloudWatch metrics. Each is charged for by the month", "false"),
    "Events": _switch("Publish state changes on EventBridge's default bus", "true"),
    "MaxDomains": _number("The quota of domains", _SWF_QUOTAS.domains, MinValue=1),
    "MaxTypes": _number("The quota of types in a domain", _SWF_QUOTAS.types, MinValue=1),
    "MaxOpenExecutions": _number("The quota of open executions in a domain", _SWF_QUOTAS.open_executions, MinValue=1),
    "LogRetentionDays": _number("How long the functions' logs are kept", 30, AllowedValues=list(LOG_RETENTION_DAYS)),
    "AlarmEmail": _text("Where alarms are sent. Without an address there are none", Default=""),
    "ExistingTable": _text("A kept or restored table to use. If empty, the stack creates one", Default=""),
    "ExistingStreamArn": _text("The stream of ExistingTable", Default=""),
}

CONDITIONS = {"CreatesTable": _is_empty("ExistingStreamArn"), "SendsAlarms": _is_set("AlarmEmail")}


def _needs(parameter: str, other: str) -> Json:
    """Returns a rule that `parameter` may be set only together with `other`."""
    assertion = {"Assert": _is_set(other), "AssertDescription": f"{parameter} needs {other}"}
    return {"RuleCondition": _is_set(parameter), "Assertions": [assertion]}


RULES = {
    "TableNeedsItsStream": _needs("ExistingTable", "ExistingStreamArn"),
    "StreamNeedsItsTable": _needs("ExistingStreamArn", "ExistingTable"),
}
