"""A stage's CloudFormation stack: reading it, changing it through a change set, and deleting it."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import click
from botocore.exceptions import ClientError

from infra.account.stage import Stage, error_code
from infra.errors import DeploymentError
from swflet.swf.shapes import Json

_PAUSE_SECONDS = 2
_NO_CHANGES = ("didn't contain changes", "No updates are to be performed")  # CloudFormation has no code for this
_SUCCEEDED = {"CREATE_COMPLETE", "UPDATE_COMPLETE", "DELETE_COMPLETE"}


@dataclass(frozen=True, kw_only=True)
class Stack:
    """A stack as CloudFormation last described it."""

    id: str
    status: str
    parameters: Mapping[str, str]
    outputs: Mapping[str, str]

    @property
    def is_only_proposed(self) -> bool:
        """Whether the stack is the empty one that CloudFormation makes for a first change set."""
        return self.status == "REVIEW_IN_PROGRESS"

    def check_not_busy(self) -> None:
        """Raises if CloudFormation is still changing the stack."""
        if self.status.endswith("_IN_PROGRESS") and not self.is_only_proposed:
            raise DeploymentError(f"The stack is {self.status}. Try again when that has finished.")


class Change(NamedTuple):
    """What a change set would do to one resource."""

    action: str
    resource: str
    type: str
    may_replace: bool

    def __str__(self) -> str:
        return f"{self.action:<7}{self.resource} ({self.type}){', may be replaced' if self.may_replace else ''}"


@dataclass(frozen=True, kw_only=True)
class ChangeSet:
    """Changes that have been proposed to CloudFormation, and not yet applied."""

    id: str
    stack_id: str
    creates_stack: bool
    changes: tuple[Change, ...] = ()


class Stacks:
    """Reads and changes the stage's own stack, or else the one called `name`."""

    def __init__(self, stage: Stage, name: str | None = None) -> None:
        self._name = name or stage.stack_name
        self._stage, self._client = stage, stage.client("cloudformation")

    def find(self) -> Stack | None:
        try:
            return self._describe(self._name)
        except ClientError as error:
            if error_code(error) == "ValidationError" and "does not exist" in str(error):
                return None
            raise

    def deployed(self) -> Stack:
        """Returns the stack, and raises unless it has been deployed."""
        stack = self.find()
        if stack is None or "Endpoint" not in stack.outputs:
            state = f"is {stack.status}" if stack else "does not exist"
            raise DeploymentError(f"The stack {self._stage}, {state}. Check --stage, --region and --profile.")
        return stack

    def template(self) -> str:
        """Returns the deployed template as compact JSON."""
        return json.dumps(self._client.get_template(StackName=self._name)["TemplateBody"], separators=(",", ":"))

    def propose(self, template: str, parameters: Mapping[str, str], *, create: bool) -> ChangeSet | None:
        """Creates a change set and returns it, or None if nothing would change."""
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
        self._discard(change_set)
        if causes:
            raise DeploymentError("CloudFormation refused the change:" + _indented(causes))
        return None

    @contextmanager
    def reviewing(self, change_set: ChangeSet) -> Iterator[None]:
        """Lists the changes, and discards the change set if the block raises, as when the user declines it."""
        try:
            for change in change_set.changes:
                click.echo(f"  {change}")
            yield
        except BaseException:  # Ctrl-C at the question too
            self._discard(change_set)
            raise

    def apply(self, change_set: ChangeSet) -> Stack:
        """Executes the change set, and returns the stack once that has succeeded."""
        before = self._newest_event(change_set.stack_id)
        self._client.execute_change_set(ChangeSetName=change_set.id, ClientRequestToken=f"swflet-{uuid.uuid4().hex}")
        return self._wait_for_end(change_set.stack_id, before)

    def delete(self, stack: Stack) -> None:
        """Deletes the stack, and waits until it is gone."""
        before = self._newest_event(stack.id)
        self._client.delete_stack(StackName=stack.id)
        self._wait_for_end(stack.id, before)

    def _discard(self, change_set: ChangeSet) -> None:
        self._client.delete_change_set(ChangeSetName=change_set.id)
        if change_set.creates_stack:  # proposing it made an empty stack
            self._client.delete_stack(StackName=change_set.stack_id)

    def _describe(self, name_or_id: str) -> Stack:
        (found,) = self._client.describe_stacks(StackName=name_or_id)["Stacks"]
        return Stack(
            id=found["StackId"],
            status=found["StackStatus"],
            parameters={each["ParameterKey"]: each.get("ParameterValue", "") for each in found.get("Parameters", ())},
            outputs={each["OutputKey"]: each.get("OutputValue", "") for each in found.get("Outputs", ())},
        )

    def _changes(self, change_set_id: str) -> Iterator[Change]:
        pages = self._client.get_paginator("describe_change_set").paginate(ChangeSetName=change_set_id)
        for change in (entry["ResourceChange"] for page in pages for entry in page.get("Changes", ())):
            may_replace = change.get("Replacement") in ("True", "Conditional")
            yield Change(change["Action"], change["LogicalResourceId"], change["ResourceType"], may_replace)

    def _failed_validations(self, change_set: ChangeSet) -> list[str]:
        """Returns why each validation failed. The change set's own reason says only that one did."""
        with suppress(ClientError):
            events = self._client.describe_events(StackName=change_set.stack_id, ChangeSetName=change_set.id)
            return [
                f"{event.get('LogicalResourceId')}: {event['ValidationStatusReason']}"
                for event in events.get("OperationEvents", ())
                if "ValidationStatusReason" in event
            ]
        return []

    def _events(self, stack_id: str) -> Iterator[Json]:
        """Yields the stack's events, newest first."""
        yield from (
            self._client.get_paginator("describe_stack_events").paginate(StackName=stack_id).search("StackEvents")
        )

    def _newest_event(self, stack_id: str) -> str | None:
        return next((event["EventId"] for event in self._events(stack_id)), None)

    def _events_since(self, stack_id: str, event_id: str | None) -> list[Json]:
        """Returns the events after this one, oldest first."""
        return list(takewhile(lambda event: event["EventId"] != event_id, self._events(stack_id)))[::-1]

    def _wait_for_end(self, stack_id: str, seen: str | None) -> Stack:
        """Prints the events after `seen` until the operation ends. Raises with the causes if it failed."""
        announced, causes = None, []
        while True:
            for event in self._events_since(stack_id, seen):
                seen, status, resource = event["EventId"], event["ResourceStatus"], event["LogicalResourceId"]
                click.echo(f"  {event['Timestamp'].astimezone():%H:%M:%S} {status:<20} {resource}")
                reason = event.get("ResourceStatusReason", "")
                # One failure cancels everything else under way. Those cancellations would hide the real cause.
                if ("FAILED" in status or "ROLLBACK" in status) and reason and not reason.endswith("cancelled"):
                    causes.append(f"{resource}: {reason}")
                if event.get("PhysicalResourceId") == stack_id:
                    announced = status
            # The status may still be that of the previous operation, so trust it only once a new event agrees.
            stack = self._describe(stack_id)
            if stack.status == announced and not stack.status.endswith("_IN_PROGRESS"):
                break
            self._stage.sleep(_PAUSE_SECONDS)
        if stack.status not in _SUCCEEDED:
            raise DeploymentError(f"The stack ended as {stack.status}:" + _indented(causes))
        return stack


def _indented(lines: list[str]) -> str:
    return "".join(f"\n  {line}" for line in lines)
