"""Puts the parts of the template together."""

from infra.template import alarms, functions, http_api, storage
from infra.template.intrinsics import arn_of, ref, sub
from infra.template.names import API_HOST, TABLE_NAME
from infra.template.parameters import CONDITIONS, PARAMETERS, RULES
from swflet.swf.shapes import Json

_OUTPUTS = {
    "Endpoint": sub(f"https://{API_HOST}"),
    "TableName": TABLE_NAME,
    "TimerQueueUrl": ref("TimerQueue"),
    "JobQueueUrl": ref("JobQueue"),
    "FailedQueueUrl": ref("FailedQueue"),
    "SigningSecretArn": ref("SigningSecret"),
    "RunnerRoleArn": arn_of("RunnerRole"),
}


def additions(architecture: str) -> Json:
    """Returns what Chalice is to merge into its own template. Where both have a value, this one wins."""
    return {
        "Description": "swflet: a self-hosted Amazon Simple Workflow Service",
        "Parameters": PARAMETERS,
        "Rules": RULES,
        "Conditions": CONDITIONS,
        "Resources": storage.resources()
        | functions.resources(architecture)
        | http_api.resources()
        | alarms.resources(),
        "Outputs": {name: {"Value": value} for name, value in _OUTPUTS.items()},
    }
