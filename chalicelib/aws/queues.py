"""The timers' and the runner's queues, on SQS."""

import json
from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

import msgspec

from chalicelib.engine.run import SECOND
from chalicelib.platform import Clock, Job, TimerMessage
from chalicelib.protocol import Json
from chalicelib.store.keys import LOG_PREFIX

_MAX_DELAY_SECONDS = 900
_BATCH_INFO = "DDBStreamBatchInfo"
_MAX_STREAM_PAGES = 100


class SqsQueues:
    """The platform's `Queues`, on SQS."""

    max_delay = _MAX_DELAY_SECONDS * SECOND

    def __init__(
        self, sqs: Callable[[], Any], streams: Callable[[], Any], timer_queue: str, job_queue: str, clock: Clock
    ) -> None:
        self._sqs, self._streams, self._clock = sqs, streams, clock
        self._timer_queue, self._job_queue = timer_queue, job_queue

    def send_at(self, due: int, message: TimerMessage) -> None:
        delay = min(max(ceil((due - self._clock.now()) / SECOND), 0), _MAX_DELAY_SECONDS)
        self._sqs().send_message(QueueUrl=self._timer_queue, MessageBody=_body(message), DelaySeconds=delay)

    def send_job(self, job: Job) -> None:
        self._sqs().send_message(QueueUrl=self._job_queue, MessageBody=_body(job))

    def abandoned_records(self, body: str) -> Iterator[Json] | None:
        batch = json.loads(body).get(_BATCH_INFO)
        return self._reread(batch) if batch else None

    def _reread(self, batch: Json) -> Iterator[Json]:
        """Yields the log items' stream records that Lambda gave up on.

        The notice gives only a range of one shard, which also holds the records that the filter left out.
        """
        streams, last = self._streams(), int(batch["endSequenceNumber"])
        iterator = streams.get_shard_iterator(
            StreamArn=batch["streamArn"],
            ShardId=batch["shardId"],
            ShardIteratorType="AT_SEQUENCE_NUMBER",
            SequenceNumber=batch["startSequenceNumber"],
        )["ShardIterator"]
        for _ in range(_MAX_STREAM_PAGES):
            page = streams.get_records(ShardIterator=iterator)
            for record in page["Records"]:
                if record["eventName"] == "INSERT" and record["dynamodb"]["Keys"]["pk"]["S"].startswith(LOG_PREFIX):
                    yield record
                if int(record["dynamodb"]["SequenceNumber"]) >= last:
                    return
            if not (iterator := page.get("NextShardIterator")):
                return
        raise LookupError(f"The stream did not reach record {last}")


def _body(message: msgspec.Struct) -> str:
    return msgspec.json.encode(message).decode()
