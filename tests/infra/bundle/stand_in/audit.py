"""Compares the AWS calls that were made under each role with that role's policies."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from emulator.iam.evaluation import Decision, evaluate
from tests.support.iam import ACCOUNT, REGION

# IAM has no action for a transaction as a whole.
TRANSACTED = {
    "Put": "PutItem",
    "Delete": "DeleteItem",
    "Update": "UpdateItem",
    "ConditionCheck": "ConditionCheckItem",
}


class Call(NamedTuple):
    action: str
    resource: str
    context: tuple = ()


class Audit:
    def __init__(self):
        self.calls = defaultdict(set)  # by role; None stands for a role that a function has assumed

    def record(self, role, action, resource):
        self.calls[role].add(Call(action, resource))

    def record_request(self, role, service, operation, request):
        self.calls[role].update(_calls(service, operation, request))


def missing(policies, calls):
    return sorted(call for call in calls if not _allows(policies, call))


def unused(policies, calls):
    """Each pair of an action and a resource is a grant. It is used if some call would be refused without it."""
    grants = [
        statement | {"Action": action, "Resource": resource}
        for policy in policies
        for statement in policy["Statement"]
        if statement["Effect"] == "Allow"
        for action, resource in product(_listed(statement["Action"]), _listed(statement["Resource"]))
    ]
    allowing = [[grant for grant in grants if _allows([_policy(grant)], call)] for call in calls]
    return [(grant["Action"], grant["Resource"]) for grant in grants if [grant] not in allowing]


def _allows(policies, call):
    return evaluate(policies, call.action, call.resource, dict(call.context)) == Decision.ALLOWED


def _policy(statement):
    return {"Version": "2012-10-17", "Statement": [statement]}


def _listed(value):
    return value if isinstance(value, list) else [value]


def _calls(service, operation, request):
    action = f"{service}:{operation}"
    if operation == "TransactWriteItems":
        parts = [part for item in request["TransactItems"] for part in item.items()]
        enclosed = (("dynamodb:EnclosingOperation", operation),)
        return [Call(f"dynamodb:{TRANSACTED[kind]}", _resource(part), enclosed) for kind, part in parts]
    if operation == "PutEvents":
        return [
            Call(
                action,
                f"arn:aws:events:{REGION}:{ACCOUNT}:event-bus/{entry.get('EventBusName', 'default')}",
                (("events:source", entry["Source"]), ("events:detail-type", entry["DetailType"])),
            )
            for entry in request["Entries"]
        ]
    return [Call("lambda:InvokeFunction" if operation == "Invoke" else action, _resource(request))]


def _resource(request):
    match request:
        case {"TableName": table, "IndexName": index}:
            return f"{table_arn(table)}/index/{index}"
        case {"TableName": table}:
            return table_arn(table)
        case {"StreamArn": arn} | {"ShardIterator": arn}:
            return stream_arn(arn)
        case {"QueueUrl": url}:
            return f"arn:aws:sqs:{REGION}:{ACCOUNT}:{url.rpartition('/')[2]}"
        case {"UserName": name}:
            return f"arn:aws:iam::{ACCOUNT}:user/{name}"
        case {"RoleName": name}:
            return f"arn:aws:iam::{ACCOUNT}:role/{name}"
        case {"FunctionName": name}:
            return f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}"
        case {"SecretId": arn} | {"RoleArn": arn} | {"PolicySourceArn": arn}:
            return arn
    raise LookupError(f"The audit cannot tell the resource of {request}")


def table_arn(name):
    return f"arn:aws:dynamodb:{REGION}:{ACCOUNT}:table/{name}"


def stream_arn(local):
    """From DynamoDB Local's ARN of a stream, or a shard iterator that holds one, to what it would be on AWS."""
    return table_arn(local.partition(":table/")[2].partition("|")[0])
