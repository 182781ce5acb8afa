"""Creates or updates a worker's stack, and puts its role on the stage's list."""

import json
from collections.abc import Mapping
from pathlib import Path

from infra import DeploymentError
from infra.account import principals
from infra.account.bucket import CodeBucket
from infra.account.stacks import ChangeSet, Stack, Stacks
from infra.account.stage import Stage, Terminal
from infra.worker.template import WorkerFunction, template


class WorkerDeployment:
    def __init__(self, stage: Stage, worker: WorkerFunction, terminal: Terminal) -> None:
        self._stage, self._worker, self._terminal = stage, worker, terminal
        self.function = worker.full_name(stage)
        self._stage_stacks = Stacks(stage, terminal)
        # No stage's stack can have this name, since theirs begin with "swflet-".
        self._stacks = Stacks(stage, terminal, f"worker-{stage.stack_name}-{worker.name}")
        self._service = self._stage_stacks.deployed()
        self.endpoint = self._service.outputs["Endpoint"]

    def deploy(self, bundle: Path) -> str:
        """Returns the ARN of the function's role."""
        creates = self._clear_the_way(self._stacks.find())
        service = self._service
        body = template(self._worker, self._stage, service.outputs, int(service.parameters["LogRetentionDays"]))
        bucket = CodeBucket(self._stage, service.parameters["CodeBucket"])
        with self._terminal.working("Uploading the worker"):
            parameters = {"CodeBucket": bucket.name, "CodeKey": bucket.upload(bundle), "Domain": self._worker.domain}
            change_set = self._stacks.propose(json.dumps(body), parameters, create=creates)
        self._apply(self._stacks, change_set, f"Deploy the function {self.function}?")
        return str(self._stage.client("lambda").get_function(FunctionName=self.function)["Configuration"]["Role"])

    def list_role(self, role_arn: str) -> None:
        """So that the function can call the endpoint. The stage keeps its own template and bundle."""
        service, role = self._stage_stacks.deployed(), principals.Deployer(role_arn)
        listed = principals.listed_in(service.parameters)
        if role.is_among(listed):
            return
        revised = principals.revise(listed, role, self._stage.caller, allow=[role_arn], disallow=[])
        parameters: Mapping[str, str] = {**service.parameters, "AllowedPrincipals": ",".join(revised)}
        change_set = self._stage_stacks.propose(self._stage_stacks.template(), parameters, create=False)
        self._apply(self._stage_stacks, change_set, f"List {role_arn} for {self._stage.stack_name}?")

    def _clear_the_way(self, stack: Stack | None) -> bool:
        """Returns whether the stack has to be created."""
        if stack is None or stack.is_only_proposed:
            return True
        if stack.status == "ROLLBACK_COMPLETE":  # a first attempt failed, and left nothing but this
            self._stacks.delete(stack)
            return True
        if (domain := stack.parameters["Domain"]) != self._worker.domain:
            raise DeploymentError(f"{self.function} serves the domain {domain}. Choose another --name.")
        return False

    def _apply(self, stacks: Stacks, change_set: ChangeSet | None, question: str) -> None:
        if change_set is None:
            return
        try:
            for change in change_set.changes:
                self._terminal.say(f"  {change}")
            if not self._terminal.confirm(question):
                raise DeploymentError("The stack was not changed.")
        except BaseException:  # Ctrl-C at the question too
            stacks.discard(change_set)
            raise
        stacks.apply(change_set)
