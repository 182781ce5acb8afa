"""Calls the API as a client would, and holds each answer to what the ledger says happened."""

from itertools import count
from typing import NamedTuple

import msgspec

import app
from chalicelib.protocol.wire import encode
from tests.chalicelib.simulation.kernel import require
from tests.support.rig import api_event


class Answer(NamedTuple):
    body: dict | None = None  # None unless the call was acknowledged
    fault: str | None = None  # None unless it was refused; with neither, the client cannot know
    message: str = ""


class Api:
    def __init__(self, cloud, ledger):
        self._cloud, self._ledger, self._numbers = cloud, ledger, count()
        self._expected = {}

    def mark(self):
        """A payload by which one call can be found in the histories."""
        return f'"mark-{next(self._numbers)}"'

    def __call__(self, operation, mark=None, function=None, **members):
        cloud, event = self._cloud, api_event(operation, encode(members).decode())
        reply, changed = cloud.call_on(function, app.api, event) if function else cloud.call(app.api, event)
        answer = _read(reply)
        require(not (answer.fault and changed), "a refused call changed something", operation, answer)
        require(not (members.get("dryRun") and changed), "a dry run changed something")
        if mark:
            self._expected[mark] = (1,) if answer.body is not None else (0,) if answer.fault else (0, 1)
            self._check_mark(mark)
        return answer

    def insist(self, operation, **members):
        while (answer := self(operation, **members)) == Answer():
            self._cloud.kernel.sleep(self._cloud.kernel.span(0.05, 2))
        return answer

    def repeat(self, operation, member, **members):
        """Makes a call with a request id until it is answered. Copies of it arrive at the same time, and much later."""
        kernel, mark, answers = self._cloud.kernel, self.mark(), []

        def send():
            answers.append(answer := self.insist(operation, **members, **{member: mark}, requestId=mark))
            require(answer.body == answers[0].body, "a repeat got another answer", operation, answers)
            body = answer.body or {}
            self._expected[mark] = (int(bool(body) and body.get("signaled", body.get("started", True))),)
            self._check_mark(mark)
            return answer

        for _ in range(kernel.random.choice((0, 1, 2))):
            kernel.spawn(send, after=kernel.span(0.001, 0.1) if kernel.chance(0.5) else kernel.span(1, 10_000))
        return send()

    def check_marks(self):
        for mark in self._expected:
            self._check_mark(mark)

    def _check_mark(self, mark):
        found = self._ledger.marks[mark]
        require(found in self._expected[mark], f"a call is in the history {found} times", mark, self._expected[mark])


def _read(reply):
    if reply is None or reply["statusCode"] >= 500:
        return Answer()
    body = msgspec.json.decode(reply["body"] or "{}")
    if reply["statusCode"] == 200:
        return Answer(body)
    fault = body["__type"].partition("#")[2]
    return Answer() if fault == "ThrottlingException" else Answer(None, fault, body["message"])
