"""The stack, as additions to the SAM template that Chalice writes for app.py.

Chalice supplies each function's handler, runtime and trigger. It merges mappings deeply, and takes all else from here.
"""

import json

from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.models import table_schema
from infra.template import alarms, policies
from infra.template.intrinsics import Json, arn_of, attribute, either, ref, regional_arn, resource, sub
from infra.template.names import NEW_TABLE, function_name, log_group_name, logical_id
from infra.template.parameters import CONDITIONS, PARAMETERS, RULES

# Purging relies on no call outliving 15 minutes. The runner waits for tasks that may take as long.
FUNCTION_TIMEOUT_SECONDS = {"api": 29, "scheduler": 60, "timers": 120, "runner": 900, "sweeper": 55}
FUNCTION_MEMORY_MB: dict[str, int] = dict.fromkeys(FUNCTION_TIMEOUT_SECONDS, 256)

_HOST = "${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}"
_TABLE_NAME = either("CreatesTable", ref("Table"), ref("ExistingTable"))
_PARTIAL_BATCHES = {"FunctionResponseTypes": ["ReportBatchItemFailures"]}
_RETRY_FOR_SECONDS = 6 * 3_600  # a throttled delivery counts as a try too
_LONGEST_RETENTION_SECONDS = 14 * 86_400


def additions(architecture: str) -> Json:
    resources = {
        "Table": _table(),
        "TimerQueue": _work_queue("timers"),
        "JobQueue": _work_queue("runner"),
        "FailedQueue": _queue(),
        "SigningSecret": resource(
            "SecretsManager::Secret",
            Description=sub("Signs the short-lived keys of swflet's stage ${Stage}"),
            GenerateSecretString={"PasswordLength": 64, "ExcludePunctuation": True},
        ),
        # The next sweep does all that a missed one would have done.
        "SweeperRetries": resource(
            "Lambda::EventInvokeConfig",
            FunctionName=ref("Sweeper"),
            Qualifier="$LATEST",
            MaximumRetryAttempts=0,
            MaximumEventAgeInSeconds=60,
        ),
        **_front_door(),
        **alarms.resources(),
    }
    for function in FUNCTION_TIMEOUT_SECONDS:
        resources |= _function(function, architecture)
    return {
        "Description": "swflet: a self-hosted Amazon Simple Workflow Service",
        "Parameters": PARAMETERS,
        "Rules": RULES,
        "Conditions": CONDITIONS,
        "Resources": resources,
        "Outputs": {name: {"Value": value} for name, value in _outputs().items()},
    }


def _outputs() -> Json:
    return {
        "Endpoint": sub(f"https://{_HOST}"),
        "TableName": _TABLE_NAME,
        "TimerQueueUrl": ref("TimerQueue"),
        "JobQueueUrl": ref("JobQueue"),
        "FailedQueueUrl": ref("FailedQueue"),
        "SigningSecretArn": ref("SigningSecret"),
        "RunnerRoleArn": arn_of("RunnerRole"),
    }


def _table() -> Json:
    """Kept even when the first deployment fails: a rollback cannot delete a protected table, and would get stuck.

    It waits for the roles, and so for the queues and the secret. A deployer who may not create those leaves no table.
    """
    table = resource(
        "DynamoDB::Table",
        TableName=sub(NEW_TABLE),
        **table_schema(),
        StreamSpecification={"StreamViewType": "KEYS_ONLY"},
        PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True},
        DeletionProtectionEnabled=True,
    )
    return table | {
        "Condition": "CreatesTable",
        "DependsOn": [f"{logical_id(function)}Role" for function in FUNCTION_TIMEOUT_SECONDS],
        "DeletionPolicy": "Retain",
        "UpdateReplacePolicy": "Retain",
    }


def _queue(**properties: object) -> Json:
    """Unnamed, since SQS blocks a deleted queue's name for a minute."""
    return resource(
        "SQS::Queue", SqsManagedSseEnabled=True, MessageRetentionPeriod=_LONGEST_RETENTION_SECONDS, **properties
    )


