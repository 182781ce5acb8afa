"""Destroying, deploying again, restoring and repairing."""

import time

import pytest
from pynamodb.connection import Connection

from chalicelib.store.models import table_schema
from tests.support.rig import DOMAIN, LIST, Rig, decision

ITEM = {"pk": {"S": "a"}, "sk": {"S": "b"}, "format": {"N": "1"}}


def take_messages(account, queue):
    sqs, url, bodies = account.client("sqs"), account.queue(queue), []
    while messages := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
        bodies += [message["Body"] for message in messages]
    return bodies


def deliver(account, rig):
    """Does what the timers function would, with the service's own code."""
    messages = [{"messageId": "1", "body": body} for body in take_messages(account, "TimerQueue")]
    assert rig.background.service.receive(messages) == {"batchItemFailures": []}
    return len(messages)


def lanes_in_use(account):
    items = account.client("dynamodb").scan(TableName="swflet-prod")["Items"]
    return {item["pk"]["S"] for item in items if "scheduled_id" in item}


def rig_on(account, table):
    return Rig(Connection("us-east-1", account.endpoint), table)


def test_executions_go_on_after_destroy_and_deploy(account):
    account.deploy_untried()
    rig = rig_on(account, "swflet-prod")
    api = rig.function()
    busy = api.start("busy")
    rig.settle()
    token = api.poll("Decision")["taskToken"]
    waiting = api.start("waiting")  # its stream record is never read

    account.run("destroy", typed="n\n", status=1)
    assert "Kept the table swflet-prod" in account.run("destroy", typed="y\n")
    assert (account.tables(), account.bundles()) == (["swflet-prod"], [])
    assert account.client("lambda").list_functions()["Functions"] == []

    assert "takes up the table swflet-prod" in account.deploy_untried()
    assert deliver(account, rig) == 2
    assert api.poll("Decision")["workflowExecution"] == waiting
    api("RespondDecisionTaskCompleted", taskToken=token, decisions=[decision("CompleteWorkflowExecution")])
    assert api.event_types(busy)[-1] == "WorkflowExecutionCompleted"

    assert "Scanning" not in account.deploy(code="new")
    assert account.parameters()["ExistingTable"] == "swflet-prod"


def test_a_task_outlasts_the_lanes_that_a_high_throttle_brought(account):
    account.deploy_untried("--requests-per-second", 3_000)
    assert (account.parameters()["TaskListLanes"], account.parameters()["StreamParallelism"]) == ("8", "10")
    rig = rig_on(account, "swflet-prod")
    wide, narrow = rig.function(lanes=8, shortcut=True), rig.function()
    started = [wide.start(str(number)) for number in range(6)]

    assert "Scanning" not in account.deploy("--requests-per-second", 2_900)
    assert "Lanes in each task list: 1" in account.deploy("--requests-per-second", 25)

    assert deliver(account, rig) == 6
    assert {narrow.poll("Decision")["workflowExecution"]["runId"] for _ in started} == {run["runId"] for run in started}
    assert lanes_in_use(account) == set()


def test_a_task_outlasts_lanes_that_were_rolled_back(account):
    account.deploy_untried()
    rig = rig_on(account, "swflet-prod")
    for number in range(6):
        rig.function(lanes=8, shortcut=True).start(str(number))
    assert len(lanes_in_use(account)) > 1

    def roll_back(newest, member):
        if len(account.requests("ExecuteChangeSet")) == 2:
            newest[member] = "UPDATE_ROLLBACK_COMPLETE"

    account.edit("DescribeStackEvents", lambda reply: roll_back(reply["StackEvents"][0], "ResourceStatus"))
    account.edit("DescribeStacks", lambda reply: roll_back(reply["Stacks"][0], "StackStatus"))
    assert "UPDATE_ROLLBACK_COMPLETE" in account.deploy("--requests-per-second", 3_000, status=1)

    assert deliver(account, rig) == 6
    assert rig.function()("CountPendingDecisionTasks", **DOMAIN, taskList=LIST)["count"] == 6
    assert len(lanes_in_use(account)) == 1


def test_data_is_deleted_only_with_the_name_of_its_stage(account):
    account.deploy_untried()
    account.deploy_untried("--stage", "prod-2")

    account.run("destroy", "--delete-data", "--yes", typed="", status=1)
    account.run("destroy", "--delete-data", typed="y\n", status=1)
    account.run("destroy", "--delete-data", "--confirm-stage", "prod-2", status=1)
    account.run("destroy", "--confirm-stage", "prod", status=2)
    assert not account.requests("DeleteStack")

    account.run("destroy", "--delete-data", typed="prod\n")
    assert account.tables() == ["swflet-prod-2"]
    assert [key.split("/")[1] for key in account.bundles()] == ["prod-2"]

    account.run("destroy", "--stage", "prod-2", "--yes")
    assert "There is no stack" in account.run("destroy", "--stage=prod-2", "--delete-data", "--confirm-stage=prod-2")
    assert account.tables() == []


