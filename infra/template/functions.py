"""The five Lambda functions, with their logs, triggers and environment variables."""

import json

from chalicelib.store.keys import LOG_PREFIX
from infra.template import policies
from infra.template.intrinsics import arn_of, attribute, either, ref, resource, sub
from infra.template.names import API_HOST, TABLE_NAME, function_name, log_group_name, logical_id
from swflet.swf.shapes import Json

# Purging expired runs is safe only if no call lasts over 15 minutes. The runner needs all 15 to wait for Lambda tasks.
FUNCTION_TIMEOUT_SECONDS = {"api": 29, "scheduler": 60, "timers": 120, "runner": 900, "sweeper": 55}
FUNCTION_MEMORY_MB: dict[str, int] = dict.fromkeys(FUNCTION_TIMEOUT_SECONDS, 256)


def resources(architecture: str) -> Json:
    found = {
        # A sweep is not retried, because the next one does all that it would have done.
        "SweeperRetries": resource(
            "Lambda::EventInvokeConfig",
            FunctionName=ref("Sweeper"),
            Qualifier="$LATEST",
            MaximumRetryAttempts=0,
            MaximumEventAgeInSeconds=60,
        )
    }
    for function in FUNCTION_TIMEOUT_SECONDS:
        found |= _function(function, architecture)
    return found


def _function(function: str, architecture: str) -> Json:
    """Returns a function's settings, its role and its log group.

    No function reserves concurrency, because that fails in a new account, whose quota can be as low as 10.
    """
    name = logical_id(function)
    properties = {
        "FunctionName": sub(function_name(function)),
        "CodeUri": {"Bucket": ref("CodeBucket"), "Key": ref("CodeKey")},
        "Architectures": [architecture],
        "MemorySize": FUNCTION_MEMORY_MB[function],
        "Timeout": FUNCTION_TIMEOUT_SECONDS[function],
        "Role": arn_of(f"{name}Role"),
        "Environment": {"Variables": environment()},
        # WARN drops the three lines that Lambda logs for each call, which cost as much as the call. Ours are kept.
        "LoggingConfig": {"LogGroup": ref(f"{name}Logs"), "LogFormat": "JSON", "SystemLogLevel": "WARN"},
        **_trigger_settings(function),
    }
    return {
        name: {"Properties": properties},
        f"{name}Role": policies.role(function),
        f"{name}Logs": resource(
            "Logs::LogGroup", LogGroupName=sub(log_group_name(function)), RetentionInDays=ref("LogRetentionDays")
        ),
    }


def environment() -> Json:
    """Returns the environment variables that every function gets."""
    settings = {
        "STAGE": ref("Stage"),
        "ACCOUNT": ref("AWS::AccountId"),
        "PARTITION": ref("AWS::Partition"),
        "HOST": sub(API_HOST),
        "TABLE": TABLE_NAME,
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


def _trigger_settings(function: str) -> Json:
    """Returns the settings of a function's trigger that Chalice's decorators cannot express."""
    # Each wake-up, and each job of a bound task list, sends the next. Lambda would stop that as a loop after about 16.
    allow_loop = {"RecursiveLoop": "Allow"}
    return {
        "scheduler": _trigger("SchedulerDynamodbEventSource", _stream_source()),
        "timers": _trigger("TimersSqsEventSource", _queue_source("TimerQueue", "TimersConcurrency")) | allow_loop,
        "runner": _trigger("RunnerSqsEventSource", _queue_source("JobQueue", "RunnerConcurrency")) | allow_loop,
    }.get(function, {})


def _trigger(name: str, source: Json) -> Json:
    """Returns additions to the trigger that Chalice calls `name`."""
    return {"Events": {name: {"Properties": source | {"FunctionResponseTypes": ["ReportBatchItemFailures"]}}}}


def _stream_source() -> Json:
    """Returns how the scheduler reads the table's stream: it is given only new items of the logs."""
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
