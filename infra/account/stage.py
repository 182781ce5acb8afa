"""A stage: one deployment of swflet, in one account and region."""

import re
import time
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from infra.errors import DeploymentError
from infra.template.parameters import STAGE_PATTERN

_RETRIES = Config(retries={"mode": "standard", "total_max_attempts": 8})


class Caller(NamedTuple):
    """The IAM identity that runs the command, as STS reports it."""

    account: str
    arn: str

    @property
    def partition(self) -> str:
        return self.arn.split(":")[1]


class Stage:
    """A stage's names, and the AWS clients that reach it: `client(service)` returns one."""

    def __init__(self, name: str, session: boto3.Session, sleep: Callable[[float], None] = time.sleep) -> None:
        if not re.fullmatch(STAGE_PATTERN, name):
            raise DeploymentError("A stage's name is up to 20 lower-case letters, digits and hyphens, a letter first.")
        if not session.region_name:
            raise DeploymentError("No region is set. Name one with --region.")
        self.name, self.session, self.sleep = name, session, sleep
        self.region: str = session.region_name
        self.stack_name = f"swflet-{name}"
        self.client: Callable[[str], Any] = cache(partial(session.client, config=_RETRIES))
        self.profile_option = "" if session.profile_name == "default" else f" --profile {session.profile_name}"

    @cached_property
    def caller(self) -> Caller:
        identity = self.client("sts").get_caller_identity()
        return Caller(identity["Account"], identity["Arn"])

    def function_name(self, function: str) -> str:
        return f"{self.stack_name}-{function}"

    def log_group(self, function: str) -> str:
        return f"/aws/lambda/{self.function_name(function)}"

    def command(self, words: str) -> str:
        """Returns a `swflet` command with the options that reach this stage, for use in advice."""
        return f"`swflet {words} --stage {self.name} --region {self.region}{self.profile_option}`"

    def __str__(self) -> str:
        return f"{self.stack_name} in {self.region}, account {self.caller.account}"


def error_code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))
