"""Maintains a stage's access list: the IAM users and roles that may call it."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from botocore.exceptions import ClientError

from infra.account.stage import Caller, Stage, error_code
from infra.errors import DeploymentError

_MAX_CHARACTERS = 2_500  # the list shares Lambda's 4 KB of environment with the other settings
_USE_AN_IAM_IDENTITY = "Create an IAM user or role that allows swf:*, and list it with --allow ARN."


class Deployer(NamedTuple):
    """The ARN by which the service will know the caller. If there is none, `advice` says why."""

    arn: str | None
    advice: str = ""

    def is_among(self, listed: Sequence[str]) -> bool:
        return any(fnmatchcase(self.arn or "", pattern) for pattern in listed)


def identify(stage: Stage) -> Deployer:
    """Returns the user or role that runs this command."""
    arn = stage.caller.arn
    kind, _, rest = arn.split(":", 5)[5].partition("/")
    if kind == "user":
        return Deployer(arn)
    if kind == "root":
        return Deployer(
            None, f"The root user cannot call swflet, as it has no policies to check. {_USE_AN_IAM_IDENTITY}"
        )
    if kind != "assumed-role":
        return Deployer(
            None, f"{arn} cannot call swflet, which cannot see a federated user's policy. {_USE_AN_IAM_IDENTITY}"
        )
    # STS leaves out the role's path, and every SSO role has one.
    role = rest.partition("/")[0]
    try:
        return Deployer(stage.client("iam").get_role(RoleName=role)["Role"]["Arn"])
    except ClientError as error:
        if error_code(error) != "AccessDenied":
            raise
        return Deployer(None, f"iam:GetRole was denied for your role {role}. List its full ARN with --allow ARN.")


def listed_in(parameters: Mapping[str, str]) -> list[str]:
    """Returns the access list in these stack parameters."""
    return [entry.strip() for entry in parameters.get("AllowedPrincipals", "").split(",") if entry.strip()]


def revise(
    earlier: Sequence[str], deployer: Deployer, caller: Caller, allow: Sequence[str], disallow: Sequence[str]
) -> list[str]:
    """Returns the access list after --allow and --disallow. `earlier` is empty for a first deployment.

    Only a first deployment adds its deployer unasked, so that an upgrade never undoes a --disallow.
    """
    for pattern in allow:
        _check(pattern, caller)
    listed = list(dict.fromkeys([*earlier, *allow]))
    if not earlier and deployer.arn and not deployer.is_among(listed):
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
    """Raises unless the pattern names users or roles of the caller's account."""
    prefix = f"arn:{caller.partition}:iam::{caller.account}:"
    if not re.fullmatch(rf"{prefix}(\*|(user|role)/[^,\s]+)", pattern):
        raise DeploymentError(
            f"{pattern} is not an IAM user or role of this account. Write {prefix}user/NAME or {prefix}role/PATH/NAME, "
            "without commas. A session is listed by its role."
        )
