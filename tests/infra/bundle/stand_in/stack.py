"""A running stage: the template's resources, functions and triggers, and a principal who may call it."""

import shutil
import tempfile
import threading
import traceback
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from botocore.config import Config

import swflet
from swflet.emulator_process import running_emulator
from tests.infra.bundle.stand_in.audit import Audit
from tests.infra.bundle.stand_in.functions import Function, Hurry
from tests.infra.bundle.stand_in.gateway import proxy_to
from tests.infra.bundle.stand_in.resources import create_resources
from tests.infra.bundle.stand_in.servers import serving
from tests.infra.bundle.stand_in.template import Template
from tests.infra.bundle.stand_in.triggers import QueueTrigger, StreamTrigger
from tests.infra.bundle.stand_in.user_functions import UserFunctions
from tests.support.dynamodb_local import running_dynamodb_local
from tests.support.iam import ACCOUNT, NO_RETRIES, REGION, Account, allow, document, session_with

STAGE, API_PROCESSES = "test", 3
PARAMETERS = {
    "Stage": STAGE,
    "CodeBucket": "bucket",
    "CodeKey": "deployment.zip",
    "AllowedPrincipals": f"arn:aws:iam::{ACCOUNT}:user/*,arn:aws:iam::{ACCOUNT}:role/*",
    "ParkedPolls": "1000",
    "Metrics": "true",
    "Events": "true",
}
SWEEP = {"version": "0", "id": "sweep", "source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}
SWEEP |= {"account": ACCOUNT, "region": REGION, "time": "2027-01-01T00:00:00Z", "resources": []}


@contextmanager
def running_stack(package, folder):
    with ExitStack() as running:
        yield Stack(package, folder, running)


class Stack:
    def __init__(self, package, folder, running):
        self._running, self.template = running, Template(package.template, PARAMETERS)
        self.audit, self.hurry, self.user_functions = Audit(), Hurry(), UserFunctions()
        self._code, self.trigger_errors = folder / "task", []
        shutil.unpack_archive(package.bundle, self._code)
        self._start_services()
        create_resources(self.template, self.clients)
        self.endpoint = running.enter_context(serving(lambda *request: proxy_to(self.api, *request)))
        self._start_functions()
        self._start_triggers()
        self.caller = self.account.user(allow(["swf:*", "iam:PassRole"]))
        self.lambda_role = self._create_lambda_role()

    def connect(self, principal=None, **config):
        """A client that never retries, since a retry would hide a lost race."""
        settings = NO_RETRIES.merge(Config(**{"max_pool_connections": 32} | config))
        return swflet.connect(self.endpoint, (principal or self.caller).session, settings)

    @contextmanager
    def api_deployed_with(self, **parameters):
        self.api = self._function(self.template.with_parameters(parameters).properties("Api"), API_PROCESSES)
        try:
            yield
        finally:
            self.api.stop()
            self.api = self.functions["Api"]

    def advance(self, seconds):
        """Moves the functions' clocks on, though not SQS's, and then sweeps."""
        self.hurry.clock_shift += seconds
        self.functions["Sweeper"].invoke(SWEEP)
        self.settle()

    def settle(self):
        for trigger in (self.stream, *self._queue_triggers, self.stream):
            trigger.settle()

    def items(self):
        return self._read("scan")

    def partition(self, key):
        return self._read("query", KeyConditionExpression="pk = :key", ExpressionAttributeValues={":key": {"S": key}})

    def empty_partition(self, key):
        for item in self.partition(key):
            place = {"pk": item["pk"], "sk": item["sk"]}
            self.clients["dynamodb"].delete_item(TableName=self.template.output("TableName"), Key=place)

    def policies(self, function):
        role = self.template.properties(function.properties["Role"].rpartition("/")[2])
        assert "ManagedPolicyArns" not in role
        return [policy["PolicyDocument"] for policy in role["Policies"]]

    def _read(self, operation, **request):
        request |= {"TableName": self.template.output("TableName"), "ConsistentRead": True}
        return self.clients["dynamodb"].get_paginator(operation).paginate(**request).build_full_result()["Items"]

    def _start_services(self):
        start, session = self._running.enter_context, session_with("test", "test")
        emulator = start(running_emulator("--in-memory", "--allow-host", f"sts.{REGION}.amazonaws.com"))
        endpoints = dict.fromkeys(("sqs", "sts", "iam", "secretsmanager", "events"), emulator)
        endpoints |= dict.fromkeys(("dynamodb", "dynamodbstreams"), start(running_dynamodb_local()))
        endpoints["lambda"] = start(serving(self.user_functions.answer))
        self.account = Account(emulator)
        self.clients = {
            name: session.client(name, endpoint_url=url, config=NO_RETRIES) for name, url in endpoints.items()
        }
        self.endpoint_variables = {
            f"AWS_ENDPOINT_URL_{client.meta.service_model.service_id.upper().replace(' ', '_')}": endpoints[name]
            for name, client in self.clients.items()
        }

    def _start_functions(self):
        self.functions = {}
        for name in self.template.ids_of("Lambda::Function"):
            function = self._function(self.template.properties(name), API_PROCESSES if name == "Api" else 1)
            self._running.callback(function.stop)
            self.template.created(name, function.name, Arn=function.arn)
            self.functions[name] = function
        self.api = self.functions["Api"]

    def _function(self, properties, rotation):
        aws_host, local_host = (urlsplit(url).netloc for url in (self.template.output("Endpoint"), self.endpoint))
        variables = properties["Environment"]["Variables"]
        variables |= {variable: local_host for variable, value in variables.items() if value == aws_host}
        logs = Path(tempfile.mkdtemp(dir=self._code.parent))
        return Function(properties, self._code, logs, self.endpoint_variables, self.hurry, self.audit, rotation)

    def _start_triggers(self):
        by_name, sqs = {function.name: function for function in self.functions.values()}, self.clients["sqs"]
        self._queue_triggers, stopped = [], threading.Event()
        for mapping in map(self.template.properties, self.template.ids_of("Lambda::EventSourceMapping")):
            assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
            function = by_name[mapping["FunctionName"]]
            if ":sqs:" in mapping["EventSourceArn"]:
                self._queue_triggers.append(trigger := QueueTrigger(mapping, function, sqs))
            else:
                self.stream = trigger = StreamTrigger(mapping, function, self.clients["dynamodbstreams"], sqs)
            thread = threading.Thread(target=self._keep_polling, args=[trigger, stopped], daemon=True)
            thread.start()
            self._running.callback(thread.join, 10)
            self._running.callback(stopped.set)

    def _keep_polling(self, trigger, stopped):
        while not stopped.is_set():
            try:
                busy = trigger.step()
            except Exception:
                self.trigger_errors.append(traceback.format_exc())
                busy = False
            stopped.wait(0 if busy else trigger.pause)

    def _create_lambda_role(self):
        runner = self.template.output("RunnerRoleArn")
        trust = document({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": runner}})
        return self.account.iam.create_role(RoleName="invoker", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
