"""Trades proof of an IAM identity for keys.

The proof is the signature of one fixed sts:GetCallerIdentity request, which names this deployment in a signed
header. The caller sends only the signature's parts. The request is built here, so no caller chooses its host,
action or parameters.
"""

import re
import time
from fnmatch import fnmatchcase
from typing import Annotated, Any

import msgspec

from chalicelib.access import grants, signatures
from chalicelib.authority import Authority, Identity, Principal
from chalicelib.platform import Platform
from chalicelib.protocol.faults import AccessDeniedException, ValidationException
from chalicelib.protocol.wire import HttpRequest

AUDIENCE_HEADER = "x-swflet-audience"
_STS_BODY = b"Action=GetCallerIdentity&Version=2011-06-15"
_CALLER = re.compile(r"arn:[\w-]+:(?:iam::\d{12}:(user)/(?:.*/)?([^/]+)|sts::\d{12}:assumed-(role)/([^/]+)/[^/]+)")


def _matching(pattern: str) -> Any:
    return msgspec.Meta(pattern=rf"\A{pattern}\Z")


class Proof(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """The parts of a signed sts:GetCallerIdentity request that the caller sends."""

    audience: Annotated[str, _matching(r"[!-~]{1,300}")]
    access_key_id: Annotated[str, _matching(r"[A-Za-z0-9]{1,128}")]
    date: Annotated[str, _matching(r"[0-9]{8}T[0-9]{6}Z")]
    signature: Annotated[str, _matching(r"[0-9a-f]{64}")]
    session_token: Annotated[str, _matching(r"[!-~]{1,8192}")] | None = None


def _describe_deployment(request: HttpRequest, platform: Platform) -> dict[str, Any]:
    return {"region": platform.region}


def _get_credentials(request: HttpRequest, platform: Platform) -> dict[str, Any]:
    """Has STS check the caller's proof, and returns new keys."""
    authority = platform.authority
    if authority is None:  # any keys will do, and one profile should work with and without enforcement
        expiration = int(time.time()) + grants.LIFETIME_SECONDS
        return dict.fromkeys(("accessKeyId", "secretAccessKey", "sessionToken", "principal"), "anyone") | {
            "expiration": expiration
        }
    try:
        proof = msgspec.convert(request.json(), Proof)
    except msgspec.ValidationError as error:
        raise ValidationException(f"Invalid proof of identity: {error}") from None
    audience, now = authority.audience or request.headers.get("host", ""), authority.wall_time()
    if proof.audience != audience:
        raise AccessDeniedException(f"This proof was made for {proof.audience}, and this deployment is {audience}.")
    signatures.check_time(proof.date, now)
    identity = authority.iam.identify(_sts_headers(proof, audience, platform.region), _STS_BODY)
    kind, name = _user_or_role(identity, platform.account)
    access_key_id = grants.new_access_key_id(platform.entropy(10))
    grant = grants.Grant(access_key_id, kind, name, identity.arn, identity.user_id, int(now))
    principal = admitted_principal(grant, authority)
    secret_key, session_token = grants.issue(grant, authority.keyring)
    return {
        "accessKeyId": grant.access_key_id,
        "secretAccessKey": secret_key,
        "sessionToken": session_token,
        "expiration": grant.expires_at,
        "principal": principal.arn,
    }


OPERATIONS = {"Swflet.DescribeDeployment": _describe_deployment, "Swflet.GetCredentials": _get_credentials}


def admitted_principal(grant: grants.Grant, authority: Authority) -> Principal:
    """Returns the grant's user or role, or raises if it is gone or not listed for this deployment.

    STS leaves out a role's path, and a name can be deleted and taken again, so IAM is asked and ids compared.
    """
    principal = authority.iam.principal(grant.kind, grant.name)
    if principal is None or principal.unique_id != grant.user_id.partition(":")[0]:
        raise AccessDeniedException(f"The IAM {grant.kind} behind {grant.caller_arn} no longer exists.")
    if not any(fnmatchcase(principal.arn, pattern) for pattern in authority.listed):
        raise AccessDeniedException(
            f"{principal.arn} is not listed for this deployment. Its owner can list it with "
            f"`swflet deploy --allow {principal.arn}`, which adds it to the stack's AllowedPrincipals parameter."
        )
    return principal


def sts_host(region: str) -> str:
    return f"sts.{region}.amazonaws.com{'.cn' if region.startswith('cn-') else ''}"


def _sts_headers(proof: Proof, audience: str, region: str) -> dict[str, str]:
    """Rebuilds the headers of the request that the caller signed."""
    headers = {
        "content-type": "application/x-www-form-urlencoded; charset=utf-8",
        "host": sts_host(region),
        "x-amz-date": proof.date,
        AUDIENCE_HEADER: audience,
    }
    if proof.session_token:
        headers["x-amz-security-token"] = proof.session_token
    authorization = (
        f"{signatures.ALGORITHM} Credential={proof.access_key_id}/{proof.date[:8]}/{region}/sts/aws4_request, "
        f"SignedHeaders={';'.join(sorted(headers))}, Signature={proof.signature}"
    )
    return headers | {"authorization": authorization}


def _user_or_role(identity: Identity, account: str) -> tuple[str, str]:
    """Returns "user" or "role" with its name, and refuses any other kind of identity."""
    if identity.account != account:
        raise AccessDeniedException(
            f"{identity.arn} belongs to another account than this deployment. Assume a role in its account first."
        )
    if match := _CALLER.fullmatch(identity.arn):
        kind, name = filter(None, match.groups())
        return kind, name
    if identity.arn.endswith(":root"):
        raise AccessDeniedException(
            "The root user has no policies that could be checked. Create an IAM user or role that allows swf:*, "
            "list it with `swflet deploy --allow ARN`, and use its credentials."
        )
    raise AccessDeniedException(
        f"{identity.arn} is not an IAM user or role. A GetFederationToken session is limited by a policy that this "
        "service cannot see; assume a role instead."
    )
