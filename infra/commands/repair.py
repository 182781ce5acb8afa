"""Has the deployed code derive every run's state from its log again. It is safe at any time, and can be repeated."""

from collections.abc import Iterator, Sequence
from email.utils import parsedate_to_datetime
from itertools import groupby, islice

import msgspec

from chalicelib.platform import Rederive
from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.task_lists import LIST_PREFIX, is_in_its_lane
from infra import DeploymentError
from infra.account.stacks import Stack
from infra.account.stage import Stage, Terminal
from infra.template.intrinsics import Json

_BATCH = 10  # the most that SQS takes
_PAUSES_SECONDS = (0.2, 0.5, 1, 2, 4)
_HIDDEN_SECONDS = 900
_MAX_HELD = 1_000


class Repair:
    def __init__(self, stage: Stage, stack: Stack, terminal: Terminal) -> None:
        self._stage, self._outputs, self._terminal, self._sqs = stage, stack.outputs, terminal, stage.client("sqs")
        self._lanes = int(stack.parameters.get("TaskListLanes", 1))

    def run(self) -> None:
        began_ms, queued = self._queue_time_ms(), 0
        with self._terminal.working("Scanning the logs") as show:
            strays: list[Json] = []
            runs = self._runs(strays)
            while batch := list(islice(runs, _BATCH)):
                self._send(batch)
                queued += len(batch)
                show(f"Scanning the logs: {queued:,} runs queued")
            for key in strays:  # their tasks are offered again, in the right lanes
                self._stage.client("dynamodb").delete_item(TableName=self._outputs["TableName"], Key=key)
            show("Clearing failed messages")
            cleared = self._clear_failed(began_ms)
        self._terminal.say(
            f"Runs queued to be rebuilt: {queued:,}. Failed messages that this covers, now deleted: {cleared:,}.\n"
            f"The stage works through them by itself; {self._stage.command('doctor')} shows any that fail."
        )

    def _queue_time_ms(self) -> float:
        """By SQS's clock, since it is compared with SQS's timestamps."""
        reply = self._sqs.get_queue_attributes(QueueUrl=self._outputs["FailedQueueUrl"], AttributeNames=["QueueArn"])
        return parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"]).timestamp() * 1000

    def _runs(self, strays: list[Json]) -> Iterator[Rederive]:
        """A run's items are neighbours in a scan, so nothing has to be remembered. A repeat would do no harm."""
        return (run for run, _ in groupby(self._owners(strays)))

    def _owners(self, strays: list[Json]) -> Iterator[Rederive]:
        """Gathers the keys of task entries that are in the wrong lane, too."""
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
                strays.append(item)

    def _send(self, batch: Sequence[Rederive]) -> None:
        entries = [{"Id": str(n), "MessageBody": msgspec.json.encode(run).decode()} for n, run in enumerate(batch)]
        for pause in (*_PAUSES_SECONDS, None):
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
        """A message from before the scan is about something that the scan saw. A later one is news, and stays."""
        queue, cleared = self._outputs["FailedQueueUrl"], 0
        held: list[str] = []
        while len(held) < _MAX_HELD and (messages := self._receive(queue)):
            covered: list[dict[str, str]] = []
            for sent_ms, handle in messages:
                if sent_ms < began_ms:
                    covered.append({"Id": str(len(covered)), "ReceiptHandle": handle})
                else:
                    held.append(handle)
            if covered:
                cleared += len(self._sqs.delete_message_batch(QueueUrl=queue, Entries=covered).get("Successful", ()))
        for handle in held:
            self._sqs.change_message_visibility(QueueUrl=queue, ReceiptHandle=handle, VisibilityTimeout=0)
        return cleared

    def _receive(self, queue: str) -> list[tuple[int, str]]:
        reply = self._sqs.receive_message(
            QueueUrl=queue,
            MaxNumberOfMessages=_BATCH,
            WaitTimeSeconds=1,  # a short poll asks only some of SQS's servers
            VisibilityTimeout=_HIDDEN_SECONDS,
            MessageSystemAttributeNames=["SentTimestamp"],
        )
        return [(int(each["Attributes"]["SentTimestamp"]), each["ReceiptHandle"]) for each in reply.get("Messages", ())]
