import pytest
from botocore.exceptions import ClientError

from emulator.runtime.cloud import TABLE_NAME
from tests.emulator.harness import client, request

ACCOUNT = "123456789012"


@pytest.fixture(autouse=True)
def _start_empty(endpoint):
    request(endpoint, "POST", "/_swflet/reset")


def test_s3_keeps_an_object_larger_than_any_swf_request(endpoint):
    s3, content = client("s3", endpoint), bytes(range(256)) * 12_000
    s3.create_bucket(Bucket="payloads")

    s3.put_object(Bucket="payloads", Key="a folder/é.bin", Body=content)

    assert s3.get_object(Bucket="payloads", Key="a folder/é.bin")["Body"].read() == content


def test_iam_and_sts_share_the_account(endpoint):
    assert client("iam", endpoint).create_user(UserName="ada")["User"]["Arn"] == f"arn:aws:iam::{ACCOUNT}:user/ada"
    assert client("sts", endpoint).get_caller_identity()["Account"] == ACCOUNT


def test_swf_is_in_that_account_too(application):
    assert application.swf.describe_domain(name=application.domain)["domainInfo"]["arn"].split(":")[4] == ACCOUNT


def test_sqs_delivers_a_message(endpoint):
    sqs = client("sqs", endpoint)
    url = sqs.create_queue(QueueName="jobs")["QueueUrl"]

    sqs.send_message(QueueUrl=url, MessageBody="hello")

    assert url.endswith(f"/{ACCOUNT}/jobs")
    assert [message["Body"] for message in sqs.receive_message(QueueUrl=url)["Messages"]] == ["hello"]


def test_dynamodb_keeps_and_queries_an_item(endpoint):
    dynamodb, item = client("dynamodb", endpoint), {"id": {"S": "1"}, "colour": {"S": "red"}}
    table = create_table(dynamodb, "things")

    dynamodb.put_item(TableName="things", Item=item)

    assert table["TableArn"].split(":")[4] == ACCOUNT
    key = {"KeyConditionExpression": "id = :id", "ExpressionAttributeValues": {":id": item["id"]}}
    assert dynamodb.query(TableName="things", **key)["Items"] == [item]


def test_the_services_own_tables_streams_and_queues_are_not_listed(endpoint, application):
    application.start()

    assert client("dynamodb", endpoint).list_tables()["TableNames"] == []
    assert client("dynamodbstreams", endpoint).list_streams()["Streams"] == []
    assert client("sqs", endpoint).list_queues().get("QueueUrls", []) == []


def test_the_name_of_the_services_table_is_free_for_the_user(endpoint, application):
    dynamodb, execution = client("dynamodb", endpoint), application.start()
    with pytest.raises(ClientError, match="ResourceNotFoundException"):
        dynamodb.scan(TableName=TABLE_NAME)

    create_table(dynamodb, TABLE_NAME)
    assert dynamodb.scan(TableName=TABLE_NAME)["Items"] == []
    dynamodb.delete_table(TableName=TABLE_NAME)

    assert application.poll()["workflowExecution"] == execution


def create_table(dynamodb, name):
    return dynamodb.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )["TableDescription"]
