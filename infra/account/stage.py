"""One stage in one account and region, and the means by which the commands reach it and their user."""

import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from infra import DeploymentError
from infra.template.parameters import STAGE_PATTERN

_RETRIES = Config(retries={"mode": "standard", "total_max_attempts": 8})


class Terminal(Protocol):
    def say(self, text: str = "") -> None: ...

    def confirm(self, question: str) -> bool: ...

    def working(self, text: str) -> AbstractContextManager[Callable[[str], None]]:
        """Shows that something is under way. Yields a function that replaces the text."""


class Caller(NamedTuple):
    account: str
    arn: str

    @property
    def partition(self) -> str:
        return self.arn.split(":")[1]


class Stage:
    def __init__(self, name: str, session: boto3.Session, sleep: Callable[[float], None] = time.sleep) -> None:
        if not re.fullmatch(STAGE_PATTERN, name):
            raise DeploymentError("A stage's name is up to 20 lower-case letters, digits and hyphens, a letter first.")
        if not session.region_name:
            raise DeploymentError("No region is set. Name one with --region.")
        self.name, self.session, self.sleep = name, session, sleep
        self.region: str = session.region_name
        self.stack_name = f"swflet-{name}"
        self._clients: dict[str, Any] = {}

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self.session.client(service, config=_RETRIES)
        return self._clients[service]

    @cached_property
    def caller(self) -> Caller:
        identity = self.client("sts").get_caller_identity()
        return Caller(identity["Account"], identity["Arn"])

    def function_name(self, function: str) -> str:
        return f"{self.stack_name}-{function}"

    def log_group(self, function: str) -> str:
        return f"/aws/lambda/{self.function_name(function)}"

    def command(self, words: str) -> str:
        """For advice: as it must be typed to reach this stage."""
        profile = self.session.profile_name
        chosen = "" if profile == "default" else f" --profile {profile}"
        return f"`swflet {words} --stage {self.name} --region {self.region}{chosen}`"

    def __str__(self) -> str:
        return f"{self.stack_name} in {self.region}, account {self.caller.account}"


def error_code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))
