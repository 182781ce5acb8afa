"""Makes IAM's decision on one request, from identity policies and a permissions boundary."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from emulator.iam.statements import Document, parse_policy
from emulator.iam.variables import Context


class Decision(StrEnum):
    ALLOWED = "allowed"
    EXPLICIT_DENY = "explicitDeny"
    IMPLICIT_DENY = "implicitDeny"


def evaluate(
    policies: Iterable[Document],
    action: str,
    resource: str,
    context: Mapping[str, str | Sequence[str]] | None = None,
    *,
    boundary: Document | None = None,
) -> Decision:
    """Returns whether the policies, within the boundary, allow the action on the resource.

    Raises PolicyEvaluationError if any statement is not understood, even one about other actions.
    """
    values = {
        key.lower(): (value,) if isinstance(value, str) else tuple(value) for key, value in (context or {}).items()
    }
    granted = _effects(policies, action, resource, values)
    permitted = {"Allow"} if boundary is None else _effects([boundary], action, resource, values)
    if "Deny" in granted | permitted:
        return Decision.EXPLICIT_DENY
    return Decision.ALLOWED if "Allow" in granted & permitted else Decision.IMPLICIT_DENY


def _effects(policies: Iterable[Document], action: str, resource: str, context: Context) -> set[str]:
    statements = [statement for policy in policies for statement in parse_policy(policy)]
    return {statement.effect for statement in statements if statement.applies(action, resource, context)}
