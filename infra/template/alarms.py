"""The stack's alarms. Each costs $0.10 a month, so they are few, and exist only when AlarmEmail is set."""

from infra.template.intrinsics import attribute, ref, resource, sub
from infra.template.names import logical_id
from swflet.swf.shapes import Json

# These functions catch and log their errors, so Lambda's Errors metric misses them. A metric of our own counts the
# logged ones, and is charged for only in hours that have an error.
_LOG_THEIR_ERRORS = ("api", "scheduler", "timers", "runner")
_ERRORS_NAMESPACE, _ERRORS_METRIC = sub("swflet/${Stage}"), "LoggedErrors"


def resources() -> Json:
    found = {
        "AlarmTopic": resource("SNS::Topic", Subscription=[{"Protocol": "email", "Endpoint": ref("AlarmEmail")}]),
        **{f"{logical_id(function)}ErrorFilter": _error_filter(function) for function in _LOG_THEIR_ERRORS},
        "FailedQueueAlarm": _alarm(
            "Some work failed for hours and was given up.",
            Namespace="AWS/SQS",
            MetricName="ApproximateNumberOfMessagesVisible",
            Dimensions=[{"Name": "QueueName", "Value": attribute("FailedQueue", "QueueName")}],
            Statistic="Maximum",
            Threshold=1,
        ),
        "StreamLagAlarm": _alarm(
            "The scheduler is five minutes behind. The stream keeps records for 24 hours.",
            Namespace="AWS/Lambda",
            MetricName="IteratorAge",
            Dimensions=[{"Name": "FunctionName", "Value": ref("Scheduler")}],
            Statistic="Maximum",
            Threshold=300_000,
        ),
        "ErrorsAlarm": _alarm(
            "Requests or background work are failing. The functions' logs have the cause.",
            Namespace=_ERRORS_NAMESPACE,
            MetricName=_ERRORS_METRIC,
            Statistic="Sum",
            Threshold=1,
        ),
        # The sweeper runs every minute from the shared bundle, so this also catches a bundle that cannot start.
        "SweeperAlarm": _alarm(
            "The sweep is failing, so deadlines more than 15 minutes away do not fire.",
            Namespace="AWS/Lambda",
            MetricName="Errors",
            Dimensions=[{"Name": "FunctionName", "Value": ref("Sweeper")}],
            Statistic="Sum",
            Threshold=3,
        ),
    }
    return {name: each | {"Condition": "SendsAlarms"} for name, each in found.items()}


def _alarm(meaning: str, **metric: object) -> Json:
    """Returns an alarm that goes off when the metric reaches its threshold within five minutes."""
    return resource(
        "CloudWatch::Alarm",
        AlarmDescription=sub(f"{meaning} Run: swflet doctor --stage ${{Stage}} --region ${{AWS::Region}}"),
        AlarmActions=[ref("AlarmTopic")],
        ComparisonOperator="GreaterThanOrEqualToThreshold",
        Period=300,
        EvaluationPeriods=1,
        TreatMissingData="notBreaching",
        **metric,
    )


def _error_filter(function: str) -> Json:
    """Returns a filter that counts the errors in a function's log."""
    return resource(
        "Logs::MetricFilter",
        LogGroupName=ref(f"{logical_id(function)}Logs"),
        FilterPattern='{ $.level = "ERROR" }',
        MetricTransformations=[
            {"MetricNamespace": _ERRORS_NAMESPACE, "MetricName": _ERRORS_METRIC, "MetricValue": "1"}
        ],
    )
