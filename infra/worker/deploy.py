"""Creates or updates a worker's stack, and puts its role on the stage's access list."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from infra.account import principals
from infra.account.bucket import CodeBucket
from infra.account.stacks import ChangeSet, Stack, Stacks
from infra.account.stage import Stage
from infra.errors import DeploymentError
from infra.terminal import confirm, working
from infra.worker.package import package_worker
from infra.worker.template import WorkerFunction, template
from swflet.bindings import Bindings


class WorkerDeployment:
    """Deploys one worker beside a stage that is already deployed."""

    def __init__(self, stage: Stage, worker: WorkerFunction, *, yes: bool) -> None:
        self._stage, self._worker, self._yes = stage, worker, yes
        self._function = worker.full_name(stage)
        self._stage_stacks = Stacks(stage)
        # No stage's stack can have this name, since theirs begin with "swflet-".
        self._stacks = Stacks(stage, f"worker-{stage.stack_name}-{worker.name}")
        self._service = self._stage_stacks.deployed()

    def run(self, requirements: Path | None, include: Sequence[Path], *, listing: bool) -> Bindings:
        """Builds and deploys the function, registers its types and binds its task lists. Returns the bindings."""
        modules, endpoint, session = self._worker.modules, self._service.outputs["Endpoint"], self._stage.session
        bindings = Bindings(endpoint, modules.domain, session)  # first, so that an unlisted caller changes nothing
        sources = list(dict.fromkeys(path.resolve() for path in (*map(Path, modules.sources), *include)))
        with TemporaryDirectory(prefix="swflet-") as folder:
            bundle = Path(folder, "worker.zip")
            with working("Building the bundle"):
                package_worker(bundle, modules.names, sources, requirements, self._worker.architecture)
            role = self._deploy(bundle)
        if listing:
            self._list_role(role)
        modules.register(endpoint, session)
        modules.bind(bindings, self._function, role)
        return bindings

    def _deploy(self, bundle: Path) -> str:
        """Deploys the zip as the worker's function, and returns the ARN of its role."""
        creates = self._prepare_stack(self._stacks.find())
        body = template(self._worker, self._stage, self._service)
        bucket = CodeBucket(self._stage, self._service.parameters["CodeBucket"])
        with working("Uploading the worker"):
            parameters = {
                "CodeBucket": bucket.name,
                "CodeKey": bucket.upload(bundle),
                "Domain": self._worker.modules.domain,
            }
            change_set = self._stacks.propose(json.dumps(body), parameters, create=creates)
        self._confirm_and_apply(self._stacks, change_set, f"Deploy the function {self._function}?")
        return str(self._stage.client("lambda").get_function(FunctionName=self._function)["Configuration"]["Role"])

    def _list_role(self, role_arn: str) -> None:
        """Adds the role to the stage's access list, so that the function can call the endpoint."""
        service, role = self._stage_stacks.deployed(), principals.Deployer(role_arn)
        if not role.is_among(listed := principals.listed_in(service.parameters)):
            revised = principals.revise(listed, role, self._stage.caller, allow=[role_arn], disallow=[])
            parameters = {**service.parameters, "AllowedPrincipals": ",".join(revised)}
            change_set = self._stage_stacks.propose(self._stage_stacks.template(), parameters, create=False)
            self._confirm_and_apply(self._stage_stacks, change_set, f"List {role_arn} for {self._stage.stack_name}?")

    def _prepare_stack(self, stack: Stack | None) -> bool:
        """Deletes what a failed first attempt left, and returns whether the stack must be created.

        Raises if the stack belongs to a worker of another domain.
        """
        if stack is None or stack.is_only_proposed:
            return True
        if stack.status == "ROLLBACK_COMPLETE":  # a first attempt failed, and left nothing but this
            self._stacks.delete(stack)
            return True
        if (domain := stack.parameters["Domain"]) != self._worker.modules.domain:
            raise DeploymentError(f"{self._function} serves the domain {domain}. Choose another --name.")
        return False

    def _confirm_and_apply(self, stacks: Stacks, change_set: ChangeSet | None, question: str) -> None:
        if change_set:
            with stacks.reviewing(change_set):
                confirm(question, yes=self._yes)
            stacks.apply(change_set)
