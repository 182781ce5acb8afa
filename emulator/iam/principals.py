"""Gathers from moto what applies to a user, group or role."""

from moto.iam.exceptions import NoSuchEntity
from moto.iam.models import Group, IAMBackend, ManagedPolicy, Role, User

from emulator.iam.errors import PolicyEvaluationError

Principal = User | Group | Role


def find_principal(backend: IAMBackend, arn: str) -> Principal:
    principals: list[Principal] = [*backend.users.values(), *backend.groups.values(), *backend.roles.values()]
    for principal in principals:
        if principal.arn == arn:
            return principal
    raise NoSuchEntity(f"No user, group or role has the ARN {arn}.")


def identity_policies(backend: IAMBackend, principal: Principal) -> list[str]:
    """Returns the documents of the inline and attached policies of the principal and of its groups."""
    groups = [group for group in list(backend.groups.values()) if principal in group.users]
    documents: list[str] = []
    for holder in (principal, *groups):
        documents += holder.policies.values()
        documents += map(_default_document, list(holder.managed_policies.values()))
    return documents


def boundary_arn(principal: Principal) -> str | None:
    """Returns the ARN of the principal's permissions boundary, if it has one."""
    boundary = getattr(principal, "permissions_boundary", None)  # early in moto 5.1, a role's is the ARN itself
    return boundary["PermissionsBoundaryArn"] if isinstance(boundary, dict) else boundary


def boundary_policy(backend: IAMBackend, principal: Principal) -> str | None:
    """Returns the document of the principal's permissions boundary, if it has one."""
    if not (arn := boundary_arn(principal)):
        return None
    if arn not in backend.managed_policies:  # moto lets a boundary be deleted, and a role name one that never was
        raise PolicyEvaluationError(f"The permissions boundary {arn} does not exist.")
    return _default_document(backend.managed_policies[arn])


def implied_context(principal: Principal) -> dict[str, str]:
    """Returns the condition keys that IAM's simulator fills in unasked."""
    if isinstance(principal, Group):
        return {}
    common = {"aws:principalaccount": principal.account_id, "aws:userid": principal.id}
    if isinstance(principal, Role):
        return common | {"aws:principaltype": "AssumedRole"}
    return common | {"aws:principaltype": "User", "aws:username": principal.name}


def _default_document(policy: ManagedPolicy) -> str:
    # By id: moto clears a version's own flag when the default is made the default again.
    for version in policy.versions:
        if version.version_id == policy.default_version_id:
            return version.document
    raise PolicyEvaluationError(f"The policy {policy.arn} has no default version.")