def test_a_restored_table_is_equipped_repaired_and_remembered(account):
    dynamodb = account.client("dynamodb")
    account.deploy_untried()
    execution = rig_on(account, "swflet-prod").function().start()
    backup = dynamodb.create_backup(TableName="swflet-prod", BackupName="backup")["BackupDetails"]["BackupArn"]
    dynamodb.restore_table_from_backup(TargetTableName="restored", BackupArn=backup)

    output = account.deploy("--table", "restored")

    assert (
        "Turn on a stream, point-in-time recovery, deletion protection, time to live for the table restored?" in output
    )
    assert dynamodb.describe_time_to_live(TableName="restored")["TimeToLiveDescription"]["AttributeName"] == "delete_at"
    table = dynamodb.describe_table(TableName="restored")["Table"]
    assert (table["StreamSpecification"]["StreamViewType"], table["DeletionProtectionEnabled"]) == ("KEYS_ONLY", True)
    backups = dynamodb.describe_continuous_backups(TableName="restored")["ContinuousBackupsDescription"]
    assert backups["PointInTimeRecoveryDescription"]["PointInTimeRecoveryStatus"] == "ENABLED"
    assert account.parameters()["ExistingStreamArn"] == table["LatestStreamArn"]
    (message,) = take_messages(account, "TimerQueue")
    assert execution["runId"] in message

    assert "swflet-prod, from before a restore, is still there" in account.run("destroy", "--yes")
    assert "takes up the table restored" in account.deploy_untried()

    account.create_table("restored-again")
    account.deploy("--table", "restored-again")
    account.run("destroy", "--yes")
    assert "takes up the table restored-again" in account.deploy_untried()


def test_the_stack_lets_go_of_its_own_table_for_a_restored_one(account):
    account.deploy_untried()
    account.create_table("restored")
    removal = {"Action": "Remove", "LogicalResourceId": "Table", "ResourceType": "AWS::DynamoDB::Table"}
    account.edit("DescribeChangeSet", lambda reply: reply.update(Changes=[{"ResourceChange": removal}]))

    assert "Remove Table" in account.deploy("--table", "restored")


@pytest.mark.parametrize(
    ("item", "complaint"),
    [
        (ITEM | {"format": {"N": "99"}}, "has format 99"),
        (ITEM | {"format": {"S": "png"}}, "items that swflet did not write"),
    ],
)
def test_a_table_of_another_format_is_left_alone(account, item, complaint):
    account.create_table("other")
    account.client("dynamodb").put_item(TableName="other", Item=item)

    assert complaint in account.deploy("--table", "other", status=1)
    assert not account.requests("UpdateTable")


def test_a_table_without_an_index_is_left_alone(account):
    account.create_table("other", GlobalSecondaryIndexes=table_schema()["GlobalSecondaryIndexes"][:-1])

    assert "lacks the index facet3-closed" in account.deploy("--table", "other", status=1)
    assert not account.requests("UpdateTable")


def test_two_stages_cannot_share_a_table(account):
    account.deploy_untried(triggers=True)

    assert "in use by swflet-prod." in account.deploy("--stage", "test", "--table", "swflet-prod", status=1)


def test_repair_rebuilds_every_run_despite_partial_failures(account):
    account.deploy_untried()
    rig = rig_on(account, "swflet-prod")
    api = rig.function()
    for number in range(12):
        api.start(str(number))
        api.signal(str(number))
    api("TerminateWorkflowExecution", **DOMAIN, workflowId="0")
    api.start("0")
    batches = []

    def fail_part_of_the_first(request):
        batches.append(len(request["Entries"]))
        if len(batches) > 1:
            return None
        for entry in request["Entries"][3:]:
            account.client("sqs").send_message(QueueUrl=request["QueueUrl"], MessageBody=entry["MessageBody"])
        return {"Failed": [{"Id": e["Id"], "SenderFault": False, "Code": "Busy"} for e in request["Entries"][:3]]}

    account.answer("SendMessageBatch", fail_part_of_the_first)

    assert "Runs queued to be rebuilt: 13." in account.run("repair")
    assert batches == [10, 3, 3]
    assert deliver(account, rig) == 13
    assert api("CountPendingDecisionTasks", **DOMAIN, taskList={"name": "list"})["count"] == 12
    assert api("CountClosedWorkflowExecutions", **DOMAIN, startTimeFilter={"oldestDate": 0})["count"] == 1


def test_repair_deletes_only_the_failed_messages_that_it_covers(account):
    account.deploy_untried()
    rig_on(account, "swflet-prod").function().start()
    sqs, failed = account.client("sqs"), account.queue("FailedQueue")
    for _ in range(11):
        sqs.send_message(QueueUrl=failed, MessageBody="earlier")
    time.sleep(2.1)  # the server's Date header counts whole seconds, and is renewed once a second

    account.answer("SendMessageBatch", lambda _: {"Failed": [{"Id": "0", "SenderFault": True, "Code": "Bad"}]})
    assert "the repair is incomplete" in account.run("repair", status=1)
    assert not account.requests("DeleteMessageBatch")

    account.answer("SendMessageBatch", lambda _: sqs.send_message(QueueUrl=failed, MessageBody="later"))
    assert "now deleted: 11." in account.run("repair")
    assert take_messages(account, "FailedQueue") == ["later"]
