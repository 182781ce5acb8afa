"""A worker's stack: one function, its log, and one role that it runs as and is bound with."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from chalicelib.scheduler.bound_answers import MAX_INVOCATION_SECONDS
from infra.account.stacks import Stack
from infra.account.stage import Stage
from infra.errors import DeploymentError
from infra.template.intrinsics import arn_of, ref, regional_arn, resource
from infra.template.policies import allow, document
from infra.worker.package import HANDLER_MODULE
from swflet.access.policies import policy_for
from swflet.flow.worker.bound_modules import BoundModules
from swflet.swf.shapes import Json

_MAX_NAME_LENGTH = 28
_NOT_IN_A_NAME = re.compile("[^a-zA-Z0-9]")  # no hyphen, so that a stage and a name cannot spell another pair


def default_name(module: str) -> str:
    """Returns a valid worker name made from a module's name."""
    return _NOT_IN_A_NAME.sub("", module)[-_MAX_NAME_LENGTH:]


@dataclass(frozen=True, kw_only=True)
class WorkerFunction:
    """The settings of a worker's function, from the options of `swflet deploy-worker` and from its modules."""

    name: str
    modules: BoundModules
    architecture: str = "arm64"
    memory_mb: int = 512
    environment: Mapping[str, str] = field(default_factory=dict)
    managed_policies: Sequence[str] = ()
    lambda_roles: Sequence[str] = ()
    payloads: str | None = None

    def __post_init__(self) -> None:
        if not self.name or self.name != default_name(self.name):
            raise DeploymentError(f"A worker's --name is up to {_MAX_NAME_LENGTH} letters and digits.")
        if self.payloads and not re.fullmatch(r"s3://[\w.-]+(/[^*?$]*)?", self.payloads):
            raise DeploymentError("--payloads must be s3://BUCKET or s3://BUCKET/PREFIX, without * ? or $.")

    def full_name(self, stage: Stage) -> str:
        """Returns the function's name. It must not end like one of the stage's own, which the runner refuses."""
        return f"{stage.stack_name}-{self.name}-worker"


def template(worker: WorkerFunction, stage: Stage, service: Stack) -> Json:
    """Returns the CloudFormation template of the worker's stack. `service` is the stage's own stack."""
    name = worker.full_name(stage)
    trusted = ({"Service": "lambda.amazonaws.com"}, {"AWS": service.outputs["RunnerRoleArn"]})
    statements = [
        allow("logs", ["CreateLogStream", "PutLogEvents"], regional_arn("logs", f"log-group:/aws/lambda/{name}:*")),
        allow("lambda", ["InvokeFunction"], regional_arn("lambda", f"function:{name}")),
        *_swf_statements(worker, stage),
    ]
    variables = dict(worker.environment)
    if worker.payloads:
        variables["SWFLET_PAYLOADS"] = worker.payloads
        objects = f"arn:{stage.caller.partition}:s3:::{worker.payloads.removeprefix('s3://').rstrip('/')}/*"
        statements.append(allow("s3", ["GetObject", "PutObject"], objects))
    return {
        "Description": f"A worker of swflet's stage {stage.name}",
        "Parameters": {parameter: {"Type": "String"} for parameter in ("CodeBucket", "CodeKey", "Domain")},
        "Resources": {
            "Logs": resource(
                "Logs::LogGroup",
                LogGroupName=f"/aws/lambda/{name}",
                RetentionInDays=int(service.parameters["LogRetentionDays"]),
            ),
            "Role": resource(
                "IAM::Role",
                AssumeRolePolicyDocument=document(
                    [{"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"} for principal in trusted]
                ),
                Policies=[{"PolicyName": "worker", "PolicyDocument": document(statements)}],
                ManagedPolicyArns=list(worker.managed_policies),
            ),
            "Function": resource(
                "Lambda::Function",
                FunctionName=name,
                Description=ref("Domain"),
                Code={"S3Bucket": ref("CodeBucket"), "S3Key": ref("CodeKey")},
                Handler=f"{HANDLER_MODULE}.handler",
                Runtime="python{}.{}".format(*sys.version_info),
                Architectures=[worker.architecture],
                MemorySize=worker.memory_mb,
                Timeout=MAX_INVOCATION_SECONDS,
                Role=arn_of("Role"),
                Environment={"Variables": variables},
            )
            | {"DependsOn": ["Logs"]},
        },
    }


def _swf_statements(worker: WorkerFunction, stage: Stage) -> list[Json]:
    """Returns the policy statements that let the worker serve its own task lists."""

    def for_role(role: str, task_lists: Sequence[str], lambda_roles: Sequence[str] = ()) -> list[Json]:
        place = {"account": stage.caller.account, "region": stage.region}
        policy = policy_for(role, worker.modules.domain, task_lists=task_lists, lambda_roles=lambda_roles, **place)
        return list(policy["Statement"]) if task_lists else []

    statements = [
        *for_role("decider", worker.modules.task_lists["decision"], worker.lambda_roles),
        *for_role("worker", worker.modules.task_lists["activity"]),
    ]
    # The statements with StringLike are for sticky task lists, which a bound function does not use.
    return [each for each in statements if "StringLike" not in each.get("Condition", ())]
