"""Authenticates a request, and gathers what IAM must know about its caller."""

import re
from datetime import UTC, datetime

from chalicelib.access import grants
from chalicelib.access.exchange import admitted_principal
from chalicelib.access.permissions import Permissions
from chalicelib.access.signatures import RequestSignature
from chalicelib.authority import Authority, Context, Principal
from chalicelib.engine.run import Domain
from chalicelib.platform import SESSION_NAME, Platform
from chalicelib.protocol.faults import AccessDeniedException
from chalicelib.protocol.wire import HttpRequest
from chalicelib.store.registry import Registry

_ROLE_NAME = re.compile(r"/([\w+=,.@-]{1,64})\Z", re.ASCII)


class Gate:
    """Turns a signed request, or a binding's role, into `Permissions`."""

    def __init__(self, authority: Authority, platform: Platform, registry: Registry) -> None:
        self._authority, self._platform, self._registry = authority, platform, registry

    def admit(self, request: HttpRequest) -> Permissions:
        """Verifies the request's keys and signature, and returns what its caller may do."""
        authority, now = self._authority, self._authority.wall_time()
        signature = RequestSignature.of(request)
        signature.check_scope(self._platform.region, "swf", "x-amz-target")
        session_token = request.headers.get("x-amz-security-token", "")
        grant, secret_key = grants.redeem(signature.access_key_id, session_token, authority.keyring, now)
        signature.verify(request, secret_key, now)
        principal = admitted_principal(grant, authority)
        caller = self._caller_keys(principal, grant.user_id, _keys_of_kind(grant))
        connection = (
            ("aws:SourceIp", request.source_ip),
            ("aws:SecureTransport", "true"),
            ("aws:UserAgent", request.headers.get("user-agent", "")),
        )
        return Permissions(authority.iam, principal.arn, grant.caller_arn, caller, connection, self._describe)

    def admit_bound_role(self, role_arn: str) -> Permissions:
        """Returns what a binding's role may do.

        The role need not be listed: a listed caller has passed it, and it gets no keys.
        """
        iam = self._authority.iam
        name = _ROLE_NAME.search(role_arn)
        principal = iam.principal("role", name[1]) if name else None
        if principal is None or principal.arn != role_arn:
            raise AccessDeniedException(f"{role_arn} is not an IAM role of this account.")
        user_id = f"{principal.unique_id}:{SESSION_NAME}"
        caller = self._caller_keys(principal, user_id, (("aws:PrincipalType", "AssumedRole"),))
        return Permissions(iam, role_arn, role_arn, caller, (("aws:SecureTransport", "true"),), self._describe)

    def _caller_keys(self, principal: Principal, user_id: str, of_kind: Context) -> Context:
        return (
            ("aws:PrincipalArn", principal.arn),
            ("aws:PrincipalAccount", self._platform.account),
            ("aws:PrincipalIsAWSService", "false"),
            ("aws:ViaAWSService", "false"),
            ("aws:RequestedRegion", self._platform.region),
            ("aws:userid", user_id),
            *of_kind,
            *((f"aws:PrincipalTag/{key}", value) for key, value in principal.tags),
        )

    def _describe(self, domain: Domain) -> tuple[str, Context]:
        """Returns a domain's ARN and its condition keys. The nameless domain stands for every one, and has no tags."""
        tagged = self._registry.recent_tags(domain) if domain.name else {}
        tags = [(f"aws:ResourceTag/{key}", tag.get("value", "")) for key, tag in tagged.items()]
        arn = self._platform.domain_arn(domain.region, domain.name or "*")
        return arn, (("aws:ResourceAccount", self._platform.account), *tags)


def _keys_of_kind(grant: grants.Grant) -> Context:
    if grant.kind == "user":
        return ("aws:PrincipalType", "User"), ("aws:username", grant.name)
    issued = datetime.fromtimestamp(grant.issued_at, UTC).isoformat()
    return ("aws:PrincipalType", "AssumedRole"), ("aws:TokenIssueTime", issued)
