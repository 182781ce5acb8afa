"""The table with its stream and indexes, the queues, and the pool of function instances that they trigger."""

from collections import Counter, defaultdict, deque

import app
from chalicelib.engine.run import MINUTE, SECOND
from chalicelib.platform import Alarm, Job
from chalicelib.protocol.wire import encode
from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from tests.chalicelib.simulation.function import MAX_CALL_DURATION, TABLE, Crash, Function, was_injected
from tests.chalicelib.simulation.weather import CALM

_SCHEMA = table_schema()
_WARM_FUNCTIONS = 4
_HOUR, _STIRS_AN_HOUR = 60 * MINUTE, 12
_SUCCESS = {"batchItemFailures": []}


class Cloud:
    """Whoever uses it sets the `on_...` callbacks."""

    def __init__(self, kernel, skew):
        self.kernel, self.skew, self.weather = kernel, skew, CALM
        self.shortcut, self.lanes = kernel.chance(0.5), kernel.random.choice((1, 1, 3))
        self.table = MotoTable(TABLE, _SCHEMA, self._written)
        self.items, self.invoked = {}, Counter()  # a rewind takes one off each task that it opens again
        self._indexes = MotoTable(TABLE, _SCHEMA, lambda pk, sk, attributes: None)
        self._index_updates = deque()
        self._idle, self._batch = [], []
        self._records, self._unfinished = defaultdict(list), defaultdict(int)
        self._alarms, self._stirs = {}, defaultdict(int)
        self._sweep_planned = False
        self.on_write = self.on_task = self.on_settled = self.on_stir = self.on_thaw = None
        self.on_bound_task = self.on_list_jobs_done = None

    def call(self, handler, event):
        """The handler's answer, or None if its process died; and whether it changed a log or the registry."""
        kernel, idle = self.kernel, self._idle
        function = idle.pop(kernel.random.randrange(len(idle))) if len(idle) >= _WARM_FUNCTIONS else Function(self)
        return self.call_on(function, handler, event)

    def call_on(self, function, handler, event):
        kernel = self.kernel
        function.deadline, function.changed_something = kernel.now + MAX_CALL_DURATION, False
        app.instance.service = function.service
        try:
            answer = handler(event, None)
        except Crash:
            return None, function.changed_something
        changed = function.changed_something
        if self.weather is not CALM and kernel.chance(0.02):  # frozen, with all that it has cached
            kernel.spawn(self.on_thaw, function, after=kernel.span(600, 20_000))
        else:
            self._idle.append(function)
        return answer, changed

    def read(self, operation, request):
        if "IndexName" not in request:
            return self.table.dispatch(operation, request)
        updates = self._index_updates
        while updates and (updates[0][0] <= self.kernel.now or self.weather is CALM):
            self._indexes.dispatch(*updates.popleft()[1:])
        return self._indexes.dispatch(operation, request)

    def enqueue(self, message, delay):
        kernel = self.kernel
        if not isinstance(message, Alarm):  # an alarm is no unfinished work until it rings
            self._unfinished[_subject_of(message)] += 1
        kernel.spawn(self._deliver, message, isinstance(message, Alarm), after=delay + self._lateness())
        if kernel.chance(self.weather.repeat):
            kernel.spawn(self._deliver, message, True, after=delay + kernel.span(0.001, 100))

    def stir(self, log_key):
        """Repeats a log's latest records and alarm, and sends clients to it. False once there has been enough."""
        kernel, records = self.kernel, self._records[log_key]
        if not records or self._stirs[kernel.now // _HOUR] >= _STIRS_AN_HOUR:
            return False
        self._stirs[kernel.now // _HOUR] += 1
        self.on_stir(log_key)
        self._stream(kernel.random.choice((records[-1], kernel.random.choice(records))), kernel.span(0.001, 1))
        if log_key in self._alarms:
            kernel.spawn(self._deliver, self._alarms[log_key], True, after=kernel.span(0.001, 1))
        return True

    def _lateness(self):
        kernel = self.kernel
        return kernel.span(0.05, 6_000) if kernel.chance(self.weather.late) else kernel.span(0.002, 0.2)

    def _written(self, pk, sk, attributes):
        old = self.items.pop((pk, sk), None)
        if attributes:
            self.items[pk, sk] = attributes
        self.on_write(pk, sk, old, attributes)
        if "started" in (attributes or old) or "due" in (attributes or old):
            key = {"pk": {"S": pk}, "sk": {"S": sk}}
            update = ("PutItem", {"Item": attributes}) if attributes else ("DeleteItem", {"Key": key})
            lag = self.kernel.span(0.01, 200) if self.kernel.chance(self.weather.late) else 0
            self._index_updates.append((self.kernel.now + lag, *update))
        if attributes and sk == "wakeup":
            due = int(attributes["due"]["S"])
            self.kernel.spawn(self._sweep_for, (pk, sk), attributes, after=due - 90 * SECOND - self.kernel.now)
        if attributes and pk.startswith(LOG_PREFIX):
            record = {"dynamodb": {"Keys": {"pk": {"S": pk}, "sk": {"S": sk}}, "SequenceNumber": pk + sk}}
            self._records[pk].append(record)
            self._stream(record, self._lateness())
            if self.kernel.chance(self.weather.repeat):
                self._stream(record, self.kernel.span(0.002, 20))

    def _sweep_for(self, key, wakeup):
        """Stands in for the sweep of every minute, leaving out those that would find nothing to send."""
        if wakeup["queued"]["BOOL"]:
            self.kernel.sleep(int(wakeup["due"]["S"]) + MINUTE - self.kernel.now)
        while self.items.get(key) is wakeup:
            if not self._sweep_planned:
                self._sweep_planned = True
                self.kernel.spawn(self._sweep, after=-self.kernel.now % MINUTE)
            self.kernel.sleep(self.kernel.span(61, 600))

    def _sweep(self):
        self._sweep_planned = False
        self.call(
            _sweep_or_fail,
            {
                "version": "0",
                "account": "",
                "region": "",
                "detail": {},
                "detail-type": "",
                "source": "",
                "time": "",
                "id": "",
                "resources": [],
            },
        )

    def _stream(self, record, after):
        self._unfinished[_log_of(record)] += 1
        self.kernel.spawn(self._schedule, record, after=after)

    def _schedule(self, record):
        self._batch.append(record)
        self.kernel.sleep(self.kernel.span(0.001, 0.05))
        batch, self._batch = self._batch, []
        self.kernel.random.shuffle(batch)
        pending = batch
        while pending:
            answer, _ = self.call(app.scheduler, {"Records": pending})
            if answer == _SUCCESS:
                break
            if answer:
                numbers = [record["dynamodb"]["SequenceNumber"] for record in pending]
                pending = pending[numbers.index(answer["batchItemFailures"][0]["itemIdentifier"]) :]
            self.kernel.sleep(self.kernel.span(0.1, 5))
        for record in batch:
            self._finished(_log_of(record))

    def _deliver(self, message, newly_unfinished):
        kernel, log_key = self.kernel, _subject_of(message)
        self._unfinished[log_key] += newly_unfinished
        if isinstance(message, Alarm):
            self._alarms[log_key] = message
        if kernel.chance(self.weather.stir):
            self.stir(log_key)
        handler = app.runner if isinstance(message, Job) else app.timers
        while self.call(handler, {"Records": [{"messageId": "1", "body": encode(message)}]})[0] != _SUCCESS:
            kernel.sleep(kernel.span(1, 100))
        self._finished(log_key)

    def _finished(self, log_key):
        self._unfinished[log_key] -= 1
        if log_key and self.is_settled(log_key):
            self.on_settled(log_key)
        elif self.is_settled(log_key):
            self.on_list_jobs_done()

    def is_settled(self, log_key):
        return not self._unfinished[log_key]


def _subject_of(message):
    """None for the jobs of a bound list, which are about no one log."""
    return getattr(message, "log_key", None)


def _log_of(record):
    return record["dynamodb"]["Keys"]["pk"]["S"]


def _sweep_or_fail(event, context):
    """A sweep that fails is not tried again: the next one does its work."""
    try:
        app.sweeper(event, context)
    except Exception as error:
        if not was_injected(error):
            raise
