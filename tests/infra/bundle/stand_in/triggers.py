"""Lambda's event source mappings. Each step of one is a poll, and a call of its function if the poll found work."""

import json
import threading
import time

from tests.infra.bundle.stand_in.audit import stream_arn
from tests.support.driver import eventually


class StreamTrigger:
    """`deliver` can be replaced by `give_up` or `drop`."""

    pause = 0.02

    def __init__(self, mapping, function, streams, queues):
        self._mapping, self._function, self._streams, self._queues = mapping, function, streams, queues
        self._arn, self.deliver, self._idle_at = mapping["EventSourceArn"], self.invoke, 0
        self._patterns = [json.loads(entry["Pattern"]) for entry in mapping["FilterCriteria"]["Filters"]]
        self._idle = threading.Condition()
        for action in ("DescribeStream", "GetShardIterator", "GetRecords", "ListStreams"):
            function.acts(f"dynamodb:{action}", stream_arn(self._arn))
        (shard,) = streams.describe_stream(StreamArn=self._arn)["StreamDescription"]["Shards"]
        self._shard_id = shard["ShardId"]
        self._iterator = streams.get_shard_iterator(
            StreamArn=self._arn, ShardId=self._shard_id, ShardIteratorType=mapping["StartingPosition"]
        )["ShardIterator"]

    def step(self):
        began = time.monotonic()
        page = self._streams.get_records(ShardIterator=self._iterator, Limit=self._mapping["BatchSize"])
        self._iterator = page["NextShardIterator"]
        records = json.loads(json.dumps(page["Records"], default=lambda moment: int(moment.timestamp())))
        if wanted := [record for record in records if any(matches(record, pattern) for pattern in self._patterns)]:
            self.deliver([record | {"eventSourceARN": self._arn} for record in wanted])
        elif len(records) < self._mapping["BatchSize"]:
            with self._idle:
                self._idle_at = began
                self._idle.notify_all()
        return bool(records)

    def settle(self):
        """Waits until every change so far has been delivered, and every change that followed from those."""
        asked = time.monotonic()
        with self._idle:
            assert self._idle.wait_for(lambda: self._idle_at > asked, 60), "the stream did not come to rest"

    def invoke(self, records):
        assert self._function.invoke({"Records": records}) == {"batchItemFailures": []}

    def drop(self, records):
        """As if the records had outlived the stream's 24 hours."""

    def give_up(self, records):
        """As if the function had failed on them until its retries ran out."""
        first, last = (records[end]["dynamodb"]["SequenceNumber"] for end in (0, -1))
        notice = {
            "version": "1.0",
            "requestContext": {"functionArn": self._function.arn, "condition": "RetryAttemptsExhausted"},
            "responseContext": {"statusCode": 200, "functionError": "Unhandled"},
            "DDBStreamBatchInfo": {
                "streamArn": self._arn,
                "shardId": self._shard_id,
                "startSequenceNumber": first,
                "endSequenceNumber": last,
                "batchSize": len(records),
            },
        }
        destination = self._mapping["DestinationConfig"]["OnFailure"]["Destination"]
        self._function.acts("sqs:SendMessage", destination)
        self._queues.send_message(QueueUrl=queue_url(self._queues, destination), MessageBody=json.dumps(notice))


class QueueTrigger:
    pause = 0.1  # moto does not end a long poll when a delayed message comes due

    def __init__(self, mapping, function, queues):
        self._function, self._queues, self._size = function, queues, mapping["BatchSize"]
        self._arn, self._url = mapping["EventSourceArn"], queue_url(queues, mapping["EventSourceArn"])
        for action in ("GetQueueAttributes", "ReceiveMessage"):
            function.acts(f"sqs:{action}", self._arn)

    def step(self):
        messages = self._queues.receive_message(QueueUrl=self._url, MaxNumberOfMessages=self._size).get("Messages")
        if messages:
            records = [{"messageId": m["MessageId"], "body": m["Body"], "eventSourceARN": self._arn} for m in messages]
            outcome = self._function.invoke({"Records": records})
            self._function.acts("sqs:DeleteMessage", self._arn)
            entries = [{"Id": m["MessageId"], "ReceiptHandle": m["ReceiptHandle"]} for m in messages]
            self._queues.delete_message_batch(QueueUrl=self._url, Entries=entries)
            assert outcome == {"batchItemFailures": []}, self._function.log_lines()[-1]
        return bool(messages)

    def settle(self):
        """Waits until only delayed messages are left."""
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]

        def counts():
            return self._queues.get_queue_attributes(QueueUrl=self._url, AttributeNames=names)["Attributes"].values()

        eventually(lambda: set(counts()) == {"0"}, f"{self._arn} to empty", patience=90)


def queue_url(queues, arn):
    return queues.get_queue_url(QueueName=arn.rpartition(":")[2])["QueueUrl"]


def matches(value, pattern):
    """Lambda's event filtering, as far as exact values and prefixes."""
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(matches(value.get(name), part) for name, part in pattern.items())
    return any(value == rule if isinstance(rule, str) else str(value).startswith(rule["prefix"]) for rule in pattern)
