"""An AWS account for the stack's commands: moto behind an emulator, and stand-ins where moto stops."""

import ipaddress
import json
import socket
import zipfile
from functools import cache
from types import SimpleNamespace

import boto3
import botocore.handlers
import botocore.session
from click.testing import CliRunner

from chalicelib.store.models import table_schema
from infra.command_line import main
from tests.support.endpoints import post

USER = "arn:aws:iam::123456789012:user/"
BUCKET = "swflet-code-123456789012-us-east-1"

_shared_loader = cache(botocore.session.create_loader)  # reading the models again is most of what a command costs


class MotoAccount:
    def __init__(self, endpoint, monkeypatch, template, folder):
        self.template, self.folder = template, folder
        self.endpoint, self.quota, self._monkeypatch = endpoint, 10, monkeypatch
        self._answers, self._edits, self.calls = {}, {}, []
        post(endpoint, "/_swflet/reset")
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        keep_to_loopback(monkeypatch)
        monkeypatch.setattr(botocore.session, "create_loader", _shared_loader)
        hooks = [
            ("before-parameter-build", self._record),
            ("before-call", self._answer),
            ("after-call", self._edit),
        ]
        monkeypatch.setattr(botocore.handlers, "BUILTIN_HANDLERS", [*botocore.handlers.BUILTIN_HANDLERS, *hooks])
        self.use_region("us-east-1")
        self.become_user("owner")
        # moto has no GetAccountSettings.
        self.answer("GetAccountSettings", lambda _: {"AccountLimit": {"UnreservedConcurrentExecutions": self.quota}})

    def use_region(self, region):
        """For the test's own clients. Commands go by their options."""
        self._session, self._clients = boto3.Session("test", "test", region_name=region), {}

    def client(self, service):
        if service not in self._clients:
            self._clients[service] = self._session.client(service)
        return self._clients[service]

    def queue(self, logical_id, stack="swflet-prod"):
        (url,) = self.client("sqs").list_queues(QueueNamePrefix=f"{stack}-{logical_id}")["QueueUrls"]
        return url

    def become_user(self, name):
        iam = self.client("iam")
        iam.create_user(UserName=name)
        self.use_keys(iam.create_access_key(UserName=name)["AccessKey"])

    def use_keys(self, keys):
        self._monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["AccessKeyId"])
        self._monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["SecretAccessKey"])
        self._monkeypatch.setenv("AWS_SESSION_TOKEN", keys.get("SessionToken", ""))

    def answer(self, operation, answer):
        """`answer` takes the request. It returns a reply in the server's place, or None to let the call through."""
        self._answers[operation] = answer

    def refuse(self, operation, code, message="Refused"):
        self.answer(operation, lambda _: {"Error": {"Code": code, "Message": message}})

    def edit(self, operation, edit):
        """`edit` changes each successful reply in place."""
        self._edits[operation] = edit

    def requests(self, operation):
        return [request for name, request in self.calls if name == operation]

    def run(self, *arguments, typed=None, status=0):
        result = CliRunner().invoke(main, [str(each) for each in arguments], input=typed, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def package(self, code="", *, triggers=False):
        """The real template with a small bundle.

        moto runs a trigger's function in Docker during the write, so only tests that write nothing keep the triggers.
        """
        resources = self.template["Resources"]
        kept = {name: it for name, it in resources.items() if triggers or not it["Type"].endswith("EventSourceMapping")}
        (self.folder / "template.json").write_text(json.dumps(self.template | {"Resources": kept}))
        with zipfile.ZipFile(self.folder / "deployment.zip", "w") as bundle:
            bundle.writestr(zipfile.ZipInfo("app.py"), code)
        return self.folder

    def deploy(self, *options, code="", triggers=False, status=0):
        return self.run("deploy", "--yes", "--package", self.package(code, triggers=triggers), *options, status=status)

    def deploy_untried(self, *options, **more):
        """A first deployment that does not list its deployer, and so spends no time on the test workflow."""
        return self.deploy("--allow", f"{USER}worker", "--disallow", f"{USER}owner", *options, **more)

    def stacks(self):
        return self.client("cloudformation").list_stacks()["StackSummaries"]

    def parameters(self, stack="swflet-prod"):
        (found,) = self.client("cloudformation").describe_stacks(StackName=stack)["Stacks"]
        return {each["ParameterKey"]: each["ParameterValue"] for each in found["Parameters"]}

    def create_table(self, name, **changes):
        """As a restore leaves one: no stream, no recovery and no protection."""
        self.client("dynamodb").create_table(TableName=name, **table_schema() | changes)

    def tables(self):
        return self.client("dynamodb").list_tables()["TableNames"]

    def bundles(self, bucket=BUCKET):
        return [entry["Key"] for entry in self.client("s3").list_objects_v2(Bucket=bucket).get("Contents", ())]

    def _record(self, model, params, context, **_):
        context["request"] = dict(params)
        self.calls.append((model.name, context["request"]))

    def _answer(self, model, context, **_):
        if model.name in self._answers and (reply := self._answers[model.name](context["request"])) is not None:
            return SimpleNamespace(status_code=400 if "Error" in reply else 200), reply
        return None

    def _edit(self, model, parsed, **_):
        if "Error" in parsed:
            return
        if model.name == "DescribeStacks":
            self._add_outputs(parsed["Stacks"][0])
        if model.name in self._edits:
            self._edits[model.name](parsed)

    def _add_outputs(self, stack):
        """moto computes none for a stack that a change set made."""
        if stack["StackStatus"] not in ("CREATE_COMPLETE", "UPDATE_COMPLETE") or stack["StackName"].startswith(
            "worker-"
        ):
            return
        name, parameters = stack["StackName"], {p["ParameterKey"]: p["ParameterValue"] for p in stack["Parameters"]}
        outputs = {
            # moto makes no HTTP API and runs no function, so the emulator's own SWF stands in for the stack's.
            "Endpoint": self.endpoint,
            "TableName": parameters["ExistingTable"] or name,
            "SigningSecretArn": f"{name}-secret",  # nor does it make the secret
            "RunnerRoleArn": f"arn:aws:iam::123456789012:role/{name}-runner",
            **{f"{queue}Url": self.queue(queue, name) for queue in ("TimerQueue", "JobQueue", "FailedQueue")},
        }
        stack["Outputs"] = [{"OutputKey": key, "OutputValue": value} for key, value in outputs.items()]


def keep_to_loopback(monkeypatch):
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert ipaddress.ip_address(host).is_loopback
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
