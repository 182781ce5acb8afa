"""The resources that hold data: the table, the queues and the signing secret."""

from chalicelib.store.models import TIME_TO_LIVE, table_schema
from infra.template.functions import FUNCTION_TIMEOUT_SECONDS
from infra.template.intrinsics import arn_of, resource, sub
from infra.template.names import NEW_TABLE, logical_id
from swflet.swf.shapes import Json

_RETRY_FOR_SECONDS = 6 * 3_600  # long, because a delivery that Lambda throttles also uses up a try
_MAX_RETENTION_SECONDS = 14 * 86_400  # SQS's limit


def resources() -> Json:
    return {
        "Table": _table(),
        "TimerQueue": _work_queue("timers"),
        "JobQueue": _work_queue("runner"),
        "FailedQueue": _queue(),
        "SigningSecret": resource(
            "SecretsManager::Secret",
            Description=sub("Signs the short-lived keys of swflet's stage ${Stage}"),
            GenerateSecretString={"PasswordLength": 64, "ExcludePunctuation": True},
        ),
    }


def _table() -> Json:
    """Returns the table, which is retained whatever happens to the stack.

    That includes a failed first deployment, whose rollback would get stuck on the deletion protection. The table is
    created after the roles, and so after the queues and the secret, so that a deployer who lacks permission for those
    leaves no table behind.
    """
    table = resource(
        "DynamoDB::Table",
        TableName=sub(NEW_TABLE),
        **table_schema(),
        StreamSpecification={"StreamViewType": "KEYS_ONLY"},
        PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True},
        TimeToLiveSpecification={"AttributeName": TIME_TO_LIVE, "Enabled": True},
        DeletionProtectionEnabled=True,
    )
    return table | {
        "Condition": "CreatesTable",
        "DependsOn": [f"{logical_id(function)}Role" for function in FUNCTION_TIMEOUT_SECONDS],
        "DeletionPolicy": "Retain",
        "UpdateReplacePolicy": "Retain",
    }


def _queue(**properties: object) -> Json:
    """Returns a queue. It has no fixed name, because SQS blocks a deleted queue's name for a minute."""
    return resource(
        "SQS::Queue", SqsManagedSseEnabled=True, MessageRetentionPeriod=_MAX_RETENTION_SECONDS, **properties
    )


def _work_queue(consumer: str) -> Json:
    """Returns the queue of the function `consumer`. A message that keeps failing moves to FailedQueue."""
    # Lambda demands at least the function's timeout. Much more would only delay each retry.
    hidden_seconds = FUNCTION_TIMEOUT_SECONDS[consumer] + 60
    redrive = {"deadLetterTargetArn": arn_of("FailedQueue"), "maxReceiveCount": _RETRY_FOR_SECONDS // hidden_seconds}
    return _queue(VisibilityTimeout=hidden_seconds, RedrivePolicy=redrive)
