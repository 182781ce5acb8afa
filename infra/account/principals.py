"""Who is listed for a stage."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from botocore.exceptions import ClientError

from infra import DeploymentError
from infra.account.stage import Caller, Stage, error_code

_MAX_CHARACTERS = 2_500  # the list shares Lambda's 4 KB of environment with the other settings
_INSTEAD = "Create an IAM user or role that allows swf:*, and list it with --allow ARN."


class Deployer(NamedTuple):
    """The caller as the service will know it, or else why it cannot be listed."""

    arn: str | None
    advice: str = ""

    def is_among(self, listed: Sequence[str]) -> bool:
        return any(fnmatchcase(self.arn or "", pattern) for pattern in listed)


def identify(stage: Stage) -> Deployer:
    arn = stage.caller.arn
    kind, _, rest = arn.split(":", 5)[5].partition("/")
    if kind == "user":
        return Deployer(arn)
    if kind == "root":
        return Deployer(None, f"The root user cannot call swflet, as it has no policies to check. {_INSTEAD}")
    if kind != "assumed-role":
        return Deployer(None, f"{arn} cannot call swflet, which cannot see a federated user's policy. {_INSTEAD}")
    # STS leaves out the role's path, and every SSO role has one.
    role = rest.partition("/")[0]
    try:
        return Deployer(stage.client("iam").get_role(RoleName=role)["Role"]["Arn"])
    except ClientError as error:
        if error_code(error) != "AccessDenied":
            raise
        return Deployer(None, f"iam:GetRole was denied for your role {role}. List its full ARN with --allow ARN.")


def listed_in(parameters: Mapping[str, str]) -> list[str]:
    return [entry.strip() for entry in parameters.get("AllowedPrincipals", "").split(",") if entry.strip()]


def revise(
    earlier: Sequence[str] | None, deployer: Deployer, caller: Caller, allow: Sequence[str], disallow: Sequence[str]
) -> list[str]:
    """Only a first deployment lists its deployer unasked, so that an upgrade never undoes a --disallow."""
    for pattern in allow:
        _check(pattern, caller)
    listed = list(dict.fromkeys([*(earlier or ()), *allow]))
    if earlier is None and deployer.arn and not deployer.is_among(listed):
        listed.insert(0, deployer.arn.replace(",", "?"))  # a comma would split the entry
    for pattern in disallow:
        if pattern not in listed:
            raise DeploymentError(f"{pattern} is not an entry of the list, which is: {', '.join(listed)}")
    listed = [pattern for pattern in listed if pattern not in disallow]
    for pattern in disallow:
        if covering := [other for other in listed if fnmatchcase(pattern, other)]:
            raise DeploymentError(f"{pattern} would still be let in by {covering[0]}. Disallow that too.")
    if not listed:
        raise DeploymentError(f"Nobody could call this stage. {deployer.advice or 'List someone with --allow ARN.'}")
    if len(",".join(listed)) > _MAX_CHARACTERS:
        raise DeploymentError(f"The list would pass {_MAX_CHARACTERS} characters. Cover several entries with a *.")
    return listed


def _check(pattern: str, caller: Caller) -> None:
    prefix = f"arn:{caller.partition}:iam::{caller.account}:"
    if not re.fullmatch(rf"{prefix}(\*|(user|role)/[^,\s]+)", pattern):
        raise DeploymentError(
            f"{pattern} is not an IAM user or role of this account. Write {prefix}user/NAME or {prefix}role/PATH/NAME, "
            "without commas. A session is listed by its role."
        )
