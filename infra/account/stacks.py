"""A stage's CloudFormation stack: reading it, changing it through a change set, and deleting it."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from infra import DeploymentError
from infra.account.stage import Stage, Terminal, error_code

_PAUSE_SECONDS = 2
_NO_CHANGES = ("didn't contain changes", "No updates are to be performed")  # CloudFormation has no code for this
_SUCCEEDED = {"CREATE_COMPLETE", "UPDATE_COMPLETE", "DELETE_COMPLETE"}


@dataclass(frozen=True, kw_only=True)
class Stack:
    id: str
    status: str
    parameters: Mapping[str, str]
    outputs: Mapping[str, str]

    @property
    def is_only_proposed(self) -> bool:
        return self.status == "REVIEW_IN_PROGRESS"

    @property
    def is_busy(self) -> bool:
        return self.status.endswith("_IN_PROGRESS") and not self.is_only_proposed


class Change(NamedTuple):
    action: str
    resource: str
    type: str
    may_replace: bool

    def __str__(self) -> str:
        return f"{self.action:<7}{self.resource} ({self.type}){', may be replaced' if self.may_replace else ''}"


@dataclass(frozen=True, kw_only=True)
class ChangeSet:
    id: str
    stack_id: str
    creates_stack: bool
    changes: tuple[Change, ...] = ()


class Stacks:
    def __init__(self, stage: Stage, terminal: Terminal, name: str | None = None) -> None:
        """`name` is that of another stack than the stage's own."""
        self._name = name or stage.stack_name
        self._stage, self._terminal, self._client = stage, terminal, stage.client("cloudformation")

    def find(self) -> Stack | None:
        try:
            return self._describe(self._name)
        except ClientError as error:
            if error_code(error) == "ValidationError" and "does not exist" in str(error):
                return None
            raise

    def deployed(self) -> Stack:
        stack = self.find()
        if stack is None or "Endpoint" not in stack.outputs:
            state = f"is {stack.status}" if stack else "does not exist"
            raise DeploymentError(f"The stack {self._stage}, {state}. Check --stage, --region and --profile.")
        return stack

    def template(self) -> str:
        """As it was deployed. botocore has parsed it."""
        return json.dumps(self._client.get_template(StackName=self._name)["TemplateBody"], separators=(",", ":"))

    def propose(self, template: str, parameters: Mapping[str, str], *, create: bool) -> ChangeSet | None:
        """None if nothing would change."""
        created = self._client.create_change_set(
            StackName=self._name,
            ChangeSetName=f"swflet-{uuid.uuid4().hex}",
            ChangeSetType="CREATE" if create else "UPDATE",
            TemplateBody=template,
            Parameters=[{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()],
            Capabilities=["CAPABILITY_NAMED_IAM"],
        )
        change_set_id = created["Id"]
        while (state := self._client.describe_change_set(ChangeSetName=change_set_id))["Status"] in (
            "CREATE_PENDING",
            "CREATE_IN_PROGRESS",
        ):
            self._stage.sleep(_PAUSE_SECONDS)
        usable = state["Status"] == "CREATE_COMPLETE"
        changes = tuple(self._changes(change_set_id)) if usable else ()
        change_set = ChangeSet(id=change_set_id, stack_id=created["StackId"], creates_stack=create, changes=changes)
        if usable:
            return change_set
        reason = state.get("StatusReason", state["Status"])
        unchanged = any(words in reason for words in _NO_CHANGES)
        causes = [] if unchanged else [reason, *self._failed_validations(change_set)]
        self.discard(change_set)
        if causes:
            raise DeploymentError("CloudFormation refused the change:" + _listed(causes))
        return None

    def discard(self, change_set: ChangeSet) -> None:
        self._client.delete_change_set(ChangeSetName=change_set.id)
        if change_set.creates_stack:  # proposing it made an empty stack
            self._client.delete_stack(StackName=change_set.stack_id)

    def apply(self, change_set: ChangeSet) -> Stack:
        before = self._newest_event(change_set.stack_id)
        self._client.execute_change_set(ChangeSetName=change_set.id, ClientRequestToken=f"swflet-{uuid.uuid4().hex}")
        return self._follow(change_set.stack_id, before)

    def delete(self, stack: Stack) -> None:
        before = self._newest_event(stack.id)
        self._client.delete_stack(StackName=stack.id)
        self._follow(stack.id, before)

    def _describe(self, name_or_id: str) -> Stack:
        (found,) = self._client.describe_stacks(StackName=name_or_id)["Stacks"]
        return Stack(
            id=found["StackId"],
            status=found["StackStatus"],
            parameters={each["ParameterKey"]: each.get("ParameterValue", "") for each in found.get("Parameters", ())},
            outputs={each["OutputKey"]: each.get("OutputValue", "") for each in found.get("Outputs", ())},
        )

    def _changes(self, change_set_id: str) -> Iterator[Change]:
        for page in self._client.get_paginator("describe_change_set").paginate(ChangeSetName=change_set_id):
            for entry in page.get("Changes", ()):
                change = entry["ResourceChange"]
                may_replace = change.get("Replacement") in ("True", "Conditional")
                yield Change(change["Action"], change["LogicalResourceId"], change["ResourceType"], may_replace)

    def _failed_validations(self, change_set: ChangeSet) -> list[str]:
        """The change set's own reason says only that a validation failed."""
        with suppress(ClientError):
            events = self._client.describe_events(StackName=change_set.stack_id, ChangeSetName=change_set.id)
            return [
                f"{event.get('LogicalResourceId')}: {event['ValidationStatusReason']}"
                for event in events.get("OperationEvents", ())
                if "ValidationStatusReason" in event
            ]
        return []

    def _events(self, stack_id: str) -> Iterator[dict[str, Any]]:
        """Newest first."""
        for page in self._client.get_paginator("describe_stack_events").paginate(StackName=stack_id):
            yield from page["StackEvents"]

    def _newest_event(self, stack_id: str) -> str | None:
        return next((event["EventId"] for event in self._events(stack_id)), None)

    def _events_since(self, stack_id: str, event_id: str | None) -> list[dict[str, Any]]:
        return list(takewhile(lambda event: event["EventId"] != event_id, self._events(stack_id)))[::-1]

    def _follow(self, stack_id: str, seen: str | None) -> Stack:
        announced, causes = None, []
        while True:
            for event in self._events_since(stack_id, seen):
                seen, status, resource = event["EventId"], event["ResourceStatus"], event["LogicalResourceId"]
                self._terminal.say(f"  {event['Timestamp'].astimezone():%H:%M:%S} {status:<20} {resource}")
                reason = event.get("ResourceStatusReason", "")
                # One failure cancels all that is under way, which would bury it.
                if ("FAILED" in status or "ROLLBACK" in status) and reason and not reason.endswith("cancelled"):
                    causes.append(f"{resource}: {reason}")
                if event.get("PhysicalResourceId") == stack_id:
                    announced = status
            # Until this operation's own events agree, the status may be that of the one before.
            stack = self._describe(stack_id)
            if stack.status == announced and not stack.status.endswith("_IN_PROGRESS"):
                break
            self._stage.sleep(_PAUSE_SECONDS)
        if stack.status not in _SUCCEEDED:
            raise DeploymentError(f"The stack ended as {stack.status}:" + _listed(causes))
        return stack


def _listed(lines: list[str]) -> str:
    return "".join(f"\n  {line}" for line in lines)
