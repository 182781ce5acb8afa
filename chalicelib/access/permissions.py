"""What one caller may do."""

import re
from collections.abc import Callable, Mapping

from chalicelib.authority import Context, Iam
from chalicelib.engine.run import Domain
from chalicelib.protocol.faults import AccessDeniedException, OperationNotPermittedFault
from chalicelib.protocol.shapes import DecisionType

Keys = Mapping[str, str | tuple[str, ...]]
_ROLE_ARN = re.compile(r"arn:[\w-]+:iam::[0-9]{12}:role/[!-~]+")


class Permissions:
    """Asks IAM about one caller's actions. `caller` and `connection` are the condition keys that describe it."""

    def __init__(
        self,
        iam: Iam,
        principal_arn: str,
        caller_arn: str,
        caller: Context,
        connection: Context,
        describe: Callable[[Domain], tuple[str, Context]],
    ) -> None:
        """`describe` gives a domain's ARN and its condition keys."""
        self._iam, self.principal_arn, self.caller_arn = iam, principal_arn, caller_arn
        self._caller, self._connection, self._describe = caller, connection, describe

    def require(self, operation: str, domain: Domain, keys: Keys) -> None:
        """Raises AccessDeniedException unless the caller may make this call."""
        arn, resource = self._describe(domain)
        if refusal := self._refusal(f"swf:{operation}", arn, (*self._connection, *resource, *keys.items())):
            raise AccessDeniedException(refusal)

    def require_role(self, role_arn: str, domain: Domain) -> None:
        """Raises OperationNotPermittedFault unless the caller may pass this role."""
        if refusal := self._role_refusal(role_arn, domain):
            raise OperationNotPermittedFault(refusal)

    def allows_decision(self, decision_type: DecisionType, domain: Domain, keys: Keys, role_arn: str | None) -> bool:
        """Whether the caller may make this decision, and pass any role that it names.

        Documented: pseudo-actions have no keys that describe the connection.
        """
        arn, resource = self._describe(domain)
        if self._refusal(f"swf:{decision_type}", arn, (*resource, *keys.items())):
            return False
        return role_arn is None or not self._role_refusal(role_arn, domain)

    def _role_refusal(self, role_arn: str, domain: Domain) -> str | None:
        if not _ROLE_ARN.fullmatch(role_arn):
            return f"{role_arn} cannot be passed: it is not the ARN of an IAM role"
        passing = (
            ("iam:PassedToService", "swf.amazonaws.com"),
            ("iam:AssociatedResourceArn", self._describe(domain)[0]),
        )
        return self._refusal("iam:PassRole", role_arn, (*self._connection, *passing))

    def _refusal(self, action: str, resource: str, context: Context) -> str | None:
        """Returns AWS's wording of the denial, or None if IAM allows the action."""
        decision = self._iam.decision(self.principal_arn, action, resource, (*self._caller, *context))
        if decision == "allowed":
            return None
        reason = (
            "with an explicit deny in an identity-based policy"
            if decision == "explicitDeny"
            else f"because no identity-based policy allows the {action} action"
        )
        return f"User: {self.caller_arn} is not authorized to perform: {action} on resource: {resource} {reason}"
