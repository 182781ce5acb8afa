"""Gives a request that has an id one effect and one answer, however often it arrives."""

from collections.abc import Callable

from chalicelib.engine.change import Change
from chalicelib.operations.call import Call
from chalicelib.protocol import Json
from chalicelib.protocol.faults import Fault, RepeatedFault, RequestIdReusedFault
from chalicelib.protocol.wire import encode
from chalicelib.store.keys import digest, log_key
from chalicelib.store.table import Put


class RepeatableRequest:
    """A request with an id, which belongs to its caller in its domain."""

    def __init__(self, call: Call) -> None:
        self._store, self._id = call.store, call.request["requestId"]
        # The role and not its session, since a retry may come with new keys.
        self._key = digest(call.permissions and call.permissions.principal_arn, call.domain, self._id)
        self._content = digest(call.operation, encode(call.request))

    def first_answer(self) -> Json | None:
        """Returns the answer that the request has had, if any, or raises its refusal."""
        stored = self._store.answers.get(self._key)
        if stored is None:
            return None
        if stored.content != self._content:
            raise RequestIdReusedFault(self._id)
        answer: Json = stored.answer
        if "__type" in answer:
            raise RepeatedFault(answer)
        return answer

    def put_action(self, answer: Json) -> Put:
        """Returns the write of the answer, for the transaction that has the request's effect."""
        return self._store.answers.put_action(self._key, self._content, answer)

    def settle(self, outcome: Json | Fault) -> Json:
        """Returns or raises the outcome of a request that had no effect, unless a copy of it was answered first.

        It is stored too, or a copy that was held up on its way could still have an effect.
        """
        action = self.put_action(outcome.body if isinstance(outcome, Fault) else outcome)
        for _ in self._store.retries.attempts():
            if self._store.table.put(*action):
                break
            if first := self.first_answer():
                return first
        if isinstance(outcome, Fault):
            raise outcome
        return outcome


def change_once(call: Call, rule: Callable[[Change], Json], lasting: tuple[type[Fault], ...]) -> Json:
    """Applies a rule to the log of the request's workflow id, and returns its answer. A repeat gets the first answer.

    `lasting` are the refusals that come from the log's state, and that a repeat must get too.
    """
    key, log = log_key(call.domain, call.request["workflowId"]), call.store.log
    if "requestId" not in call.request:
        return log.change(key, rule)
    request, changes = RepeatableRequest(call), list[Change]()

    def decide(change: Change) -> Json:
        changes.append(change)
        return request.first_answer() or rule(change)

    try:
        answer = log.change(key, decide, request.put_action)
    except lasting as fault:
        return request.settle(fault)
    return answer if changes[-1].steps else request.settle(answer)