def _work_queue(consumer: str) -> Json:
    # Lambda demands at least the function's timeout. Much more would only delay each retry.
    hidden_seconds = FUNCTION_TIMEOUT_SECONDS[consumer] + 60
    redrive = {"deadLetterTargetArn": arn_of("FailedQueue"), "maxReceiveCount": _RETRY_FOR_SECONDS // hidden_seconds}
    return _queue(VisibilityTimeout=hidden_seconds, RedrivePolicy=redrive)


def _front_door() -> Json:
    """In separate resources, so that the function can know the API's host name and the API can still call it.

    The route has no authorizer: SDKs sign for `swf`, which API Gateway refuses, so the function checks signatures.
    """
    api, rate = ref("HttpApi"), ref("RequestsPerSecond")
    return {
        "HttpApi": resource("ApiGatewayV2::Api", Name=sub("swflet-${Stage}"), ProtocolType="HTTP"),
        "HttpIntegration": resource(
            "ApiGatewayV2::Integration",
            ApiId=api,
            IntegrationType="AWS_PROXY",
            IntegrationUri=arn_of("Api"),
            PayloadFormatVersion="2.0",
            TimeoutInMillis=30_000,
        ),
        "HttpRoute": resource(
            "ApiGatewayV2::Route", ApiId=api, RouteKey="POST /", Target=sub("integrations/${HttpIntegration}")
        ),
        "HttpStage": resource(
            "ApiGatewayV2::Stage",
            ApiId=api,
            StageName="$default",
            AutoDeploy=True,
            DefaultRouteSettings={"ThrottlingRateLimit": rate, "ThrottlingBurstLimit": rate},
        )
        | {"DependsOn": ["HttpRoute", "HttpPermission"]},
        "HttpPermission": resource(
            "Lambda::Permission",
            Action="lambda:InvokeFunction",
            FunctionName=ref("Api"),
            Principal="apigateway.amazonaws.com",
            SourceArn=regional_arn("execute-api", "${HttpApi}/*"),
        ),
    }


def _function(function: str, architecture: str) -> Json:
    """None reserves concurrency: that fails in a new account, whose quota can be as low as 10."""
    name = logical_id(function)
    properties = {
        "FunctionName": sub(function_name(function)),
        "CodeUri": {"Bucket": ref("CodeBucket"), "Key": ref("CodeKey")},
        "Architectures": [architecture],
        "MemorySize": FUNCTION_MEMORY_MB[function],
        "Timeout": FUNCTION_TIMEOUT_SECONDS[function],
        "Role": arn_of(f"{name}Role"),
        "Environment": {"Variables": environment()},
        # Lambda's own three lines for each call would cost as much as the call. It passes ours on unchanged.
        "LoggingConfig": {"LogGroup": ref(f"{name}Logs"), "LogFormat": "JSON", "SystemLogLevel": "WARN"},
        **_invocation(function),
    }
    return {
        name: {"Properties": properties},
        f"{name}Role": policies.role(function),
        f"{name}Logs": resource(
            "Logs::LogGroup", LogGroupName=sub(log_group_name(function)), RetentionInDays=ref("LogRetentionDays")
        ),
    }


def environment() -> Json:
    settings = {
        "STAGE": ref("Stage"),
        "ACCOUNT": ref("AWS::AccountId"),
        "PARTITION": ref("AWS::Partition"),
        "HOST": sub(_HOST),
        "TABLE": _TABLE_NAME,
        "TIMER_QUEUE": ref("TimerQueue"),
        "JOB_QUEUE": ref("JobQueue"),
        "SIGNING_SECRET": ref("SigningSecret"),  # its ARN
        "ALLOWED_PRINCIPALS": ref("AllowedPrincipals"),
        "PARKED_POLLS": ref("ParkedPolls"),
        "TASK_LIST_LANES": ref("TaskListLanes"),
        "RUNNER_CONCURRENCY": ref("RunnerConcurrency"),
        "METRICS": ref("Metrics"),
        "EVENTS": ref("Events"),
        "MAX_DOMAINS": ref("MaxDomains"),
        "MAX_TYPES": ref("MaxTypes"),
        "MAX_OPEN_EXECUTIONS": ref("MaxOpenExecutions"),
    }
    return {f"SWFLET_{name}": value for name, value in settings.items()}


def _invocation(function: str) -> Json:
    """What Chalice's decorators cannot say. The triggers' names are the ones that Chalice gives them."""
    match function:
        case "scheduler":
            return _trigger("SchedulerDynamodbEventSource", _stream_source())
        case "timers":
            # Each wake-up sends the next, which Lambda would take for a runaway loop after about 16.
            source = _queue_source("TimerQueue", "TimersConcurrency")
            return _trigger("TimersSqsEventSource", source) | {"RecursiveLoop": "Allow"}
        case "runner":
            # Each job of a bound task list sends the next, too.
            source = _queue_source("JobQueue", "RunnerConcurrency")
            return _trigger("RunnerSqsEventSource", source) | {"RecursiveLoop": "Allow"}
    return {}


def _trigger(name: str, source: Json) -> Json:
    return {"Events": {name: {"Properties": source | _PARTIAL_BATCHES}}}


def _stream_source() -> Json:
    new_log_items = {"eventName": ["INSERT"], "dynamodb": {"Keys": {"pk": {"S": [{"prefix": LOG_PREFIX}]}}}}
    return {
        "Stream": either("CreatesTable", attribute("Table", "StreamArn"), ref("ExistingStreamArn")),
        "FilterCriteria": {"Filters": [{"Pattern": json.dumps(new_log_items)}]},
        "ParallelizationFactor": ref("StreamParallelism"),
        "BisectBatchOnFunctionError": True,
        # A record holds up its shard until it is given up. The timers function then reads it from the stream again.
        "MaximumRetryAttempts": 3,
        "DestinationConfig": {"OnFailure": {"Destination": arn_of("TimerQueue")}},
    }


def _queue_source(queue: str, concurrency: str) -> Json:
    return {"Queue": arn_of(queue), "ScalingConfig": {"MaximumConcurrency": ref(concurrency)}}
