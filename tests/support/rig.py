"""Several function instances on one table, where nothing happens until the test says so."""

import json
import random
from contextlib import contextmanager
from dataclasses import replace

from pynamodb.connection import Connection
from pynamodb.exceptions import VerboseClientError

from chalicelib.engine.run import MINUTE, SECOND
from chalicelib.platform import Invocation, Platform, Quotas
from chalicelib.protocol import extension
from chalicelib.protocol.wire import encode
from chalicelib.service import Service
from chalicelib.store.keys import LOG_PREFIX

KIND = {"name": "kind", "version": "1"}
LIST = {"name": "list"}
DOMAIN = {"domain": "domain"}


class Refusal(Exception):
    def __init__(self, status, body):
        super().__init__(status, body)
        self.status, self.code, self.message = status, body["__type"].partition("#")[2], body["message"]


def dynamodb_error(code):
    return VerboseClientError({"Error": {"Code": code, "Message": code}}, "request", {})


def api_event(operation, body, headers=()):
    prefix = extension.TARGET_PREFIX if operation in extension.OPERATIONS else "SimpleWorkflowService."
    return {
        "rawPath": "/",
        "rawQueryString": "",
        "headers": {"x-amz-target": prefix + operation, **dict(headers)},
        "requestContext": {"requestId": "request", "http": {"method": "POST", "sourceIp": "127.0.0.1"}},
        "body": body,
        "isBase64Encoded": False,
    }


def call_service(service, operation, members):
    reply = service.answer(api_event(operation, encode(members).decode()))
    body = json.loads(reply["body"] or "{}")
    if reply["statusCode"] != 200:
        raise Refusal(reply["statusCode"], body)
    return body


def decision(decision_type, **attributes):
    member = f"{decision_type[0].lower()}{decision_type[1:]}DecisionAttributes"
    return {"decisionType": decision_type, member: attributes}


def written_items(operation, request):
    puts = [action["Put"] for action in request.get("TransactItems", []) if "Put" in action]
    return [put["Item"] for put in ([request] if operation == "PutItem" else puts)]


class Tap(Connection):
    """Passes requests on, feeds the rig's stream, and lets a test step in."""

    def __init__(self, rig):
        super().__init__()
        self.rig, self.requests = rig, []
        self.around = lambda operation, request, send: send()

    def dispatch(self, operation, request):
        self.requests.append((operation, request))
        return self.around(operation, request, lambda: self._send(operation, request))

    def _send(self, operation, request):
        reply = self.rig.dynamodb.dispatch(operation, dict(request))
        for item in written_items(operation, request):
            if item["pk"]["S"].startswith(LOG_PREFIX):
                keys = {"pk": item["pk"], "sk": item["sk"]}
                self.rig.stream.append({"dynamodb": {"Keys": keys, "SequenceNumber": item["sk"]["S"]}})
        return reply


class Function:
    def __init__(self, rig, authority=None, **ports):
        self.tap = Tap(rig)
        platform = Platform(
            account="123456789012",
            region="us-east-1",
            quotas=Quotas(domains=10_000),
            dynamodb=self.tap,
            table_name=rig.table_name,
            clock=rig,
            entropy=rig.random.randbytes,
            waiting=rig,
            queues=rig,
            functions=rig,
            authority=authority,
        )
        self.service = Service(replace(platform, **ports))

    def __call__(self, operation, **members):
        return call_service(self.service, operation, members)

    def before_next(self, operation, action):
        """Runs `action` just before this function's next such request, as another function might."""

        def around(name, request, send):
            if name == operation:
                self.tap.around = lambda operation, request, send: send()
                action()
            return send()

        self.tap.around = around

    def start(self, workflow_id="id", **members):
        run = self("StartWorkflowExecution", **DOMAIN, workflowId=workflow_id, workflowType=KIND, **members)
        return {"workflowId": workflow_id, **run}

    def poll(self, kind):
        return self(f"PollFor{kind}Task", **DOMAIN, taskList=LIST)

    def decide(self, *decisions):
        self("RespondDecisionTaskCompleted", taskToken=self.poll("Decision")["taskToken"], decisions=decisions)

    def signal(self, workflow_id="id", **members):
        self("SignalWorkflowExecution", **DOMAIN, workflowId=workflow_id, signalName="signal", **members)

    def history(self, execution, **members):
        page = self("GetWorkflowExecutionHistory", **DOMAIN, execution=execution, **members)
        while "nextPageToken" in page:
            yield from page["events"]
            page = self(
                "GetWorkflowExecutionHistory",
                **DOMAIN,
                execution=execution,
                **members | {"nextPageToken": page["nextPageToken"]},
            )
        yield from page["events"]

    def event_types(self, execution):
        return [event["eventType"] for event in self.history(execution)]


class Rig:
    """Is also the platform's clock, queues, polls and Lambda. Delays are limited as in SQS."""

    max_delay = 15 * MINUTE

    def __init__(self, dynamodb, table_name):
        self.dynamodb, self.table_name = dynamodb, table_name
        self.time, self.random = 1_800_000_000 * SECOND, random.Random(1)
        self.stream, self.delayed, self.jobs, self.invocations = [], [], [], []
        self.background = Function(self)
        api = self.function()
        api("RegisterDomain", name="domain", workflowExecutionRetentionPeriodInDays="1")
        shared = {**DOMAIN, **KIND, "defaultTaskList": LIST, "defaultTaskStartToCloseTimeout": "NONE"}
        api(
            "RegisterWorkflowType",
            **shared,
            defaultExecutionStartToCloseTimeout="31536000",
            defaultChildPolicy="TERMINATE",
        )
        timeouts = {f"defaultTask{name}Timeout": "NONE" for name in ("Heartbeat", "ScheduleToStart", "ScheduleToClose")}
        api("RegisterActivityType", **shared, **timeouts)

    def function(self, authority=None, **ports):
        return Function(self, authority, **ports)

    def settle(self):
        service = self.background.service
        while self.stream or self.jobs or any(due <= self.time for due, _ in self.delayed):
            records, self.stream = self.stream, []
            assert service.follow_stream(records) == {"batchItemFailures": []}
            ready, self.jobs = self.jobs + [message for due, message in self.delayed if due <= self.time], []
            self.delayed = [(due, message) for due, message in self.delayed if due > self.time]
            assert service.receive([{"messageId": "1", "body": encode(m)} for m in ready]) == {"batchItemFailures": []}

    def wait(self, seconds):
        self.time += round(seconds * SECOND)
        self.background.service.sweep()
        self.settle()

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += round(seconds * SECOND)

    def poll_attempts(self, task_list, max_pollers):
        yield

    def announce(self, task_list):
        pass

    def send_at(self, due, message):
        assert due - self.time <= self.max_delay
        self.delayed.append((due, message))

    def abandoned_records(self, body):
        return None

    def send_job(self, job):
        self.jobs.append(job)

    @contextmanager
    def acting_as(self, role_arn):
        yield lambda name, payload, seconds: self.invocations.append(payload) or Invocation(payload)
