"""Has the deployed code derive every run's state from its log again. It is safe at any time, and can be repeated."""

from collections.abc import Iterator, Sequence
from email.utils import parsedate_to_datetime
from itertools import groupby, islice

import click
import msgspec

from chalicelib.platform import Rederive
from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.task_lists import LIST_PREFIX, is_in_its_lane
from infra.account.stacks import Stack
from infra.account.stage import Stage
from infra.errors import DeploymentError
from infra.terminal import working
from swflet.swf.shapes import Json

_BATCH_SIZE = 10  # the most that SQS takes
_RETRY_PAUSES_SECONDS = (0.2, 0.5, 1, 2, 4)
_VISIBILITY_SECONDS = 900
_MAX_NEWER_MESSAGES = 1_000


class Repair:
    """Rebuilds a stage's task lists, listings and timers."""

    def __init__(self, stage: Stage, stack: Stack) -> None:
        self._stage, self._outputs, self._sqs = stage, stack.outputs, stage.client("sqs")
        self._lanes = int(stack.parameters["TaskListLanes"])

    def run(self) -> None:
        """Queues every run for the timers function, then deletes misplaced task entries and old failed messages."""
        began_ms, queued = self._sqs_time_ms(), 0
        with working("Scanning the logs") as show:
            misplaced: list[Json] = []
            # A run's items are neighbours in a scan, so grouping drops its repeats. One that remains does no harm.
            runs = (run for run, _ in groupby(self._scan(misplaced)))
            while batch := list(islice(runs, _BATCH_SIZE)):
                self._send(batch)
                queued += len(batch)
                show(f"Scanning the logs: {queued:,} runs queued")
            for key in misplaced:  # their tasks are offered again, in the right lanes
                self._stage.client("dynamodb").delete_item(TableName=self._outputs["TableName"], Key=key)
            show("Clearing failed messages")
            cleared = self._clear_failed(began_ms)
        click.echo(
            f"Runs queued to be rebuilt: {queued:,}. Failed messages that this covers, now deleted: {cleared:,}.\n"
            f"The stage works through them by itself; {self._stage.command('doctor')} shows any that fail."
        )

    def _sqs_time_ms(self) -> float:
        """Returns the time by SQS's clock, which is the one that stamps its messages."""
        reply = self._sqs.get_queue_attributes(QueueUrl=self._outputs["FailedQueueUrl"], AttributeNames=["QueueArn"])
        return parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"]).timestamp() * 1000

    def _scan(self, misplaced: list[Json]) -> Iterator[Rederive]:
        """Yields the run that owns each log item. Adds the keys of task entries in the wrong lane to `misplaced`."""
        paginator = self._stage.client("dynamodb").get_paginator("scan")
        pages = paginator.paginate(
            TableName=self._outputs["TableName"],
            ConsistentRead=True,
            FilterExpression="begins_with(pk, :log) OR begins_with(pk, :list)",
            ProjectionExpression="pk, sk, #owner",
            ExpressionAttributeNames={"#owner": "owner"},
            ExpressionAttributeValues={":log": {"S": LOG_PREFIX}, ":list": {"S": LIST_PREFIX}},
        )
        for item in pages.search("Items"):
            if "owner" in item:
                yield Rederive(item["pk"]["S"], item["owner"]["S"])
            elif not is_in_its_lane(item["pk"]["S"], item["sk"]["S"], self._lanes):
                misplaced.append(item)

    def _send(self, batch: Sequence[Rederive]) -> None:
        """Sends a batch to the timers' queue, and retries the messages that SQS failed to take."""
        entries = [{"Id": str(n), "MessageBody": msgspec.json.encode(run).decode()} for n, run in enumerate(batch)]
        for pause in (*_RETRY_PAUSES_SECONDS, None):
            failed = self._sqs.send_message_batch(QueueUrl=self._outputs["TimerQueueUrl"], Entries=entries).get(
                "Failed"
            )
            if not failed:
                return
            if pause is None or any(failure["SenderFault"] for failure in failed):
                raise DeploymentError(
                    f"SQS refused a message ({failed[0]['Code']}), so the repair is incomplete. "
                    f"Run {self._stage.command('repair')} again."
                )
            entries = [entry for entry in entries if entry["Id"] in {failure["Id"] for failure in failed}]
            self._stage.sleep(pause)

    def _clear_failed(self, began_ms: float) -> int:
        """Deletes the failed messages from before the scan, whose work it has queued again. Returns how many.

        Newer messages stay. They are kept hidden until the end, so that each is received only once.
        """
        queue, cleared = self._outputs["FailedQueueUrl"], 0
        newer: list[str] = []
        while len(newer) < _MAX_NEWER_MESSAGES and (messages := self._receive(queue)):
            covered: list[dict[str, str]] = []
            for sent_ms, handle in messages:
                if sent_ms < began_ms:
                    covered.append({"Id": str(len(covered)), "ReceiptHandle": handle})
                else:
                    newer.append(handle)
            if covered:
                cleared += len(self._sqs.delete_message_batch(QueueUrl=queue, Entries=covered).get("Successful", ()))
        for handle in newer:
            self._sqs.change_message_visibility(QueueUrl=queue, ReceiptHandle=handle, VisibilityTimeout=0)
        return cleared

    def _receive(self, queue: str) -> list[tuple[int, str]]:
        """Returns the sending time and receipt handle of the next few messages."""
        reply = self._sqs.receive_message(
            QueueUrl=queue,
            MaxNumberOfMessages=_BATCH_SIZE,
            WaitTimeSeconds=1,  # a short poll asks only some of SQS's servers
            VisibilityTimeout=_VISIBILITY_SECONDS,
            MessageSystemAttributeNames=["SentTimestamp"],
        )
        return [(int(each["Attributes"]["SentTimestamp"]), each["ReceiptHandle"]) for each in reply.get("Messages", ())]
