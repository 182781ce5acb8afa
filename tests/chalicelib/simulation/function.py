"""One function instance, with its own caches and clock. Every request that it makes is a chance to go wrong."""

from contextlib import contextmanager

from pynamodb.connection import Connection
from pynamodb.exceptions import VerboseClientError

from chalicelib.engine.run import MINUTE, SECOND
from chalicelib.platform import FUNCTION_ERROR, Invocation, Platform, Quotas
from chalicelib.service import Service
from tests.chalicelib.simulation.kernel import require
from tests.support.rig import dynamodb_error, written_items

TABLE, BOUND_FUNCTION = "table", "bound"
MAX_TYPES = 3
MAX_CALL_DURATION = 15 * MINUTE
_READS = ("GetItem", "Query")
_BOOKKEEPING = ("run#", "request#", "lists#", "pollers#")


class Crash(BaseException):
    """The process is gone."""


class QueueDown(Exception):
    pass


class Function(Connection):
    max_delay = 15 * MINUTE

    def __init__(self, cloud):
        self._cloud, self._kernel = cloud, cloud.kernel
        self._drift = self._kernel.random.uniform(-1, 1)
        self.deadline, self.changed_something = 0, False
        self._log_keys = ("", "")  # the latest two: a message has a sender and a target
        self.service = Service(
            Platform(
                account="123456789012",
                region="us-east-1",
                quotas=Quotas(types=MAX_TYPES),
                dynamodb=self,
                table_name=TABLE,
                clock=self,
                entropy=self._kernel.random.randbytes,
                waiting=self,
                queues=self,
                functions=self,
                authority=None,
                shortcut=cloud.shortcut,
                lanes=cloud.lanes,
            )
        )

    def dispatch(self, operation, request):
        weather, chance = self._cloud.weather, self._kernel.chance
        partition, kind = _subject(request)
        if kind == "log" and partition != self._log_keys[0]:
            self._log_keys = (partition, self._log_keys[0])
        on_the_spot = (operation, kind) == weather.spot and chance(0.5) and self._stir(operation, kind)
        if on_the_spot:
            self._pass(self._kernel.span(weather.spot_seconds / 10, weather.spot_seconds))
        self._travel()
        if chance(weather.throttle):
            raise dynamodb_error("ThrottlingException")
        if operation in _READS:
            return self._cloud.read(operation, request)
        if chance(weather.conflict) and kind == "log" and operation != "DeleteItem":
            raise dynamodb_error("TransactionConflictException")
        self._write(operation, request)
        if chance(weather.crash):
            raise Crash
        if chance(weather.spot_failure if on_the_spot else weather.false_failure):
            raise dynamodb_error("InternalServerError")
        if operation != "TransactWriteItems" and chance(weather.sdk_retry):  # a transaction has a token
            self._travel()
            self._write(operation, request)
        return {}

    def _stir(self, operation, kind):
        is_message = kind == "receipt" or operation == "TransactWriteItems"
        return sum(map(self._cloud.stir, self._log_keys[: 1 + is_message]))

    def _write(self, operation, request):
        self._cloud.table.dispatch(operation, request)
        self.changed_something |= any(
            not item["pk"]["S"].startswith(_BOOKKEEPING) for item in written_items(operation, request)
        )

    def _travel(self):
        kernel, weather = self._kernel, self._cloud.weather
        stalls = kernel.chance(weather.stall)
        self._pass(kernel.span(0.02, weather.stall_seconds) if stalls else 500 + int(kernel.random.random() * 9_000))
        if kernel.chance(weather.crash):
            raise Crash

    def _pass(self, duration):
        self._kernel.sleep(min(duration, self.deadline - self._kernel.now))
        if self._kernel.now >= self.deadline:
            raise Crash

    def now(self):
        return self._kernel.now + round(self._drift * self._cloud.skew)

    def sleep(self, seconds):
        self._pass(round(seconds * SECOND))

    def poll_attempts(self, task_list, max_pollers):
        yield

    def announce(self, task_list):
        self._cloud.on_task(task_list)

    def send_at(self, due, message):
        delay = min(max(due - self.now(), 0), self.max_delay)
        self._send(lambda: self._cloud.enqueue(message, delay))

    def send_job(self, job):
        self._send(lambda: self._cloud.enqueue(job, 0))

    def _send(self, enqueue):
        self._travel()
        if self._kernel.chance(self._cloud.weather.throttle):
            raise QueueDown
        enqueue()
        if self._kernel.chance(self._cloud.weather.false_failure):
            raise QueueDown

    def abandoned_records(self, body):
        return None

    @contextmanager
    def acting_as(self, role_arn):
        yield self._invoke

    def _invoke(self, name, payload, seconds):
        if name == BOUND_FUNCTION:
            self._pass(self._kernel.span(0.01, 1))
            return self._cloud.on_bound_task(payload)
        require(self._cloud.invoked[payload] < 1, "a Lambda function ran twice", payload)
        self._cloud.invoked[payload] += 1
        duration = self._kernel.span(0.01, 30)
        self._pass(min(duration, seconds * SECOND))
        return (
            Invocation(payload, FUNCTION_ERROR if self._kernel.chance(0.2) else None)
            if duration < seconds * SECOND
            else None
        )


def _subject(request):
    """The partition that a request is about, and the kind of item."""
    request = next(iter(request["TransactItems"][0].values())) if "TransactItems" in request else request
    key = request.get("Item") or request.get("Key")
    pk = (key["pk"] if key else request["ExpressionAttributeValues"][":partition"])["S"]
    return pk, (key["sk"]["S"] if key and pk.startswith("run#") else pk).partition("#")[0]


def was_injected(error):
    """Whether a failure that the service logged is one that the simulator caused."""
    cause = error.__cause__ or error
    return isinstance(cause, QueueDown | VerboseClientError) and "Validation" not in str(cause)
