"""Creates what the functions use, each from its definition in the template."""

import json
import secrets

from tests.support.iam import ACCOUNT


def create_resources(template, clients):
    for name in template.ids_of("IAM::Role"):
        template.created(name, name, Arn=f"arn:aws:iam::{ACCOUNT}:role/{name}")
    for name in template.ids_of("Logs::LogGroup"):
        template.created(name, template.properties(name)["LogGroupName"])
    for name in ("FailedQueue", "TimerQueue", "JobQueue"):
        _create_queue(template, clients["sqs"], name)
    _create_table(template, clients["dynamodb"])
    secret = clients["secretsmanager"].create_secret(Name="SigningSecret", SecretString=secrets.token_hex(32))
    template.created("SigningSecret", secret["ARN"])
    template.created("HttpApi", "api")


def _create_queue(template, sqs, name):
    attributes = {attribute: json.dumps(value) for attribute, value in template.properties(name).items()}
    url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    template.created(name, url, Arn=arn)


def _create_table(template, dynamodb):
    definition = template.properties("Table")
    del definition["PointInTimeRecoverySpecification"], definition["TimeToLiveSpecification"]
    definition["StreamSpecification"]["StreamEnabled"] = True
    table = dynamodb.create_table(**definition)["TableDescription"]
    template.created("Table", table["TableName"], StreamArn=table["LatestStreamArn"])
