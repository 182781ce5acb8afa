"""The functions' IAM roles. Each allows what its code calls, and what Lambda needs to read its stream or queue.

IAM has no action for a transaction, so each part of one needs its own: PutItem, DeleteItem or ConditionCheckItem.
"""

from chalicelib.store.models import BY_DUE, BY_FACET, Index
from infra.template.intrinsics import arn_of, either, ref, regional_arn, resource, sub
from infra.template.names import NEW_TABLE, log_group_name
from swflet.swf.shapes import Json


def role(function: str) -> Json:
    """Returns the role of one function."""
    trust = {"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}
    # Without CreateLogGroup, a late call cannot bring a deleted group back and block the next deployment.
    logs = allow(
        "logs", ["CreateLogStream", "PutLogEvents"], regional_arn("logs", f"log-group:{log_group_name(function)}:*")
    )
    return resource(
        "IAM::Role",
        AssumeRolePolicyDocument=document([trust]),
        Policies=[{"PolicyName": function, "PolicyDocument": document([logs, *_STATEMENTS[function]])}],
    )


def document(statements: list[Json]) -> Json:
    return {"Version": "2012-10-17", "Statement": statements}


def allow(service: str, actions: list[str], *resources: Json | str) -> Json:
    return {"Effect": "Allow", "Action": [f"{service}:{action}" for action in actions], "Resource": list(resources)}


def _table(part: str = "") -> Json:
    """Returns the ARN of the table, or of its index or stream. It is built by name, since the roles come first."""
    new, existing = (regional_arn("dynamodb", f"table/{name}{part}") for name in (NEW_TABLE, "${ExistingTable}"))
    return either("CreatesTable", new, existing)


def _query(*indexes: Index) -> Json:
    return allow("dynamodb", ["Query"], *(_table(f"/index/{index.name}") for index in indexes))


def _consume(queue: str) -> Json:
    return allow("sqs", ["ReceiveMessage", "DeleteMessage", "GetQueueAttributes"], arn_of(queue))


_USE_TABLE = allow("dynamodb", ["GetItem", "Query", "PutItem", "DeleteItem", "ConditionCheckItem"], _table())
# What the scheduler needs. The timers function needs it too, to retry the records that the scheduler set aside.
_DISPATCH = [
    _USE_TABLE,
    allow("sqs", ["SendMessage"], arn_of("TimerQueue"), arn_of("JobQueue")),
    allow("events", ["PutEvents"], regional_arn("events", "event-bus/default"))
    | {"Condition": {"StringEquals": {"events:source": sub("swflet.${Stage}")}}},
]
_USERS, _ROLES = (sub(f"arn:${{AWS::Partition}}:iam::${{AWS::AccountId}}:{kind}/*") for kind in ("user", "role"))

_STATEMENTS = {
    "api": [
        _USE_TABLE,
        _query(*BY_FACET.values()),
        allow("secretsmanager", ["GetSecretValue"], ref("SigningSecret")),
        allow("iam", ["GetUser"], _USERS),
        allow("iam", ["GetRole"], _ROLES),
        allow("iam", ["SimulatePrincipalPolicy"], _USERS, _ROLES),
        allow("sqs", ["SendMessage"], arn_of("JobQueue")),  # for the backlog of a list that is being bound
    ],
    "scheduler": [
        *_DISPATCH,
        allow("dynamodb", ["DescribeStream", "GetRecords", "GetShardIterator", "ListStreams"], _table("/stream/*")),
    ],
    "timers": [
        *_DISPATCH,
        _consume("TimerQueue"),
        allow("dynamodb", ["GetRecords", "GetShardIterator"], _table("/stream/*")),
    ],
    # No sts:AssumeRole, which would open every role that trusts the whole account. Within one account, a trust
    # policy that names this role is enough, so each Lambda role opts in by itself.
    "runner": [
        allow("dynamodb", ["GetItem", "Query", "PutItem", "DeleteItem"], _table()),
        _consume("JobQueue"),
        # For bound task lists, whose tasks it takes and answers as the API would.
        _query(BY_FACET[0, "started"]),
        allow("iam", ["GetRole", "SimulatePrincipalPolicy"], _ROLES),
        allow("sqs", ["SendMessage"], arn_of("TimerQueue"), arn_of("JobQueue")),
    ],
    "sweeper": [
        _query(BY_DUE),
        allow("dynamodb", ["Query", "DeleteItem"], _table()),  # the backlog metric
        allow("sqs", ["SendMessage"], arn_of("TimerQueue")),
    ],
}
