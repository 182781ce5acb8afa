"""A deployed stage: its functions, what triggers them, and the running bill."""

import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from random import Random
from typing import Any

from benchmarks.aws import delays
from benchmarks.aws.instance import Instance
from benchmarks.aws.services import ACCOUNT, HOST, REGION, TABLE, USER, Services
from benchmarks.aws.timeline import Timeline
from benchmarks.meter import Partition
from benchmarks.workload import WorkloadFailed
from chalicelib.engine.run import MINUTE, SECOND
from chalicelib.store.keys import LOG_PREFIX
from infra.account import prices
from infra.template import functions as template
from infra.template.parameters import PARAMETERS
from swflet.swf.shapes import Json

_SUCCESS: Json = {"batchItemFailures": []}
_STREAM_BATCH = 100
_OF_RUNS = (LOG_PREFIX, "run#", "listing")
_CONSUMERS = {"TimerQueue": "timers", "JobQueue": "runner"}
_SCHEDULE_EVENT = dict.fromkeys(
    ("version", "account", "region", "detail", "detail-type", "source", "time", "id", "resources")
)


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How the simulated stage is deployed."""

    bound: bool = False
    cpu_slowdown: float | None = None  # by default, code always runs at the share of a core that its memory buys
    parameters: Mapping[str, object] = field(default_factory=dict)
    stream_readers: int = 1  # shards, times the batches that are taken from each at once


class Stage:
    """Invokes the functions as API Gateway, the stream, the queues and the schedule would, and keeps the bill."""

    def __init__(self, setup: Setup, work: Callable[[Json], Json], on_append: Callable[[str], None]) -> None:
        """`work` is the function that task lists are bound to. `on_append` is told the key of each log that grows."""
        self.timeline, self._random = Timeline(), Random(1)
        self.amounts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by function, in the price list's units
        self.writes: Counter[Partition] = Counter()
        self.reads: Counter[Partition] = Counter()
        self.busy: Counter[str] = Counter()  # microseconds, by function
        values = _parameters(setup.parameters)
        self._setup, self._environment, self._on_append = setup, _environment(values), on_append
        self._idle: dict[str, list[Instance]] = defaultdict(list)
        self._shards: list[deque[tuple[int, Json]]] = [deque() for _ in range(setup.stream_readers)]
        self._services = Services(self._on_write, self._on_message, work)
        self._waiting: dict[str, deque[list[Json]]] = defaultdict(deque)
        self._free = {name: int(values[f"{name.capitalize()}Concurrency"]) for name in _CONSUMERS.values()}
        self._sent_at = 0
        self._stored: set[tuple[str, str]] = set()
        self.timeline.spawn(self._sweep_forever)

    @property
    def items_of_runs(self) -> int:
        return sum(pk.startswith(_OF_RUNS) for pk, _ in self._stored)

    def call(self, event: Json) -> Json:
        way = delays.HTTP_API.draw(self._random) // 2
        self.amounts["api"]["http_request"] += 1
        self.timeline.sleep(way)
        reply: Json = self._invoke("api", event)
        self.timeline.sleep(way)
        return reply

    def _invoke(self, function: str, event: Json) -> Any:
        """Runs a function on any idle instance, as AWS promises no better."""
        idle, timeline = self._idle[function], self.timeline
        instance = idle.pop(self._random.randrange(len(idle))) if idle else self._new_instance(function)
        began = timeline.now
        result = instance.run(function, event)
        idle.append(instance)
        self.busy[function] += timeline.now - began
        self.amounts[function].update(
            prices.invocation_amounts(function, 1, ceil((timeline.now - began) / 1_000) / 1_000)
        )
        return result

    def _new_instance(self, function: str) -> Instance:
        if (slowdown := self._setup.cpu_slowdown) is None:
            slowdown = delays.WHOLE_CORE_MB / template.FUNCTION_MEMORY_MB[function]
        timeline = self.timeline
        return Instance(
            self._environment, lambda: timeline.now, timeline.sleep, partial(self._send, function), slowdown
        )

    def _send(self, function: str, service: str, operation: str, body: Any, is_first: bool) -> tuple[int, bytes]:
        amounts, way = self.amounts[function], delays.REQUESTS[service].draw(self._random) // 2
        self.timeline.sleep(way + is_first * delays.HANDSHAKE.draw(self._random))
        self._sent_at = self.timeline.now - way
        reply = self._services.answer(service, operation, body)
        usage = self._services.table.take()
        self.writes.update(usage.write_units)
        self.reads.update(usage.read_units)
        amounts.update(write_unit=usage.writes, read_unit=usage.reads)  # type: ignore[call-overload]
        match operation:
            case "SendMessage":
                amounts["sqs_request"] += 3  # it is received and deleted too
            case "PutEvents":
                amounts["event"] += body.count(b'"DetailType"')
            case "GetSecretValue":
                amounts["secret_request"] += 1
        self.timeline.sleep(way)
        return reply

    def _on_message(self, request: Json) -> None:
        """Delivers a message in an invocation of its own, which is the dearest case."""
        due = self._sent_at + request.get("DelaySeconds", 0) * SECOND + delays.QUEUE_DELIVERY.draw(self._random)
        records = [{"messageId": "1", "body": request["MessageBody"]}]
        self.timeline.spawn(self._receive, _CONSUMERS[request["QueueUrl"]], records, after=due - self.timeline.now)

    def _receive(self, function: str, records: list[Json]) -> None:
        waiting = self._waiting[function]
        waiting.append(records)
        if self._free[function]:
            self._free[function] -= 1
            while waiting:
                self._deliver(function, waiting.popleft())
            self._free[function] += 1

    def _on_write(self, pk: str, sk: str, attributes: Json | None) -> None:
        (self._stored.add if attributes else self._stored.discard)((pk, sk))
        if attributes and pk.startswith(LOG_PREFIX):
            self._on_append(pk)
            shard = self._shards[zlib.crc32(pk.encode()) % len(self._shards)]
            if not shard:
                self.timeline.spawn(self._follow, shard)
            record = {"dynamodb": {"Keys": {"pk": {"S": pk}, "sk": {"S": sk}}, "SequenceNumber": sk}}
            shard.append((self.timeline.now + delays.STREAM_LAG, record))

    def _follow(self, shard: deque[tuple[int, Json]]) -> None:
        timeline = self.timeline
        while shard:
            ready = [record for visible_at, record in shard if visible_at <= timeline.now][:_STREAM_BATCH]
            if ready:
                self._deliver("scheduler", ready)
                for _ in ready:
                    shard.popleft()
            if shard and len(ready) < _STREAM_BATCH:
                timeline.sleep(delays.STREAM_READ_EVERY - timeline.now % delays.STREAM_READ_EVERY)

    def _deliver(self, function: str, records: list[Json]) -> None:
        if self._invoke(function, {"Records": records}) != _SUCCESS:
            raise WorkloadFailed(f"The {function} function failed.")

    def _sweep_forever(self) -> None:
        while True:
            self.timeline.sleep(MINUTE - self.timeline.now % MINUTE)
            self._invoke("sweeper", _SCHEDULE_EVENT)


def _parameters(chosen: Mapping[str, object]) -> dict[str, str]:
    defaults = {name: entry.get("Default") for name, entry in PARAMETERS.items()}
    ours = {"AllowedPrincipals": USER, "Stage": "simulated", "AWS::AccountId": ACCOUNT, "AWS::Partition": "aws"}
    return {name: str(value) for name, value in {**defaults, **ours, **chosen}.items()}


def _environment(parameters: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that the template gives the functions. A resource is known by its logical id."""
    references = {name: source["Ref"] for name, source in template.environment().items() if "Ref" in source}
    variables = {name: parameters.get(reference, reference) for name, reference in references.items()}
    return variables | {"AWS_REGION": REGION, "SWFLET_HOST": HOST, "SWFLET_TABLE": TABLE}
